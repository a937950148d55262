apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: rbac
    app.kubernetes.io/managed-by: dynamo-operator
    app.kubernetes.io/name: chat-k8s-service-discovery
  name: chat-k8s-service-discovery-binding
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: chat
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: chat-k8s-service-discovery-role
subjects:
- kind: ServiceAccount
  name: chat-k8s-service-discovery
  namespace: llm
