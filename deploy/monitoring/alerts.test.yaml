# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: an uncertain effect from before an operator's first scrape fires
    interval: 1m
    input_series:
      - { series: 'watchbill_actions_total{state="uncertain"}', values: _x5 1x60 }
    alert_rule_test:
      - { alertname: WatchbillUncertainEffect, eval_time: 4m }
      - { alertname: WatchbillUncertainEffect, eval_time: 50m }
      - alertname: WatchbillUncertainEffect
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A call was interrupted, and nothing shows whether it took effect.
              description: Find it with `watchbill audit`, and check its target before anything repeats it.

  - name: one uncertain effect fires, for half an hour
    interval: 1m
    input_series:
      - { series: 'watchbill_actions_total{state="uncertain"}', values: 0x5 1x60 }
    alert_rule_test:
      - { alertname: WatchbillUncertainEffect, eval_time: 4m }
      - { alertname: WatchbillUncertainEffect, eval_time: 50m }
      - alertname: WatchbillUncertainEffect
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A call was interrupted, and nothing shows whether it took effect.
              description: Find it with `watchbill audit`, and check its target before anything repeats it.

  - name: two gateways that report one stalled queue make one alert
    interval: 1m
    input_series:
      - { series: 'watchbill_queue_age_seconds{queue="intake", instance="a"}', values: 0+60x20 }
      - { series: 'watchbill_queue_age_seconds{queue="intake", instance="b"}', values: 0+60x20 }
    alert_rule_test:
      - { alertname: WatchbillQueueStalled, eval_time: 6m }
      - alertname: WatchbillQueueStalled
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, queue: intake }
            exp_annotations:
              summary: Work has waited over two minutes in the intake queue.
              description: Check that operators run. If they are busy, add operators or raise operator.slots.

  - name: storage warns before it refuses
    interval: 1m
    input_series:
      - { series: 'watchbill_storage_used_bytes{instance="a"}', values: 40x20 65x30 }
      - { series: 'watchbill_storage_used_bytes{instance="b"}', values: 40x20 65x30 }
      - { series: 'watchbill_storage_limit_bytes{instance="a"}', values: 100x51 }
      - { series: 'watchbill_storage_limit_bytes{instance="b"}', values: 100x51 }
    alert_rule_test:
      - { alertname: WatchbillStorageFilling, eval_time: 20m }
      - { alertname: WatchbillStorageFilling, eval_time: 30m }
      - alertname: WatchbillStorageFilling
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Storage is over 60% full, and new runs stop at 75%.
              description: Raise storage.maxBytes, or shorten retention.

  - name: full storage fires at once
    interval: 1m
    input_series:
      - { series: 'watchbill_storage_used_bytes', values: 74 75 }
      - { series: 'watchbill_storage_limit_bytes', values: 100 100 }
    alert_rule_test:
      - { alertname: WatchbillStorageFull, eval_time: 0m }
      - alertname: WatchbillStorageFull
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: New runs are refused, because storage is 75% full.
              description: Raise storage.maxBytes, or shorten retention.

  - name: an approval fires until it is decided
    interval: 1m
    input_series:
      - { series: 'watchbill_approvals_age_seconds{instance="a"}', values: 0+60x20 0 }
      - { series: 'watchbill_approvals_age_seconds{instance="b"}', values: 0+60x20 0 }
    alert_rule_test:
      - { alertname: WatchbillApprovalWaiting, eval_time: 10m }
      - { alertname: WatchbillApprovalWaiting, eval_time: 21m }
      - alertname: WatchbillApprovalWaiting
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An approval has waited over 15 minutes.
              description: Decide it in the console, or see `watchbill approvals`.

  - name: a small share of failed runs is quiet
    interval: 1m
    input_series:
      - { series: 'watchbill_runs_finished_total{level="root", status="failed"}', values: 0+1x90 }
      - { series: 'watchbill_runs_finished_total{level="root", status="completed"}', values: 0+10x30 300x60 }
    alert_rule_test:
      - { alertname: WatchbillRunsFailing, eval_time: 30m }
      - alertname: WatchbillRunsFailing
        eval_time: 70m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over a quarter of runs fail.
              description: The dashboard shows their codes, and `watchbill runs --status failed` lists them.

  - name: a model that never answered fires, and one that mostly does is quiet
    interval: 1m
    input_series:
      - { series: 'watchbill_model_failures_total{gen_ai_request_model="down"}', values: 0+1x30 }
      - { series: 'watchbill_model_failures_total{gen_ai_request_model="busy"}', values: 0+1x30 }
      - { series: 'gen_ai_client_operation_duration_seconds_count{gen_ai_operation_name="chat", gen_ai_request_model="busy"}', values: 0+10x30 }
    alert_rule_test:
      - { alertname: WatchbillModelFailing, eval_time: 3m }
      - alertname: WatchbillModelFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, gen_ai_request_model: down }
            exp_annotations:
              summary: Over a quarter of calls to down fail.
              description: The operator's log has the provider's reason. Check its status, the key and its limits.

  - name: a held incident fires after ten minutes
    interval: 1m
    input_series:
      - { series: 'watchbill_incidents{state="held", instance="a"}', values: 1x20 }
      - { series: 'watchbill_incidents{state="held", instance="b"}', values: 1x20 }
    alert_rule_test:
      - { alertname: WatchbillIncidentsHeld, eval_time: 9m }
      - alertname: WatchbillIncidentsHeld
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Alerts are firing that no agent investigates.
              description: GET /v1/incidents?state=held gives the reason for each.

  - name: a delivery gets time to be retried
    interval: 1m
    input_series:
      - { series: 'watchbill_deliveries_failing{status="retrying", instance="a"}', values: 1x20 }
      - { series: 'watchbill_deliveries_failing{status="retrying", instance="b"}', values: 1x20 }
    alert_rule_test:
      - { alertname: WatchbillDeliveriesFailing, eval_time: 14m }
      - alertname: WatchbillDeliveriesFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, status: retrying }
            exp_annotations:
              summary: Notices are not reaching a destination (retrying).
              description: GET /v1/deliveries gives the destination and its last error.

  - name: one gateway that can read is enough
    interval: 1m
    input_series:
      - { series: 'watchbill_reading_failed{reading="queues", instance="a"}', values: 1x30 }
      - { series: 'watchbill_reading_failed{reading="queues", instance="b"}', values: 0x10 1x19 }
    alert_rule_test:
      - { alertname: WatchbillCannotReadNats, eval_time: 10m }
      - alertname: WatchbillCannotReadNats
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, reading: queues }
            exp_annotations:
              summary: No gateway can read the state of queues, so alerts on it cannot fire.
              description: Check NATS, and the rights of the gateway's user.

  - name: silence fires
    interval: 1m
    input_series:
      - { series: 'watchbill_reading_failed{reading="queues"}', values: 0x10 stale }
    alert_rule_test:
      - { alertname: WatchbillAbsent, eval_time: 10m }
      - alertname: WatchbillAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No gateway reports metrics.
              description: Check that a gateway runs, and that Prometheus or the collector reaches it.

  - name: a first burst of failures, within one scrape
    interval: 1m
    input_series:
      - { series: 'watchbill_runs_finished_total{level="root",status="failed"}', values: "_x5 20x25" }
      - { series: 'watchbill_model_failures_total{gen_ai_request_model="m"}', values: "_x5 20x25" }
    promql_expr_test:
      - expr: count(ALERTS{alertname=~"WatchbillRunsFailing|WatchbillModelFailing",alertstate="firing"})
        eval_time: 12m
        exp_samples: [{ value: 2 }]
