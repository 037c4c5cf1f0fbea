{{/* A StatefulSet's name may have 52 characters, since a label of its pod adds 11. */}}
{{- define "denyline.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "denyline" $name) -}}
{{- $name = printf "%s-denyline" $name -}}
{{- end -}}
{{- $name | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "denyline.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "denyline.name" .) -}}
{{- end -}}

{{- define "denyline.claimName" -}}
{{- .Values.persistence.existingClaim | default (include "denyline.name" .) -}}
{{- end -}}

{{- define "denyline.selector" -}}
app.kubernetes.io/name: denyline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "denyline.labels" -}}
{{ include "denyline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}
