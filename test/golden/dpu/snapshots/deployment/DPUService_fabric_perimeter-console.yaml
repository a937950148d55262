apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUService
metadata:
  annotations:
    dpuservice.nvidia.com/version: placeholder-for-version
  finalizers:
  - dpu.nvidia.com/dpuservice
  labels:
    svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
  name: perimeter-console
  namespace: fabric
  ownerReferences:
  - apiVersion: svc.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPUDeployment
    name: perimeter
spec:
  deployInCluster: true
  helmChart:
    source:
      chart: console
      repoURL: https://example.com/charts
      version: 1.0.0
  serviceID: dpudeployment_perimeter_console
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
    message: 'Not ready: Application in-cluster-perimeter-console (sync Unknown, health
      Unknown)'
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
