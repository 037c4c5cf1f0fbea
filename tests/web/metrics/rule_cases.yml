rule_files: [../../../deploy/prometheus-rules.yml]
tests:
  - name: findings keep their cause, severity and team, and end with their series
    interval: 1m
    input_series:
      - series: denyline_open_incidents_by_cause{cluster="shop",cause="mapping-removed",severity="critical",label_team="pay"}
        values: 1x10 stale
      - series: denyline_open_incidents_by_cause{cluster="shop",cause="binding-removed",severity="warning",label_team="pay"}
        values: 1x40
      - series: denyline_open_incidents_by_cause{cluster="shop",cause="no-permission",severity="info",label_team="pay"}
        values: 3x40
      - series: denyline_failing_rollouts{cluster="shop",cause="eviction-blocked",severity="critical",label_team="pay"}
        values: 1x10 stale
      - series: denyline_failing_rollouts{cluster="fine"}
        values: 0x40
      - series: denyline_latent_faults{cluster="shop",cause="stale-access-entry",severity="warning",label_team="pay"}
        values: 1x40
      - series: denyline_latent_faults{cluster="shop",cause="duplicate-rows",severity="info",label_team="pay"}
        values: 1x40
    alert_rule_test:
      - alertname: EksAccessIncident
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster: shop, cause: mapping-removed, severity: critical, label_team: pay}
            exp_annotations: {summary: "shop has a critical incident: mapping-removed"}
      - {alertname: EksAccessIncident, eval_time: 12m, exp_alerts: []}
      - {alertname: EksAccessWarning, eval_time: 4m, exp_alerts: []}
      - alertname: EksAccessWarning
        eval_time: 6m
        exp_alerts:
          - exp_labels: {cluster: shop, cause: binding-removed, severity: warning, label_team: pay}
            exp_annotations: {summary: "A principal or a pod is denied in shop: binding-removed"}
      - alertname: EksRolloutFailing
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster: shop, cause: eviction-blocked, severity: critical, label_team: pay}
            exp_annotations: {summary: "A rollout in shop is stuck or has failed: eviction-blocked"}
      - {alertname: EksRolloutFailing, eval_time: 12m, exp_alerts: []}
      - {alertname: EksLatentFault, eval_time: 29m, exp_alerts: []}
      - alertname: EksLatentFault
        eval_time: 31m
        exp_alerts:
          - exp_labels: {cluster: shop, cause: stale-access-entry, severity: warning, label_team: pay}
            exp_annotations:
              summary: "A latent fault in shop would block a principal or an upgrade: stale-access-entry"

  - name: a pulled cluster that is not visible alerts, and an imported one does not
    interval: 1m
    input_series:
      - {series: 'denyline_cluster_visible{cluster="shop",topic="incidents",label_team="pay"}', values: 1x70}
      - {series: 'denyline_cluster_visible{cluster="shop",topic="rollouts",label_team="pay"}', values: 0x70}
      - {series: 'denyline_cluster_visible{cluster="shop",topic="latent-faults",label_team="pay"}', values: 0x70}
      - {series: 'denyline_cluster_visible{cluster="files",topic="incidents"}', values: 0x70}
      - {series: 'denyline_cluster_visible{cluster="files",topic="latent-faults"}', values: 0x70}
      - {series: 'denyline_ingest_last_success_timestamp_seconds{cluster="shop",source="audit"}', values: 0+60x70}
      - {series: 'denyline_ingest_last_success_timestamp_seconds{cluster="shop",source="eks"}', values: 0x70}
    alert_rule_test:
      - {alertname: DenylineCannotSeeCluster, eval_time: 14m, exp_alerts: []}
      - alertname: DenylineCannotSeeCluster
        eval_time: 16m
        exp_alerts:
          - exp_labels: {cluster: shop, topic: rollouts, severity: warning, label_team: pay}
            exp_annotations: {summary: denyline may be missing rollouts in shop}
      - alertname: DenylineCannotCheckCluster
        eval_time: 61m
        exp_alerts:
          - exp_labels: {cluster: shop, topic: latent-faults, severity: info, label_team: pay}
            exp_annotations: {summary: denyline may be missing latent faults in shop}
      - {alertname: DenylineLogIsStale, eval_time: 61m, exp_alerts: []}

  - name: faults of denyline itself
    interval: 1m
    input_series:
      - {series: 'denyline_ingest_last_success_timestamp_seconds{cluster="shop",source="audit"}', values: 0x30}
      - {series: 'denyline_outbox_waiting_messages{destination="pager"}', values: 2x30}
      - {series: denyline_store_writable, values: 0x30}
      - {series: denyline_discovery_failing, values: 1x30}
    alert_rule_test:
      - alertname: DenylineCannotDiscover
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: denyline cannot list the clusters of an account, so some may be going unwatched
      - alertname: DenylineLogIsStale
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cluster: shop, source: audit, severity: warning}
            exp_annotations: {summary: The audit log of shop has not been read for 15 minutes}
      - alertname: DenylineCannotDeliver
        eval_time: 25m
        exp_alerts:
          - exp_labels: {destination: pager, severity: warning}
            exp_annotations: {summary: Alerts are not reaching pager}
      - alertname: DenylineCannotWrite
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: denyline cannot write its store, so new denials are neither shown nor alerted on
      - alertname: DenylineIsDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "denyline reports on no cluster, so denials are going unseen"}
