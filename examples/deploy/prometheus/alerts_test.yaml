rule_files: [alerts.yaml]
evaluation_interval: 15s

tests:
  - name: a takeover is quiet, and a halt of both fires through their restarts
    interval: 15s
    input_series:
      - series: up{job="walmap", instance="a"}
        values: 1x8 0x80
      - series: up{job="walmap", instance="b"}
        values: 1x40 0 0 0 1 0 0 0 0 1 0 0 0 0 0 0 1 0x20
    alert_rule_test:
      - eval_time: 10m
        alertname: WalmapHalted
      - eval_time: 14m
        alertname: WalmapHalted
        exp_alerts:
          - exp_labels: {job: walmap, severity: critical}
            exp_annotations:
              summary: walmap has halted or is not running, and its slot is holding WAL
              description: "`walmap status` gives the cause of a halt and the way out."

  - name: no target at all
    interval: 15s
    input_series:
      - series: up{job="other"}
        values: 1x20
    alert_rule_test:
      - eval_time: 3m
        alertname: WalmapHalted
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: walmap has halted or is not running, and its slot is holding WAL
              description: "`walmap status` gives the cause of a halt and the way out."

  - name: lag fires when it lasts, but not during a first load
    interval: 15s
    input_series:
      - series: walmap_lag_seconds{pipeline="shop"}
        values: 0 45 45 0x16 90x20
      - series: walmap_lag_seconds{pipeline="fresh"}
        values: 0+15x40
      - series: walmap_phase{pipeline="fresh", phase="loading"}
        values: 1x40
    alert_rule_test:
      - eval_time: 3m
        alertname: WalmapLagging
      - eval_time: 8m
        alertname: WalmapLagging
        exp_alerts:
          - exp_labels: {pipeline: shop, severity: critical}
            exp_annotations:
              summary: shop is 1m 30s behind
              description: /readyz names a system that is down, and the log has its answer.

  - name: WAL held
    interval: 15s
    input_series:
      - series: walmap_slot_retained_bytes{pipeline="shop"}
        values: 1073741824x24 6442450944x30
    alert_rule_test:
      - eval_time: 6m
        alertname: WalmapHoldsWAL
      - eval_time: 12m
        alertname: WalmapHoldsWAL
        exp_alerts:
          - exp_labels: {pipeline: shop, severity: warning}
            exp_annotations:
              summary: The slot of shop holds 6GiB of WAL
              description: If there is no lag, look for a long transaction in pg_stat_activity.

  - name: a new dead letter fires for a while
    interval: 15s
    input_series:
      - series: walmap_dead_letters_total{pipeline="shop"}
        values: 0x20 1x100
    alert_rule_test:
      - eval_time: 4m
        alertname: WalmapDeadLetters
      - eval_time: 6m
        alertname: WalmapDeadLetters
        exp_alerts:
          - exp_labels: {pipeline: shop, severity: warning}
            exp_annotations:
              summary: shop has withheld events
              description: "`walmap dlq list` gives the causes. Mend the mapping, deploy it, and run `walmap dlq replay`."
      - eval_time: 25m
        alertname: WalmapDeadLetters

  - name: so does one from before the first scrape
    interval: 15s
    input_series:
      - series: walmap_dead_letters_total{pipeline="shop", job="walmap", instance="a"}
        values: 3x100
      - series: process_start_time_seconds{pipeline="shop", job="walmap", instance="a"}
        values: 0x100
    alert_rule_test:
      - eval_time: 1m
        alertname: WalmapDeadLetters
        exp_alerts:
          - exp_labels: {pipeline: shop, severity: warning}
            exp_annotations:
              summary: shop has withheld events
              description: "`walmap dlq list` gives the causes. Mend the mapping, deploy it, and run `walmap dlq replay`."
      - eval_time: 20m
        alertname: WalmapDeadLetters

  - name: the registry is down
    interval: 15s
    input_series:
      - series: walmap_registry_up{pipeline="shop"}
        values: 1x8 0x30
    alert_rule_test:
      - eval_time: 4m
        alertname: WalmapRegistryDown
      - eval_time: 8m
        alertname: WalmapRegistryDown
        exp_alerts:
          - exp_labels: {pipeline: shop, severity: warning}
            exp_annotations:
              summary: shop cannot reach the schema registry
              description: Events still flow, but a restart or a standby's takeover would wait for it.
