# Prometheus alert rules. Every gateway reports the same gauges, so they are taken by max.
# Rules group by namespace, which keeps deployments apart on Kubernetes and is empty elsewhere.
groups:
  - name: watchbill
    rules:
      - alert: WatchbillUncertainEffect
        # The second half is for a new operator that finds one before it is first scraped, as after a crash.
        expr: |
          count by (namespace) (
            increase(watchbill_actions_total{state="uncertain"}[30m]) > 0
            or
            (
              watchbill_actions_total{state="uncertain"} > 0
              unless last_over_time(watchbill_actions_total{state="uncertain"}[1h] offset 30m)
            )
          )
        labels: { severity: critical }
        annotations:
          summary: A call was interrupted, and nothing shows whether it took effect.
          description: Find it with `watchbill audit`, and check its target before anything repeats it.

      - alert: WatchbillQueueStalled
        expr: max by (namespace, queue) (watchbill_queue_age_seconds) > 120
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Work has waited over two minutes in the {{ $labels.queue }} queue.
          description: Check that operators run. If they are busy, add operators or raise operator.slots.

      - alert: WatchbillStorageFilling
        expr: max by (namespace) (watchbill_storage_used_bytes / watchbill_storage_limit_bytes) > 0.6
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Storage is over 60% full, and new runs stop at 75%.
          description: Raise storage.maxBytes, or shorten retention.

      - alert: WatchbillStorageFull
        expr: max by (namespace) (watchbill_storage_used_bytes / watchbill_storage_limit_bytes) >= 0.75
        labels: { severity: critical }
        annotations:
          summary: New runs are refused, because storage is 75% full.
          description: Raise storage.maxBytes, or shorten retention.

      - alert: WatchbillApprovalWaiting
        expr: max by (namespace) (watchbill_approvals_age_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: An approval has waited over 15 minutes.
          description: Decide it in the console, or see `watchbill approvals`.

      # increase() misses what a series had counted when it first appeared, so a new one counts whole.
      - record: watchbill:runs_finished:increase30m
        expr: |
          (watchbill_runs_finished_total{level="root"} unless watchbill_runs_finished_total offset 30m)
          or increase(watchbill_runs_finished_total{level="root"}[30m])
      - record: watchbill:model_failures:increase10m
        expr: |
          (watchbill_model_failures_total unless watchbill_model_failures_total offset 10m)
          or increase(watchbill_model_failures_total[10m])

      - alert: WatchbillRunsFailing
        expr: |
          sum by (namespace) (watchbill:runs_finished:increase30m{status="failed"}) >= 3
          and
          sum by (namespace) (watchbill:runs_finished:increase30m{status="failed"})
            / sum by (namespace) (watchbill:runs_finished:increase30m) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of runs fail.
          description: The dashboard shows their codes, and `watchbill runs --status failed` lists them.

      - alert: WatchbillModelFailing
        # A model that has never answered has no count of answers, so the rule must not divide by one.
        expr: |
          sum by (namespace, gen_ai_request_model) (watchbill:model_failures:increase10m) >= 5
          unless
          sum by (namespace, gen_ai_request_model) (increase(gen_ai_client_operation_duration_seconds_count{gen_ai_operation_name="chat"}[10m]))
            >= 3 * sum by (namespace, gen_ai_request_model) (watchbill:model_failures:increase10m)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of calls to {{ $labels.gen_ai_request_model }} fail.
          description: The operator's log has the provider's reason. Check its status, the key and its limits.

      - alert: WatchbillIncidentsHeld
        expr: max by (namespace) (watchbill_incidents{state="held"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Alerts are firing that no agent investigates.
          description: GET /v1/incidents?state=held gives the reason for each.

      - alert: WatchbillDeliveriesFailing
        expr: max by (namespace, status) (watchbill_deliveries_failing) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Notices are not reaching a destination ({{ $labels.status }}).
          description: GET /v1/deliveries gives the destination and its last error.

      - alert: WatchbillCannotReadNats
        expr: min by (namespace, reading) (watchbill_reading_failed) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No gateway can read the state of {{ $labels.reading }}, so alerts on it cannot fire.
          description: Check NATS, and the rights of the gateway's user.

      - alert: WatchbillAbsent
        expr: absent(watchbill_reading_failed)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No gateway reports metrics.
          description: Check that a gateway runs, and that Prometheus or the collector reaches it.
