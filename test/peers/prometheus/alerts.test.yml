# For `promtool test rules`. Each rule fires in one case, and is silent in another.
rule_files: [../../../monitoring/alerts.yml]
tests:
  - name: a healthy pair of servers raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="custody",tenant="t",instance="a"}', values: 1x60 }
      - { series: 'up{job="other",instance="a"}', values: 0x60 }
      - { series: 'custody_ledger_damaged{tenant="t",instance="a"}', values: 0x60 }
      - { series: 'custody_findings_open{tenant="t",instance="a",kind="rate"}', values: 4x60 }
      # One unknown outcome, which was settled in time.
      - { series: 'custody_unknown_outcomes_total{tenant="t",instance="a"}', values: 0x27 1x32 }
      - { series: 'custody_unknown_outcomes_open{tenant="t",instance="a"}', values: 0x27 1 1 0x30 }
      - { series: 'custody_approval_oldest_seconds{tenant="t",instance="a"}', values: 0+60x30 }
      # Both servers count the same 15 denials in ten minutes.
      - {
          series: 'custody_verdicts_total{tenant="t",instance="a",tool="pay",verdict="denied",reason="policy",basis="enforced"}',
          values: 0+1.5x60,
        }
      - {
          series: 'custody_verdicts_total{tenant="t",instance="b",tool="pay",verdict="denied",reason="policy",basis="enforced"}',
          values: 0+1.5x60,
        }
      - {
          series: 'custody_verdicts_total{tenant="t",instance="a",tool="pay",verdict="denied",reason="policy",basis="observed"}',
          values: 0+50x60,
        }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="1"}', values: 0+1000x60 }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="10"}', values: 0+1001x60 }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="+Inf"}', values: 0+1001x60 }
      - { series: 'custody_requests_overloaded_total{tenant="t",instance="a"}', values: 0x28 40x31 }
      - { series: 'custody_lag_seconds{tenant="t",instance="a",destination="archive"}', values: 9000x60 }
      - { series: 'custody_lag_seconds{tenant="t",instance="b",destination="archive"}', values: 12x60 }
      - { series: 'custody_entries_unexamined{tenant="t",instance="a"}', values: 20x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert, once
    interval: 1m
    input_series:
      - { series: 'up{job="custody",tenant="t",instance="c"}', values: 0x60 }
      - { series: 'custody_ledger_damaged{tenant="t",instance="a"}', values: 0x60 }
      - { series: 'custody_ledger_damaged{tenant="t",instance="b"}', values: 0x29 1x30 }
      - { series: 'custody_findings_open{tenant="t",instance="a",kind="witness-refused"}', values: 1x60 }
      - { series: 'custody_unknown_outcomes_total{tenant="t",instance="a"}', values: 0x9 1x50 }
      - { series: 'custody_unknown_outcomes_open{tenant="t",instance="a"}', values: 0x9 1x50 }
      - { series: 'custody_approval_oldest_seconds{tenant="t",instance="a"}', values: 60+60x60 }
      - { series: 'custody_approval_oldest_seconds{tenant="t",instance="b"}', values: 60+60x60 }
      - {
          series: 'custody_verdicts_total{tenant="t",instance="a",tool="pay",verdict="denied",reason="policy",basis="enforced"}',
          values: 0+1.5x60,
        }
      - {
          series: 'custody_verdicts_total{tenant="t",instance="a",tool="pay",verdict="denied",reason="revoked",basis="enforced"}',
          values: 0+1.5x60,
        }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="1"}', values: 0+900x60 }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="10"}', values: 0+1000x60 }
      - { series: 'custody_admission_duration_seconds_bucket{tenant="t",instance="a",le="+Inf"}', values: 0+1000x60 }
      - { series: 'custody_requests_overloaded_total{tenant="t",instance="a"}', values: 0+5x60 }
      - {
          series: 'custody_lag_seconds{tenant="t",instance="a",destination="witness",name="w.example"}',
          values: 0+60x60,
        }
      - { series: 'custody_entries_unexamined{tenant="t",instance="a"}', values: 20000x60 }
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing",tenant="t"})'
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="CustodyDown"}', value: 1 }
          - { labels: '{alertname="CustodyLedgerDamaged"}', value: 1 }
          - { labels: '{alertname="CustodyHistoryDisputed"}', value: 1 }
          - { labels: '{alertname="CustodyOutcomeUnknown"}', value: 1 }
          - { labels: '{alertname="CustodyApprovalWaiting"}', value: 1 }
          - { labels: '{alertname="CustodyManyDenials"}', value: 1 }
          - { labels: '{alertname="CustodyAdmissionSlow"}', value: 1 }
          - { labels: '{alertname="CustodyOverloaded"}', value: 1 }
          - { labels: '{alertname="CustodyDestinationBehind"}', value: 1 }
          - { labels: '{alertname="CustodyDetectorsBehind"}', value: 1 }
