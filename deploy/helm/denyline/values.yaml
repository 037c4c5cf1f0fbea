# docs/kubernetes.md explains how to install this chart.

image:
  # Required. No image is published: build the Dockerfile, and push it to a registry of yours.
  repository: ""
  # If empty, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets with the registry's login.
  pullSecrets: []

secret:
  # Required. A Secret that you created in the release's namespace. Each key becomes the file /secrets/KEY.
  name: ""
  # The key of the token for the API and the dashboard. It may be empty only behind a sign-in proxy.
  tokenKey: token
  # The key of a second token, which may only read.
  readTokenKey: ""

# The content of denyline.toml; see docs/settings.md. A change restarts the pod.
# Write a secret as {file: /secrets/KEY}, since these values are stored in a ConfigMap.
config: {}

aws:
  # The region for clusters that are not named by their ARN.
  region: ""
  # The IAM role, for IRSA. Leave it empty for EKS Pod Identity.
  roleArn: ""

serviceAccount:
  create: true
  # If empty, the name of the other objects.
  name: ""
  annotations: {}

persistence:
  size: 20Gi
  # If empty, the cluster's default. It should be block storage, such as EBS.
  storageClass: ""
  # A PersistentVolumeClaim to use in place of a new one.
  existingClaim: ""

listen:
  # In an IPv6 cluster, "::".
  host: 0.0.0.0
  port: 8400

# How long a start may take, with the migration of the store, before the container is restarted.
startupMinutes: 120

# The memory limit leaves room for a migration, in which DuckDB alone may take 1.5 GB.
# The CPU limit also sets how many threads DuckDB and polars start.
resources:
  requests:
    cpu: 1
    memory: 2Gi
  limits:
    cpu: 2
    memory: 3Gi

service:
  type: ClusterIP
  port: 8400
  annotations: {}

ingress:
  enabled: false
  # Unless config.public_url is set, links in alerts lead to https://HOST.
  host: ""
  className: ""
  tlsSecretName: ""
  annotations: {}

# More environment variables, as in a container's `env`.
extraEnv: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
