apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  labels:
    dpu.nvidia.com/cluster: east
    dpu.nvidia.com/component: dpuservice-manager
    dpu.nvidia.com/dpuservice-name: flows
    dpu.nvidia.com/dpuservice-namespace: fabric
  name: east-flows
  namespace: dpf-system
spec:
  destination:
    name: east
    namespace: fabric
  project: doca-platform-project-dpu
  source:
    chart: flow-exporter
    helm:
      valuesObject:
        imagePullSecrets:
        - name: registry
        serviceDaemonSet: {}
    repoURL: https://example.com/charts
    targetRevision: 0.4.2
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
