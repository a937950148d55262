apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceChain
metadata:
  annotations:
    dpuservicechain.nvidia.com/version: placeholder-for-version
  labels:
    svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
  name: perimeter
  namespace: fabric
  ownerReferences:
  - apiVersion: svc.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPUDeployment
    name: perimeter
spec:
  template:
    spec:
      nodeSelector:
        matchExpressions:
        - key: svc.dpu.nvidia.com/dpuservicechain-version
          operator: In
          values:
          - placeholder-for-version
        - key: svc.dpu.nvidia.com/owned-by-dpudeployment
          operator: In
          values:
          - fabric_perimeter
      template:
        spec:
          switches:
          - ports:
            - serviceInterface:
                matchLabels:
                  uplink: p0
            - serviceInterface:
                matchLabels:
                  svc.dpu.nvidia.com/interface: outside_if
                  svc.dpu.nvidia.com/service: dpudeployment_perimeter_firewall
          - ports:
            - serviceInterface:
                ipam:
                  defaultGateway: true
                  matchLabels:
                    pool: tenants
                matchLabels:
                  svc.dpu.nvidia.com/interface: inside_if
                  svc.dpu.nvidia.com/service: dpudeployment_perimeter_firewall
            - serviceInterface:
                matchLabels:
                  host: pf0
