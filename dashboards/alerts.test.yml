# Unit tests of alerts.yml, for `make test-alerts`. Each alert is quiet first, and then fires.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: Muster is down only when every coordinator is
    interval: 5m
    input_series:
      - { series: 'up{job="muster",instance="a"}', values: 1 0x10 }
      - { series: 'up{job="muster",instance="b"}', values: 1x4 0x6 }
    alert_rule_test:
      - { alertname: MusterDown, eval_time: 20m, exp_alerts: [] }
      - { alertname: MusterDown, eval_time: 25m, exp_alerts: [] }
      - alertname: MusterDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Muster coordinator can be scraped
              description: Check that `muster serve` runs and that the scrape's token is valid, then run `muster doctor`.

  - name: Muster is down when it is not scraped at all
    interval: 5m
    input_series:
      - { series: 'up{job="other"}', values: 1x4 }
    alert_rule_test:
      - alertname: MusterDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: muster }
            exp_annotations:
              summary: No Muster coordinator can be scraped
              description: Check that `muster serve` runs and that the scrape's token is valid, then run `muster doctor`.

  - name: a regression fires once for two coordinators, and a flake never
    interval: 5m
    input_series:
      - { series: 'muster_branch_findings{suite="quick",class="regression",instance="a"}', values: 0 1x20 }
      - { series: 'muster_branch_findings{suite="quick",class="regression",instance="b"}', values: 0 1x20 }
      - { series: 'muster_branch_findings{suite="website",class="flaky"}', values: 1x21 }
      - { series: 'muster_branch_verdict{suite="quick",verdict="qualified"}', values: 1 0x20 }
    alert_rule_test:
      - { alertname: BranchRegressed, eval_time: 0m, exp_alerts: [] }
      - alertname: BranchRegressed
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, suite: quick }
            exp_annotations:
              summary: The branch has a regression in suite quick
              description: Find its commit with `muster bisect` and mend it, or take the lower rate with `muster accept`.
      - { alertname: BranchNotQualified, eval_time: 90m, exp_alerts: [] }

  - name: a branch that stays unqualified with no regression
    interval: 5m
    input_series:
      - { series: 'muster_branch_verdict{verdict="qualified"}', values: 1x14 0x14 }
      - { series: 'muster_branch_verdict{verdict="inconclusive"}', values: 0x14 1x14 }
      - { series: 'muster_branch_findings{class="regression"}', values: 0x29 }
    alert_rule_test:
      - { alertname: BranchNotQualified, eval_time: 70m, exp_alerts: [] }
      - { alertname: BranchNotQualified, eval_time: 130m, exp_alerts: [] }
      - alertname: BranchNotQualified
        eval_time: 135m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The branch is not qualified
              description: Read the round's findings with `muster report`, deal with them, and run `muster rerun`.

  - name: one suite has no verdict for 36 hours
    interval: 5m
    input_series:
      - { series: 'muster_branch_verdict_timestamp_seconds{suite="website"}', values: 0x450 }
      - { series: 'muster_branch_verdict_timestamp_seconds{suite="quick"}', values: 0+300x450 }
    alert_rule_test:
      - { alertname: NoRecentVerdict, eval_time: 35h, exp_alerts: [] }
      - alertname: NoRecentVerdict
        eval_time: 37h
        exp_alerts:
          - exp_labels: { severity: warning, suite: website }
            exp_annotations:
              summary: The branch has had no verdict for 36 hours in suite website
              description: Check the schedules with `muster doctor`, or start a round with `muster round`.

  - name: a host is sick and then away, and a paused one is no fault
    interval: 5m
    input_series:
      - { series: 'muster_host_state{host="laptop",state="sick"}', values: 0 1x2 0x5 }
      - { series: 'muster_host_state{host="laptop",state="away"}', values: 0x3 1x5 }
      - { series: 'muster_host_state{host="tower",state="paused"}', values: 1x9 }
      - { series: 'muster_host_state{host="tower",state="away"}', values: 0x9 }
    alert_rule_test:
      - { alertname: HostUnavailable, eval_time: 30m, exp_alerts: [] }
      - alertname: HostUnavailable
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, host: laptop }
            exp_annotations:
              summary: Host laptop is away or sick
              description: See which with `muster host list`, then start its runner or mend what made it sick.

  - name: a job waits for hours, and one that runs as long is no fault
    interval: 5m
    input_series:
      - { series: 'muster_oldest_job_age_seconds{host="laptop",state="queued"}', values: 0+300x60 }
      - { series: 'muster_oldest_job_age_seconds{host="tower",state="running"}', values: 0+300x60 }
    alert_rule_test:
      - { alertname: QueueStuck, eval_time: 4h, exp_alerts: [] }
      - alertname: QueueStuck
        eval_time: 5h
        exp_alerts:
          - exp_labels: { severity: warning, host: laptop }
            exp_annotations:
              summary: A job has waited over 4 hours for laptop
              description: See what the host is doing with `muster host list`, or end the round with `muster cancel`.

  - name: backlogs that clear, and then stay
    interval: 5m
    input_series:
      - { series: 'muster_ungraded_attempts', values: 1 1 0x13 1x14 }
      - { series: 'muster_stuck_schedules', values: 1 1 0x13 1x14 }
      - { series: 'muster_unsent_webhooks', values: 1 1 0x13 1x14 }
      - { series: 'muster_unsent_traces', values: 1 1 0x13 1x14 }
    alert_rule_test:
      - { alertname: GradingStuck, eval_time: 5m, exp_alerts: [] }
      - { alertname: GradingStuck, eval_time: 75m, exp_alerts: [] }
      - alertname: GradingStuck
        eval_time: 110m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Attempts have been waiting for grades for 30 minutes
              description: Read the log of `muster serve`, and check the browser with `muster doctor`.
      - { alertname: ScheduleStuck, eval_time: 5m, exp_alerts: [] }
      - { alertname: ScheduleStuck, eval_time: 75m, exp_alerts: [] }
      - alertname: ScheduleStuck
        eval_time: 95m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A schedule is due and cannot start its round
              description: Read the cause in the log of `muster serve`, and check the repository with `muster doctor`.
      - { alertname: WebhookFailing, eval_time: 5m, exp_alerts: [] }
      - { alertname: WebhookFailing, eval_time: 75m, exp_alerts: [] }
      - alertname: WebhookFailing
        eval_time: 110m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The webhook has not taken a change of verdict
              description: Read its answer in the log of `muster serve`, and check its URL and its receiver.
      - { alertname: TracesUnsent, eval_time: 5m, exp_alerts: [] }
      - { alertname: TracesUnsent, eval_time: 75m, exp_alerts: [] }
      - alertname: TracesUnsent
        eval_time: 140m
        exp_alerts:
          - exp_labels: { severity: info }
            exp_annotations:
              summary: The collector has not taken the traces of ended rounds
              description: Check the collector and OTEL_EXPORTER_OTLP_ENDPOINT. A trace is dropped a day after its round.
