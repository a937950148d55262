apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceChain
metadata:
  finalizers:
  - svc.dpu.nvidia.com/dpuservicechain
  name: bypass
  namespace: fabric
spec:
  template:
    metadata:
      labels:
        team: network
    spec:
      nodeSelector:
        matchLabels:
          example.com/rack: "8"
      template:
        spec:
          switches:
          - ports:
            - serviceInterface:
                matchLabels:
                  uplink: p0
            - serviceInterface:
                matchLabels:
                  host: pf0
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ServiceChainSetReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: DPUCluster clusters/east, DPUCluster clusters/west'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: ServiceChainSetReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: ServiceChainSetReady'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: Ready
  observedGeneration: 1
