apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata:
  annotations:
    nvidia.com/current-worker-hash: 614ad634
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  finalizers:
  - nvidia.com/finalizer
  name: chat
  namespace: llm
spec:
  services:
    Frontend:
      componentType: frontend
      extraPodSpec:
        mainContainer:
          image: registry.example.com/frontend:1
      replicas: 1
    Worker:
      componentType: worker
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
      replicas: 4
      resources:
        limits:
          gpu: "1"
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: Frontend, Worker'
    observedGeneration: 1
    reason: some_resources_are_not_ready
    status: "False"
    type: Ready
  observedGeneration: 1
  services:
    Frontend:
      availableReplicas: 0
      componentKind: Deployment
      componentName: chat-frontend
      componentNames:
      - chat-frontend
      readyReplicas: 0
      replicas: 0
      updatedReplicas: 0
    Worker:
      availableReplicas: 0
      componentKind: Deployment
      componentName: chat-worker-614ad634
      componentNames:
      - chat-worker-614ad634
      readyReplicas: 0
      replicas: 0
      updatedReplicas: 0
  state: pending
