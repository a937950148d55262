apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: rbac
    app.kubernetes.io/managed-by: dynamo-operator
    app.kubernetes.io/name: planner-serviceaccount
  name: planner-serviceaccount-binding
  namespace: llm
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: dynamo-planner
subjects:
- kind: ServiceAccount
  name: planner-serviceaccount
  namespace: llm
