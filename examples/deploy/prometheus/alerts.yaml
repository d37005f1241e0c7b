# Scrape each pipeline, with its standby, as one job whose name begins with walmap.
groups:
  - name: walmap
    rules:
      # A halt ends the process, and a supervisor may start it again for a moment each time.
      - alert: WalmapHalted
        expr: max by (job) (avg_over_time(up{job=~"walmap.*"}[2m])) < 0.5 or absent(up{job=~"walmap.*"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: walmap has halted or is not running, and its slot is holding WAL
          description: "`walmap status` gives the cause of a halt and the way out."

      - alert: WalmapLagging
        expr: max by (pipeline) (walmap_lag_seconds) > 30 unless on (pipeline) walmap_phase{phase="loading"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind"
          description: /readyz names a system that is down, and the log has its answer.

      # Set this well below max_slot_wal_keep_size, at which PostgreSQL gives the slot up.
      - alert: WalmapHoldsWAL
        expr: max by (pipeline) (walmap_slot_retained_bytes) > 5 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The slot of {{ $labels.pipeline }} holds {{ $value | humanize1024 }}B of WAL"
          description: If there is no lag, look for a long transaction in pg_stat_activity.

      # The second half sees letters that a new process wrote before its first scrape.
      - alert: WalmapDeadLetters
        expr: |
          count by (pipeline) (
            increase(walmap_dead_letters_total[15m]) > 0
            or (walmap_dead_letters_total > 0 and on (job, instance) time() - process_start_time_seconds < 15 * 60)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} has withheld events"
          description: "`walmap dlq list` gives the causes. Mend the mapping, deploy it, and run `walmap dlq replay`."

      - alert: WalmapRegistryDown
        expr: min by (pipeline) (walmap_registry_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} cannot reach the schema registry"
          description: Events still flow, but a restart or a standby's takeover would wait for it.
