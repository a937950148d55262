# The kinds that a DPU cluster serves once DPF's own services are installed there, with no validation.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicechainsets.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: ServiceChainSet, plural: servicechainsets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: serviceinterfacesets.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: ServiceInterfaceSet, plural: serviceinterfacesets}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ippools.nv-ipam.nvidia.com}
spec:
  group: nv-ipam.nvidia.com
  names: {kind: IPPool, plural: ippools}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cidrpools.nv-ipam.nvidia.com}
spec:
  group: nv-ipam.nvidia.com
  names: {kind: CIDRPool, plural: cidrpools}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
