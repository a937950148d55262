apiVersion: nv-ipam.nvidia.com/v1alpha1
kind: IPPool
metadata:
  labels:
    dpu.nvidia.com/dpuserviceipam-name: tenants
    dpu.nvidia.com/dpuserviceipam-namespace: dpf-operator-system
    pool: tenants
  name: tenants
  namespace: dpf-operator-system
spec:
  gateway: 10.8.0.1
  perNodeBlockSize: 32
  subnet: 10.8.0.0/20
