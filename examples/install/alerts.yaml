# For the Prometheus Operator. The alerts expect one PodMonitor, and so one job, for each installation.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: operon
  namespace: operon-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: operon, app.kubernetes.io/instance: operon}
  podMetricsEndpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: operon
  namespace: operon-system
spec:
  groups:
    - name: operon
      rules:
        # An installation whose pods are gone has no series. It is missed for a day, and for good if an absent() names its job.
        - alert: OperonHasNoLeader
          expr: >-
            group by (job) (last_over_time(operon_leader[1d])) unless on (job) operon_leader == 1
            or absent(operon_leader{job="operon-system/operon"})
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "No replica of {{ $labels.job }} runs the rules."
        - alert: OperonBundleDoesNotLoad
          expr: max by (job, bundle) (operon_bundle_state{state="Broken"} or operon_bundle_load_error) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The newest revision of {{ $labels.bundle }} does not load. operon status says why."
        - alert: OperonBundleIsMissing
          expr: max by (job, bundle) (operon_bundle_state{state="Missing"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "The files of {{ $labels.bundle }} are gone. Put them back, or run operon release {{ $labels.bundle }}."
        - alert: OperonChangeIsHeld
          expr: max by (job, bundle) (operon_bundle_state{state="Held"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "A change to {{ $labels.bundle }} would delete or break objects. Read operon status, then approve or revert it."
        - alert: OperonChangeWasRolledBack
          expr: max by (job, bundle) (operon_bundle_state{state="RolledBack"}) == 1
          labels: {severity: warning}
          annotations:
            summary: "A change to {{ $labels.bundle }} made objects unhealthy, and was taken back. Mend or revert it."
        - alert: OperonBundleStaysPaused
          expr: max by (job, bundle) (operon_bundle_state{state="Paused"}) == 1
          for: 4h
          labels: {severity: warning}
          annotations:
            summary: "The rules of {{ $labels.bundle }} have written nothing for four hours. operon resume {{ $labels.bundle }} ends the pause."
        - alert: OperonBundleDoesNotRun
          expr: max by (job, bundle) (operon_bundle_run_error) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The settings or the ledger of {{ $labels.bundle }} have an error."
        - alert: OperonReplicasDisagree
          expr: count by (job, bundle) (count by (job, bundle, revision) (operon_bundle_info)) > 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The replicas run different versions of {{ $labels.bundle }}."
        - alert: OperonObjectsKeepFailing
          expr: max by (job, bundle, rule) (operon_failing_objects) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} objects fail in {{ $labels.bundle }}/{{ $labels.rule }}. Their Events say why."
        - alert: OperonObjectsDoNotSettle
          expr: max by (job, bundle, rule) (operon_not_settling_objects) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.bundle }}/{{ $labels.rule }} keeps rewriting {{ $value }} objects. Their NotSettling Events name the step."
        - alert: OperonWatchesDoNotSync
          expr: max by (job) (operon_watches{state="unsynced"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} watches do not sync. The log names any missing RBAC rule."
        - alert: OperonFallsBehind
          expr: max by (job, queue) (operon_queue_depth) > 100
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} objects wait for a pass."
        - alert: OperonAdmissionIsNotInForce
          expr: max by (job, bundle) (operon_admission_in_force) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "The API server does not call the admission of {{ $labels.bundle }}. The log says why."
        - alert: OperonAdmissionFails
          expr: sum by (job, bundle, admission) (rate(operon_admission_errors_total[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "Expressions fail in the admission {{ $labels.bundle }}/{{ $labels.admission }}."
        - alert: OperonAdmissionIsSlow
          expr: histogram_quantile(0.99, sum by (job, bundle, le) (rate(operon_admission_duration_seconds_bucket[5m]))) > 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Admission in {{ $labels.bundle }} takes over a second."
        - alert: OperonDropsRecords
          expr: sum by (job, bundle, sink) (increase(operon_sink_records_total{result="dropped"}[10m])) > 0
          labels: {severity: warning}
          annotations:
            summary: "The sink {{ $labels.bundle }}/{{ $labels.sink }} loses records."
