apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  labels:
    dpu.nvidia.com/component: dpuservice-manager
  name: doca-platform-project-host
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
  - name: in-cluster
    namespace: '*'
  orphanedResources: {}
  sourceRepos:
  - '*'
