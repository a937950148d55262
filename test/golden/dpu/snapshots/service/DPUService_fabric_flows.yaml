apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUService
metadata:
  finalizers:
  - dpu.nvidia.com/dpuservice
  name: flows
  namespace: fabric
spec:
  helmChart:
    source:
      chart: flow-exporter
      repoURL: https://example.com/charts
      version: 0.4.2
    values:
      imagePullSecrets:
      - name: registry
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUServiceInterfaceReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ApplicationPrereqsReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ApplicationsReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: Application east-flows (sync Unknown, health Unknown), Application
      west-flows (sync Unknown, health Unknown)'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: ApplicationsReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: ApplicationsReady'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: Ready
  observedGeneration: 1
