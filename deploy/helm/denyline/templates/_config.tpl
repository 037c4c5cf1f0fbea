{{/* The text of denyline.toml: `config`, and the settings that follow from other values. */}}
{{- define "denyline.config" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}
{{- if not (or .Values.secret.tokenKey $config.trusted_proxies) -}}
{{- fail "Set secret.tokenKey, or config.trusted_proxies for a sign-in proxy." -}}
{{- end -}}
{{- with .Values.secret.tokenKey -}}
{{- $_ := set $config "token" (dict "file" (printf "/secrets/%s" .)) -}}
{{- end -}}
{{- with .Values.secret.readTokenKey -}}
{{- $_ := set $config "read_token" (dict "file" (printf "/secrets/%s" .)) -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not $config.public_url) -}}
{{- if hasPrefix "*" .Values.ingress.host -}}
{{- fail "Set config.public_url, since links in alerts cannot lead to a wildcard host." -}}
{{- end -}}
{{- $_ := set $config "public_url" (printf "https://%s" .Values.ingress.host) -}}
{{- end -}}
{{- range $name, $value := $config -}}
{{- if not (kindIs "invalid" $value) -}}
{{ toJson $name }} = {{ include "denyline.toml" $value }}
{{ end -}}
{{- end -}}
{{- end -}}

{{/*
One value as inline TOML, which has no null. Helm reads every number as a float, so its own toToml
would turn a label or an external id of 111122223333 into 111122223333.0. toJson keeps it whole.
*/}}
{{- define "denyline.toml" -}}
{{- $parts := list -}}
{{- if kindIs "map" . -}}
  {{- range $name, $value := . -}}
    {{- if not (kindIs "invalid" $value) -}}
      {{- $parts = append $parts (printf "%s = %s" (toJson $name) (include "denyline.toml" $value)) -}}
    {{- end -}}
  {{- end -}}
  {{- printf "{ %s }" (join ", " $parts) -}}
{{- else if kindIs "slice" . -}}
  {{- range . -}}
    {{- $parts = append $parts (include "denyline.toml" .) -}}
  {{- end -}}
  {{- printf "[%s]" (join ", " $parts) -}}
{{- else -}}
  {{- toJson . -}}
{{- end -}}
{{- end -}}
