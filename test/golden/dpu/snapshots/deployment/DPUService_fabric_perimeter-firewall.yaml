apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUService
metadata:
  annotations:
    dpuservice.nvidia.com/version: placeholder-for-version
  finalizers:
  - dpu.nvidia.com/dpuservice
  labels:
    svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
  name: perimeter-firewall
  namespace: fabric
  ownerReferences:
  - apiVersion: svc.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPUDeployment
    name: perimeter
spec:
  helmChart:
    source:
      chart: firewall
      repoURL: oci://example.com/charts
      version: 2.1.0
    values:
      log:
        format: json
        level: debug
  interfaces:
  - perimeter-firewall-outside-if
  - perimeter-firewall-inside-if
  serviceDaemonSet:
    labels:
      team: security
    nodeSelector:
      nodeSelectorTerms:
      - matchExpressions:
        - key: svc.dpu.nvidia.com/dpuservice-firewall-version
          operator: In
          values:
          - placeholder-for-version
        - key: svc.dpu.nvidia.com/owned-by-dpudeployment
          operator: In
          values:
          - fabric_perimeter
  serviceID: dpudeployment_perimeter_firewall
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
    message: 'Not ready: Application east-perimeter-firewall (sync Unknown, health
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
