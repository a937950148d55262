apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: ServiceInterfaceSet
metadata:
  name: uplink
  namespace: fabric
spec:
  template:
    metadata:
      labels:
        uplink: p0
    spec:
      interfaceType: physical
      physical:
        interfaceName: p0
