# What an installation with restrictedNamespace: llm provides in place of the ClusterRoles.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: planner-serviceaccount
  namespace: llm
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dynamo-planner
  namespace: llm
rules:
  - {apiGroups: [nvidia.com], resources: [dynamographdeployments, dynamocomponentdeployments], verbs: [get, list, create, update, patch]}
  - {apiGroups: [nvidia.com], resources: [dynamographdeploymentscalingadapters/scale], verbs: [patch]}
  - {apiGroups: [nvidia.com], resources: [dynamoworkermetadatas], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: planner-serviceaccount-binding
  namespace: llm
subjects: [{kind: ServiceAccount, name: planner-serviceaccount, namespace: llm}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dynamo-planner}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: epp-serviceaccount
  namespace: llm
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dynamo-epp
  namespace: llm
rules:
  - {apiGroups: [nvidia.com], resources: [dynamoworkermetadatas], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [inference.networking.k8s.io], resources: [inferencepools], verbs: [get, list, watch]}
  - apiGroups: [inference.networking.x-k8s.io]
    resources: [inferencepools, inferenceobjectives, inferencemodelrewrites]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: epp-serviceaccount-binding
  namespace: llm
subjects: [{kind: ServiceAccount, name: epp-serviceaccount, namespace: llm}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dynamo-epp}
