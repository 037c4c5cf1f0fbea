# docs/monitoring.md describes these alerts, and how to route them.
# A rule that sets no severity keeps the severity, the cause and the cluster's labels of its series.
groups:
  - name: denyline
    rules:
      - alert: EksAccessIncident
        expr: denyline_open_incidents_by_cause{severity="critical"} > 0
        annotations:
          summary: "{{ $labels.cluster }} has a critical incident: {{ $labels.cause }}"
      - alert: EksAccessWarning
        expr: denyline_open_incidents_by_cause{severity="warning"} > 0
        for: 5m
        annotations:
          summary: "A principal or a pod is denied in {{ $labels.cluster }}: {{ $labels.cause }}"
      - alert: EksRolloutFailing
        expr: denyline_failing_rollouts > 0
        annotations:
          summary: "A rollout in {{ $labels.cluster }} is stuck or has failed: {{ $labels.cause }}"
      - alert: EksLatentFault
        expr: denyline_latent_faults{severity="warning"} > 0
        for: 30m
        annotations:
          summary: "A latent fault in {{ $labels.cluster }} would block a principal or an upgrade: {{ $labels.cause }}"
      # A cluster that was only imported from files has no timestamp of a pull, and is left out of these two.
      - alert: DenylineCannotSeeCluster
        expr: >-
          denyline_cluster_visible{topic=~"incidents|rollouts"} == 0
          and on (job, instance, cluster) denyline_ingest_last_success_timestamp_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "denyline may be missing {{ $labels.topic }} in {{ $labels.cluster }}"
      - alert: DenylineCannotCheckCluster
        expr: >-
          denyline_cluster_visible{topic="latent-faults"} == 0
          and on (job, instance, cluster) denyline_ingest_last_success_timestamp_seconds
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "denyline may be missing latent faults in {{ $labels.cluster }}"
      - alert: DenylineCannotDiscover
        expr: denyline_discovery_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "denyline cannot list the clusters of an account, so some may be going unwatched"
      - alert: DenylineLogIsStale
        expr: time() - denyline_ingest_last_success_timestamp_seconds{source=~"authenticator|audit"} > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.source }} log of {{ $labels.cluster }} has not been read for 15 minutes"
      - alert: DenylineCannotDeliver
        expr: denyline_outbox_waiting_messages > 0 or denyline_outbox_failed_messages > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Alerts are not reaching {{ $labels.destination }}"
      - alert: DenylineCannotWrite
        expr: denyline_store_writable == 0
        labels: {severity: critical}
        annotations:
          summary: "denyline cannot write its store, so new denials are neither shown nor alerted on"
      - alert: DenylineIsDown
        expr: absent(denyline_open_incidents)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "denyline reports on no cluster, so denials are going unseen"
