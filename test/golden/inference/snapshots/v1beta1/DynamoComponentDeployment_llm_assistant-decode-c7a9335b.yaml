apiVersion: nvidia.com/v1alpha1
kind: DynamoComponentDeployment
metadata:
  annotations:
    nvidia.com/dcd-spec: '{"spec":{"name":"Decode","podTemplate":{"spec":{"containers":[{"name":"main","volumeMounts":[{"mountPath":"/etc/tuning.yaml","name":"tuning","readOnly":true,"subPath":"tuning.yaml"}]}]}}},"version":1}'
  finalizers:
  - nvidia.com/finalizer
  labels:
    nvidia.com/dynamo-component: Decode
    nvidia.com/dynamo-graph-deployment-name: assistant
    nvidia.com/dynamo-namespace: llm-assistant
    nvidia.com/dynamo-worker-hash: c7a9335b
  name: assistant-decode-c7a9335b
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: assistant
spec:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  backendFramework: vllm
  componentType: worker
  dynamoNamespace: llm-assistant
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
    volumes:
    - configMap:
        name: tuning
      name: tuning
  labels:
    nvidia.com/dynamo-component: Decode
    nvidia.com/dynamo-graph-deployment-name: assistant
    nvidia.com/dynamo-namespace: llm-assistant
    nvidia.com/dynamo-worker-hash: c7a9335b
  replicas: 2
  resources:
    limits:
      gpu: "1"
  serviceName: Decode
  subComponentType: decode
  volumeMounts:
  - name: kernels
    useAsCompilationCache: true
  - mountPoint: /etc/tuning.yaml
    name: tuning
    useAsCompilationCache: false
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: assistant-decode-c7a9335b'
    observedGeneration: 1
    reason: DeploymentNotReady
    status: "False"
    type: Available
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: assistant-decode-c7a9335b'
    observedGeneration: 1
    reason: ComponentNotReady
    status: "False"
    type: DynamoComponentReady
  observedGeneration: 1
  service:
    availableReplicas: 0
    componentKind: Deployment
    componentName: assistant-decode-c7a9335b
    componentNames:
    - assistant-decode-c7a9335b
    readyReplicas: 0
    replicas: 0
    updatedReplicas: 0
