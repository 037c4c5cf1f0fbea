{{- if not .Values.persistence.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "denyline.claimName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "denyline.labels" . | nindent 4 }}
  annotations:
    # The store holds history that CloudWatch may have dropped, so it outlives the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .Values.persistence.size }}
{{- end }}
