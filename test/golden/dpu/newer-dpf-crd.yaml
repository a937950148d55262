# A kind that came with DPF 25.4.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dpuservicenads.svc.dpu.nvidia.com}
spec:
  group: svc.dpu.nvidia.com
  names: {kind: DPUServiceNAD, plural: dpuservicenads}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
