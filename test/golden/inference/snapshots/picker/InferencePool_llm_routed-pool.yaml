apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata:
  labels:
    nvidia.com/dynamo-component: Picker
    nvidia.com/dynamo-component-type: epp
    nvidia.com/dynamo-graph-deployment-name: routed
  name: routed-pool
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: routed
spec:
  endpointPickerRef:
    kind: Service
    name: routed-picker
    port:
      number: 9002
  selector:
    matchLabels:
      nvidia.com/dynamo-component-type: worker
      nvidia.com/dynamo-namespace: llm-routed
  targetPorts:
  - number: 8000
