apiVersion: v1
kind: Service
metadata:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  labels:
    nvidia.com/dynamo-component: Picker
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"
    nvidia.com/dynamo-graph-deployment-name: routed
    nvidia.com/dynamo-namespace: llm-routed
  name: routed-picker
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: routed-picker
spec:
  ports:
  - appProtocol: http2
    name: grpc
    port: 9002
    protocol: TCP
    targetPort: 9002
  selector:
    nvidia.com/dynamo-component: Picker
    nvidia.com/dynamo-component-type: epp
    nvidia.com/dynamo-namespace: llm-routed
