apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  finalizers:
  - nvidia.com/finalizer
  labels:
    nvidia.com/dynamo-component: Frontend
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
  name: chat-frontend
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: chat
spec:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  componentType: frontend
  dynamoNamespace: llm-chat
  extraPodSpec:
    mainContainer:
      image: registry.example.com/frontend:1
  ingress:
    host: chat
  labels:
    nvidia.com/dynamo-component: Frontend
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
  replicas: 1
  serviceName: Frontend
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: chat-frontend'
    observedGeneration: 1
    reason: DeploymentNotReady
    status: "False"
    type: Available
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: chat-frontend'
    observedGeneration: 1
    reason: ComponentNotReady
    status: "False"
    type: DynamoComponentReady
  observedGeneration: 1
  service:
    availableReplicas: 0
    componentKind: Deployment
    componentName: chat-frontend
    componentNames:
    - chat-frontend
    readyReplicas: 0
    replicas: 0
    updatedReplicas: 0
