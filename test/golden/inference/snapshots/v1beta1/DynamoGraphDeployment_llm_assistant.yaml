apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata:
  annotations:
    nvidia.com/current-worker-hash: c7a9335b
    nvidia.com/dgd-spec: '{"spec":{"components":[{"name":"Frontend"},{"name":"Decode","podTemplate":{"spec":{"containers":[{"name":"main","volumeMounts":[{"mountPath":"/etc/tuning.yaml","name":"tuning","readOnly":true,"subPath":"tuning.yaml"}]}]}}}]},"version":1}'
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  finalizers:
  - nvidia.com/finalizer
  name: assistant
  namespace: llm
spec:
  services:
    Decode:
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
        volumes:
        - configMap:
            name: tuning
          name: tuning
      replicas: 2
      resources:
        limits:
          gpu: "1"
      subComponentType: decode
      volumeMounts:
      - name: kernels
        useAsCompilationCache: true
      - mountPoint: /etc/tuning.yaml
        name: tuning
        useAsCompilationCache: false
    Frontend:
      componentType: frontend
      extraPodSpec:
        mainContainer:
          image: registry.example.com/frontend:1
      replicas: 1
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: Decode, Frontend'
    observedGeneration: 1
    reason: some_resources_are_not_ready
    status: "False"
    type: Ready
  observedGeneration: 1
  services:
    Decode:
      availableReplicas: 0
      componentKind: Deployment
      componentName: assistant-decode-c7a9335b
      componentNames:
      - assistant-decode-c7a9335b
      readyReplicas: 0
      replicas: 0
      updatedReplicas: 0
    Frontend:
      availableReplicas: 0
      componentKind: Deployment
      componentName: assistant-frontend
      componentNames:
      - assistant-frontend
      readyReplicas: 0
      replicas: 0
      updatedReplicas: 0
  state: pending
