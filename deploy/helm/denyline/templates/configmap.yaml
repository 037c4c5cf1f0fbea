apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "denyline.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "denyline.labels" . | nindent 4 }}
data:
  denyline.toml: |
    {{- include "denyline.config" . | trim | nindent 4 }}
