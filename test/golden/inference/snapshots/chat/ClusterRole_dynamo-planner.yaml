apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dynamo-planner
rules:
- apiGroups:
  - nvidia.com
  resources:
  - dynamographdeployments
  - dynamographdeploymentscalingadapters/scale
  verbs:
  - get
  - patch
