# Prometheus alerting rules for `spgo-bpf --listen`. docs/operations.md says what to do about each.
groups:
  - name: spgo-bpf
    rules:
      - alert: SpgoDown
        expr: up == 0 and on (job, instance) last_over_time(spgo_info[1d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The recorder on {{ $labels.instance }} does not answer.

      - alert: SpgoRestarting
        expr: changes(process_start_time_seconds[1h]) > 3 and on (job, instance) spgo_info
        labels: {severity: warning}
        annotations:
          summary: The recorder on {{ $labels.instance }} keeps restarting.

      - alert: SpgoNotSaving
        expr: >-
          spgo_save_failing == 1
          or time() - spgo_last_save_timestamp_seconds > 2 * spgo_interval_seconds + 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Counts on {{ $labels.instance }} are only in memory.

      - alert: SpgoDiskFilling
        expr: predict_linear(spgo_store_free_bytes[6h], 86400) < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The output directory's disk on {{ $labels.instance }} will be full within a day.

      - alert: SpgoStoreOverLimit
        expr: spgo_store_bytes > spgo_store_limit_bytes
        for: 2h
        labels: {severity: info}
        annotations:
          summary: The output directory on {{ $labels.instance }} stays above --max-size.

      - alert: SpgoDamagedFiles
        expr: spgo_store_damaged_files > 0
        labels: {severity: info}
        annotations:
          summary: Damaged counts on {{ $labels.instance }} are being skipped.

      # A nearly idle target has an absolute budget instead.
      - alert: SpgoOverBudget
        expr: >-
          (rate(spgo_sampling_cpu_seconds_total[1h]) + rate(spgo_daemon_cpu_seconds_total[1h]))
          / rate(spgo_target_cpu_seconds_total[1h]) > 1.5 * spgo_overhead_budget_ratio
          and rate(spgo_target_cpu_seconds_total[1h]) > 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Recording on {{ $labels.instance }} costs well over --max-overhead.

      - alert: SpgoLosingCounts
        expr: >-
          rate(spgo_lost_total[30m]) / ignoring (reason) group_left rate(spgo_entries_total[30m])
          > 0.05
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Counts on {{ $labels.instance }} are being lost to {{ $labels.reason }}.

      - alert: SpgoNoSamples
        expr: rate(spgo_samples_total[30m]) == 0 and rate(spgo_target_cpu_seconds_total[30m]) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The target on {{ $labels.instance }} is busy, but yields no samples.

      - alert: SpgoRefreshFailing
        expr: increase(spgo_refresh_failures_total[2h]) > 1
        labels: {severity: warning}
        annotations:
          summary: Profiles on {{ $labels.instance }} cannot be written.

      - alert: SpgoHotBinaryWithoutProfile
        expr: spgo_binary_has_profile == 0 and spgo_binary_share_ratio > 0.5
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.path }} on {{ $labels.instance }} has no profile."
