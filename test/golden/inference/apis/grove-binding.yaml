# A stand-in without a schema, for the kind that Grove has from v0.1.0-alpha.9 on.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustertopologybindings.grove.io
spec:
  group: grove.io
  scope: Cluster
  names: {kind: ClusterTopologyBinding, plural: clustertopologybindings}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
