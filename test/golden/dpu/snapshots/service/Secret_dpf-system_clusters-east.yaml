apiVersion: v1
data:
  config: eyJ0bHNDbGllbnRDb25maWciOnt9fQ==
  name: ZWFzdA==
  server: aHR0cHM6Ly9lYXN0LmV4YW1wbGUuY29tOjY0NDM=
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: cluster
    dpu.nvidia.com/cluster: clusters-east
    dpu.nvidia.com/component: dpuservice-manager
  name: clusters-east
  namespace: dpf-system
  ownerReferences:
  - apiVersion: operator.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPFOperatorConfig
    name: dpf
type: Opaque
