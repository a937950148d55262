# The chat sample's frontend and workers as Dynamo's own operator leaves them, cut down to what a takeover turns on.
apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  name: chat-frontend
  annotations: {nvidia.com/last-applied-hash: 5d41, nvidia.com/last-applied-generation: "1"}
  labels: {nvidia.com/dynamo-graph-deployment-name: chat, nvidia.com/dynamo-component: Frontend}
  finalizers: [nvidia.com/finalizer]
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
spec:
  componentType: frontend
  serviceName: Frontend
  dynamoNamespace: llm-chat
  envFromSecret: no-longer-asked-for
  extraPodSpec: {mainContainer: {name: "", image: "registry.example.com/frontend:1", resources: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat-frontend
  annotations: {nvidia.com/last-applied-hash: 7d79, nvidia.com/last-applied-generation: "1"}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: chat-frontend, controller: true}]
spec:
  selector: {matchLabels: {nvidia.com/selector: chat-frontend}}
  template:
    spec: {containers: [{name: main, env: [{name: AS_IT_WAS, value: "1"}]}]}
---
apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  name: chat-worker-0123abcd
  annotations: {nvidia.com/last-applied-hash: 9ef0, nvidia.com/last-applied-generation: "1"}
  labels: {nvidia.com/dynamo-graph-deployment-name: chat, nvidia.com/dynamo-component: Worker, nvidia.com/dynamo-worker-hash: 0123abcd}
  finalizers: [nvidia.com/finalizer]
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
spec: {componentType: worker, serviceName: Worker, dynamoNamespace: llm-chat, replicas: 4}
---
apiVersion: v1
kind: Service
metadata:
  name: dynamo-model-00000000
  annotations: {nvidia.com/last-applied-hash: 1f0e, nvidia.com/last-applied-generation: "1"}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: chat-frontend, controller: true}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: planner-serviceaccount-binding
subjects: [{kind: ServiceAccount, name: planner-serviceaccount, namespace: llm}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: dynamo-planner}
---
apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeploymentScalingAdapter
metadata:
  name: chat-frontend
  annotations: {nvidia.com/last-applied-hash: c4ca, nvidia.com/last-applied-generation: "1"}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
spec: {replicas: 6, dgdRef: {name: chat, serviceName: Frontend}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
