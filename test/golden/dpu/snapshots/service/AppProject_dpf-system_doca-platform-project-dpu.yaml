apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  labels:
    dpu.nvidia.com/component: dpuservice-manager
  name: doca-platform-project-dpu
  namespace: dpf-system
  ownerReferences:
  - apiVersion: operator.dpu.nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DPFOperatorConfig
    name: dpf
spec:
  clusterResourceWhitelist:
  - group: '*'
    kind: '*'
  description: Installing DPU Services
  destinations:
  - name: east
    namespace: '*'
  - name: west
    namespace: '*'
  orphanedResources: {}
  sourceRepos:
  - '*'
