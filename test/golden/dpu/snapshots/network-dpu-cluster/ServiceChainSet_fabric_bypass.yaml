apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: ServiceChainSet
metadata:
  labels:
    team: network
  name: bypass
  namespace: fabric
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
