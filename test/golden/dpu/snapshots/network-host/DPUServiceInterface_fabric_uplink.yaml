apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceInterface
metadata:
  finalizers:
  - svc.dpu.nvidia.com/dpuserviceinterface
  name: uplink
  namespace: fabric
spec:
  template:
    spec:
      template:
        metadata:
          labels:
            uplink: p0
        spec:
          interfaceType: physical
          physical:
            interfaceName: p0
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ServiceInterfaceSetReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: DPUCluster clusters/east, DPUCluster clusters/west'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: ServiceInterfaceSetReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: ServiceInterfaceSetReady'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: Ready
  observedGeneration: 1
