apiVersion: v1
data:
  config: eyJ0bHNDbGllbnRDb25maWciOnt9fQ==
  name: d2VzdA==
  server: aHR0cHM6Ly93ZXN0LmV4YW1wbGUuY29tOjY0NDM=
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: cluster
    dpu.nvidia.com/cluster: clusters-west
    dpu.nvidia.com/component: dpuservice-manager
  name: clusters-west
  namespace: dpf-system
  ownerReferences:
  - apiVersion: operator.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPFOperatorConfig
    name: dpf
type: Opaque
