apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceIPAM
metadata:
  finalizers:
  - svc.dpu.nvidia.com/dpuserviceipam
  name: tenants
  namespace: dpf-operator-system
spec:
  ipv4Subnet:
    gateway: 10.8.0.1
    perNodeIPCount: 32
    subnet: 10.8.0.0/20
  metadata:
    labels:
      pool: tenants
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUIPAMObjectReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: DPUCluster clusters/east, DPUCluster clusters/west'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: DPUIPAMObjectReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: DPUIPAMObjectReady'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: Ready
  observedGeneration: 1
