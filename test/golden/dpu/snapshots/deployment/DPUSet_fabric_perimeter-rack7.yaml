apiVersion: provisioning.dpu.nvidia.com/v1alpha1
kind: DPUSet
metadata:
  labels:
    svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
  name: perimeter-rack7
  namespace: fabric
  ownerReferences:
  - apiVersion: svc.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPUDeployment
    name: perimeter
spec:
  dpuTemplate:
    spec:
      bfb:
        name: doca-2.9
      cluster:
        nodeLabels:
          svc.dpu.nvidia.com/dpuservice-firewall-version: placeholder-for-version
          svc.dpu.nvidia.com/dpuservicechain-version: placeholder-for-version
          svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter
      dpuFlavor: small
  nodeSelector:
    matchLabels:
      example.com/rack: "7"
  strategy:
    type: RollingUpdate
