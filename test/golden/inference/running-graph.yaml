# The children of the chat sample as the Dynamo operator runs them, cut down to what a takeover turns on.
# Its workers are named by the second of the graph's two hashes.
apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  name: chat-frontend
  labels: {nvidia.com/dynamo-graph-deployment-name: chat, nvidia.com/dynamo-component: Frontend}
  annotations: {nvidia.com/last-applied-hash: 5d41}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
spec: {componentType: frontend, serviceName: Frontend, dynamoNamespace: llm-chat}
---
apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  name: chat-worker-2222bbbb
  labels: {nvidia.com/dynamo-graph-deployment-name: chat, nvidia.com/dynamo-component: Worker, nvidia.com/dynamo-worker-hash: 2222bbbb}
  annotations: {nvidia.com/last-applied-hash: 9ef0}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
spec: {componentType: worker, serviceName: Worker, dynamoNamespace: llm-chat, replicas: 4}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat-frontend
  annotations: {nvidia.com/last-applied-hash: 7d79}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: chat-frontend, controller: true}]
spec:
  selector: {matchLabels: {nvidia.com/selector: chat-frontend}}
  template:
    metadata: {labels: {nvidia.com/selector: chat-frontend}}
    spec: {containers: [{name: main, image: as-it-was}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat-worker-2222bbbb
  annotations: {nvidia.com/last-applied-hash: 7d79}
  ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: chat-worker-2222bbbb, controller: true}]
spec:
  replicas: 4
  selector: {matchLabels: {nvidia.com/selector: chat-worker-2222bbbb}}
  template:
    metadata: {labels: {nvidia.com/selector: chat-worker-2222bbbb, nvidia.com/dynamo-component-type: worker}}
    spec: {containers: [{name: main, image: as-it-was}]}
