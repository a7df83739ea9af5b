# Prometheus alert rules for the metrics of `muster serve`, scraped as the job `muster`.
# Every coordinator gives the same values, so each rule takes their `max` and fires once.
groups:
  - name: muster
    rules:
      - alert: MusterDown
        expr: max(up{job="muster"}) == 0 or absent(up{job="muster"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Muster coordinator can be scraped
          description: Check that `muster serve` runs and that the scrape's token is valid, then run `muster doctor`.

      - alert: BranchRegressed
        expr: max by (suite) (muster_branch_findings{class="regression"}) > 0
        labels: { severity: critical }
        annotations:
          summary: The branch has a regression{{ with $labels.suite }} in suite {{ . }}{{ end }}
          description: Find its commit with `muster bisect` and mend it, or take the lower rate with `muster accept`.

      - alert: BranchNotQualified
        expr: |
          max by (suite) (muster_branch_verdict{verdict="qualified"}) == 0
          unless max by (suite) (muster_branch_findings{class="regression"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The branch is not qualified{{ with $labels.suite }} in suite {{ . }}{{ end }}
          description: Read the round's findings with `muster report`, deal with them, and run `muster rerun`.

      - alert: NoRecentVerdict
        expr: time() - max by (suite) (muster_branch_verdict_timestamp_seconds) > 36 * 3600
        labels: { severity: warning }
        annotations:
          summary: The branch has had no verdict for 36 hours{{ with $labels.suite }} in suite {{ . }}{{ end }}
          description: Check the schedules with `muster doctor`, or start a round with `muster round`.

      - alert: HostUnavailable
        # Without `state`, so that a host which goes from one to the other keeps its clock.
        expr: max by (host) (muster_host_state{state=~"away|sick"}) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Host {{ $labels.host }} is away or sick
          description: See which with `muster host list`, then start its runner or mend what made it sick.

      - alert: QueueStuck
        expr: max by (host) (muster_oldest_job_age_seconds{state="queued"}) > 4 * 3600
        labels: { severity: warning }
        annotations:
          summary: A job has waited over 4 hours for {{ $labels.host }}
          description: See what the host is doing with `muster host list`, or end the round with `muster cancel`.

      - alert: GradingStuck
        expr: max(muster_ungraded_attempts) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Attempts have been waiting for grades for 30 minutes
          description: Read the log of `muster serve`, and check the browser with `muster doctor`.

      - alert: ScheduleStuck
        expr: max(muster_stuck_schedules) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A schedule is due and cannot start its round
          description: Read the cause in the log of `muster serve`, and check the repository with `muster doctor`.

      - alert: WebhookFailing
        expr: max(muster_unsent_webhooks) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The webhook has not taken a change of verdict
          description: Read its answer in the log of `muster serve`, and check its URL and its receiver.

      - alert: TracesUnsent
        expr: max(muster_unsent_traces) > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: The collector has not taken the traces of ended rounds
          description: Check the collector and OTEL_EXPORTER_OTLP_ENDPOINT. A trace is dropped a day after its round.
