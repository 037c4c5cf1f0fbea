apiVersion: v1
kind: Service
metadata:
  name: {{ include "denyline.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "denyline.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  # There is no other pod to turn to, and one whose disk is full still serves the dashboard and says what is wrong.
  publishNotReadyAddresses: true
  selector:
    {{- include "denyline.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.service.port }}
      targetPort: http
