rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a dead installation and one with no leader, beside a live one
    interval: 1m
    input_series:
      - {series: 'operon_leader{job="operon-system/operon", pod="a"}', values: 1x30}
      - {series: 'operon_leader{job="operon-system/operon", pod="b"}', values: 0x30}
      - {series: 'operon_leader{job="dead", pod="c"}', values: 1x10 stale}
      - {series: 'operon_leader{job="leaderless", pod="d"}', values: 1x10 0x20}
    promql_expr_test:
      - {eval_time: 10m, expr: ALERTS, exp_samples: []}
      - eval_time: 20m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="OperonHasNoLeader", job="dead"}', value: 1}
          - {labels: '{alertname="OperonHasNoLeader", job="leaderless"}', value: 1}

  - name: an installation that has never been up, beside a live one
    interval: 1m
    input_series:
      - {series: 'operon_leader{job="other", pod="a"}', values: 1x30}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="OperonHasNoLeader", job="operon-system/operon"}', value: 1}

  - name: each state of a bundle
    interval: 1m
    input_series:
      - {series: 'operon_leader{job="operon-system/operon"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="running", state="Running"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="running", state="Held"}', values: 0x300}
      - {series: 'operon_bundle_state{bundle="rolling", state="RollingOut"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="broken", state="Broken"}', values: 1x300}
      - {series: 'operon_bundle_load_error{bundle="broken"}', values: 1x300}
      - {series: 'operon_bundle_load_error{bundle="slot_1"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="missing", state="Missing"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="held", state="Held"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="back", state="RolledBack"}', values: 1x300}
      - {series: 'operon_bundle_state{bundle="paused", state="Paused"}', values: 1x300}
      - {series: 'operon_not_settling_objects{bundle="running", rule="loop"}', values: 2x300}
    promql_expr_test:
      - eval_time: 1h
        expr: ALERTS{alertstate="firing", bundle="paused"}
        exp_samples: []
      - eval_time: 5h
        expr: count by (alertname, bundle) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="OperonBundleDoesNotLoad", bundle="broken"}', value: 1}
          - {labels: '{alertname="OperonBundleDoesNotLoad", bundle="slot_1"}', value: 1}
          - {labels: '{alertname="OperonBundleIsMissing", bundle="missing"}', value: 1}
          - {labels: '{alertname="OperonChangeIsHeld", bundle="held"}', value: 1}
          - {labels: '{alertname="OperonChangeWasRolledBack", bundle="back"}', value: 1}
          - {labels: '{alertname="OperonBundleStaysPaused", bundle="paused"}', value: 1}
          - {labels: '{alertname="OperonObjectsDoNotSettle", bundle="running"}', value: 1}
