# An uplink, a switch that joins it to the host, and addresses for services. They are served with network: true.
apiVersion: v1
kind: Namespace
metadata:
  name: dpf-operator-system
---
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceInterface
metadata:
  name: uplink
  namespace: fabric
spec:
  template:
    spec:
      template:
        metadata:
          labels: {uplink: p0}
        spec:
          interfaceType: physical
          physical: {interfaceName: p0}
---
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceChain
metadata:
  name: bypass
  namespace: fabric
spec:
  template:
    metadata:
      labels: {team: network}
    spec:
      nodeSelector:
        matchLabels: {example.com/rack: "8"}
      template:
        spec:
          switches:
            - ports:
                - serviceInterface:
                    matchLabels: {uplink: p0}
                - serviceInterface:
                    matchLabels: {host: pf0}
---
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceIPAM
metadata:
  name: tenants
  namespace: dpf-operator-system
spec:
  metadata:
    labels: {pool: tenants}
  ipv4Subnet:
    subnet: 10.8.0.0/20
    gateway: 10.8.0.1
    perNodeIPCount: 32
