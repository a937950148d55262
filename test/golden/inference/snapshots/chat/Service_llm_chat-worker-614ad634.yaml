apiVersion: v1
kind: Service
metadata:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  labels:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
    nvidia.com/dynamo-worker-hash: 614ad634
  name: chat-worker-614ad634
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: chat-worker-614ad634
spec:
  ports:
  - name: system
    port: 9090
    protocol: TCP
    targetPort: system
  selector:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-component-type: worker
    nvidia.com/dynamo-namespace: llm-chat
