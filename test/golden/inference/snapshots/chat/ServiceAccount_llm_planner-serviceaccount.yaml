apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: rbac
    app.kubernetes.io/managed-by: dynamo-operator
    app.kubernetes.io/name: planner-serviceaccount
  name: planner-serviceaccount
  namespace: llm
