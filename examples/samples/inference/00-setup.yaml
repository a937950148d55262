apiVersion: v1
kind: Namespace
metadata:
  name: llm
---
# The roles of planners and endpoint pickers. The bundle binds them in each namespace that has a graph.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dynamo-planner
rules:
  - {apiGroups: [nvidia.com], resources: [dynamographdeployments, dynamocomponentdeployments], verbs: [get, list, create, update, patch]}
  - {apiGroups: [nvidia.com], resources: [dynamographdeploymentscalingadapters/scale], verbs: [patch]}
  - {apiGroups: [nvidia.com], resources: [dynamoworkermetadatas], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dynamo-epp
rules:
  - {apiGroups: [nvidia.com], resources: [dynamoworkermetadatas], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [inference.networking.k8s.io], resources: [inferencepools], verbs: [get, list, watch]}
  - apiGroups: [inference.networking.x-k8s.io]
    resources: [inferencepools, inferenceobjectives, inferencemodelrewrites]
    verbs: [get, list, watch]
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
