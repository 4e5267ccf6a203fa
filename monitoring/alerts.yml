# Alert rules for Prometheus. docs/monitoring.md explains the metrics.
# They expect the scrape job `custody`, and a `tenant` label on each target. Every server counts the whole ledger,
# so the rules about the ledger take the `max` over servers, and fire once.
groups:
  - name: custody
    rules:
      - alert: CustodyDown
        expr: up{job="custody"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} gives no metrics."
          description: The server or its store is away, its ledger does not open, or the scrape's token has expired.

      - alert: CustodyLedgerDamaged
        expr: max by (tenant) (custody_ledger_damaged) == 1
        labels: { severity: critical }
        annotations:
          summary: The ledger is damaged.
          description: Run `custody verify` to see where.

      - alert: CustodyHistoryDisputed
        expr: max by (tenant, kind) (custody_findings_open{kind=~"witness-refused|archive-differs"}) > 0
        labels: { severity: critical }
        annotations:
          summary: A witness or the archive contradicts the ledger.
          description: The ledger may have been rewritten, or put back to an old copy. Run `custody findings`.

      - alert: CustodyOutcomeUnknown
        expr: >-
          max by (tenant) (custody_unknown_outcomes_open) > 0
          and max by (tenant) (increase(custody_unknown_outcomes_total[1h])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A call may or may not have had its effect.
          description: Find it with `custody actions --outcome unknown`, check the other system, and settle it.

      - alert: CustodyApprovalWaiting
        expr: max by (tenant) (custody_approval_oldest_seconds) > 1800
        labels: { severity: warning }
        annotations:
          summary: A call has waited more than 30 minutes for approval.
          description: Run `custody approvals`, or open the console.

      - alert: CustodyManyDenials
        expr: >-
          sum by (tenant, tool) (
            max without (instance) (increase(custody_verdicts_total{verdict="denied", basis="enforced"}[10m]))
          ) > 20
        labels: { severity: warning }
        annotations:
          summary: "More than 20 calls of {{ $labels.tool }} were denied in 10 minutes."
          description: An agent may be misled or stuck. Run `custody actions --outcome denied`.

      - alert: CustodyAdmissionSlow
        expr: histogram_quantile(0.99, rate(custody_admission_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} takes more than a second over one admission in a hundred."
          description: Look at the store's disk, the server's processor, and any slow check of your own.

      - alert: CustodyOverloaded
        expr: rate(custody_requests_overloaded_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps refusing requests for want of room."
          description: A client sends more than its share, or the store is slow.

      # One server that has seen the destination catch up is enough, so this takes the `min`.
      - alert: CustodyDestinationBehind
        expr: min by (tenant, destination, name) (custody_lag_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The destination {{ $labels.destination }} is more than 10 minutes behind the ledger."
          description: The server's log says why. Custody catches up when it answers again.

      - alert: CustodyDetectorsBehind
        expr: min by (tenant) (custody_entries_unexamined) > 10000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The detectors are far behind the ledger.
          description: Findings, and the suspensions that follow from them, come late. See the server's log.
