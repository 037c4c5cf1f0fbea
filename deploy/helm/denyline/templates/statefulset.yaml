{{- $repository := required "Set image.repository to the image that you built from the Dockerfile." .Values.image.repository -}}
{{- if regexMatch "[:@][^/]*$" $repository -}}
{{- fail "image.repository takes no tag or digest. Put that in image.tag." -}}
{{- end -}}
# Unlike a Deployment, a StatefulSet starts no new pod until the old one is gone, even after an eviction.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "denyline.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "denyline.labels" . | nindent 4 }}
spec:
  # Only one process can hold the store.
  replicas: 1
  # Under the default policy, an upgrade never replaces a pod that a bad setting keeps from starting.
  podManagementPolicy: Parallel
  serviceName: {{ include "denyline.name" . | quote }}
  selector:
    matchLabels:
      {{- include "denyline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "denyline.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # The settings and the role are read only when the pod starts.
        checksum/config: {{ include "denyline.config" . | sha256sum | quote }}
        checksum/role: {{ list .Values.aws.roleArn .Values.serviceAccount.annotations | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "denyline.serviceAccountName" . | quote }}
      # denyline never calls the cluster that it runs in. IRSA and Pod Identity mount tokens of their own.
      automountServiceAccountToken: false
      # A Service named denyline would set DENYLINE_PORT=tcp://... and more.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: denyline
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            - name: DENYLINE_CONFIG
              value: /etc/denyline/denyline.toml
            - name: DENYLINE_DATA
              value: /data
            - name: DENYLINE_HOST
              value: {{ quote .Values.listen.host }}
            - name: DENYLINE_PORT
              value: {{ int .Values.listen.port | quote }}
            # A pod that was given no role must say so, and not use its node's.
            - name: AWS_EC2_METADATA_DISABLED
              value: "true"
            {{- with .Values.aws.region }}
            - name: AWS_REGION
              value: {{ quote . }}
            - name: AWS_DEFAULT_REGION
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ int .Values.listen.port }}
          # Nothing answers until the store is migrated. No probe needs a token, or depends on AWS.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: {{ mul .Values.startupMinutes 12 }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 3
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/denyline, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "denyline.claimName" . | quote }}
        - name: tmp
          emptyDir: {}
        - name: config
          configMap:
            name: {{ include "denyline.name" . | quote }}
        - name: secrets
          secret:
            secretName: {{ required "Set secret.name to the Secret that holds the token." .Values.secret.name | quote }}
            defaultMode: 288 # 0440
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
