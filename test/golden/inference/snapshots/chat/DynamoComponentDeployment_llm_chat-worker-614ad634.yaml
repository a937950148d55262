apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  finalizers:
  - nvidia.com/finalizer
  labels:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
    nvidia.com/dynamo-worker-hash: 614ad634
  name: chat-worker-614ad634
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
  componentType: worker
  dynamoNamespace: llm-chat
  extraPodSpec:
    mainContainer:
      args:
      - --model
      - example/small
      command:
      - python3
      - -m
      - dynamo.vllm
      image: registry.example.com/vllm:1
  labels:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
    nvidia.com/dynamo-worker-hash: 614ad634
  replicas: 4
  resources:
    limits:
      gpu: "1"
  serviceName: Worker
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: chat-worker-614ad634'
    observedGeneration: 1
    reason: DeploymentNotReady
    status: "False"
    type: Available
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: chat-worker-614ad634'
    observedGeneration: 1
    reason: ComponentNotReady
    status: "False"
    type: DynamoComponentReady
  observedGeneration: 1
  service:
    availableReplicas: 0
    componentKind: Deployment
    componentName: chat-worker-614ad634
    componentNames:
    - chat-worker-614ad634
    readyReplicas: 0
    replicas: 0
    updatedReplicas: 0
