apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceInterface
metadata:
  annotations:
    dpu.nvidia.com/consumed-by: perimeter-firewall
  labels:
    svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
  name: perimeter-firewall-outside-if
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
        - key: svc.dpu.nvidia.com/dpuservice-firewall-version
          operator: In
          values:
          - placeholder-for-version
        - key: svc.dpu.nvidia.com/owned-by-dpudeployment
          operator: In
          values:
          - fabric_perimeter
      template:
        metadata:
          labels:
            svc.dpu.nvidia.com/interface: outside_if
            svc.dpu.nvidia.com/service: dpudeployment_perimeter_firewall
        spec:
          interfaceType: service
          service:
            interfaceName: outside_if
            network: bridge
            serviceID: dpudeployment_perimeter_firewall
