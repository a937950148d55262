apiVersion: v1
kind: Service
metadata:
  annotations:
    team: search
  labels:
    nvidia.com/dynamo-component: W
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"
    nvidia.com/dynamo-graph-deployment-name: g
    nvidia.com/dynamo-namespace: llm-g
    nvidia.com/dynamo-worker-hash: 294b7a13
    pod: too
  name: g-w-294b7a13
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: g-w-294b7a13
spec:
  ports:
  - name: system
    port: 9090
    protocol: TCP
    targetPort: system
  selector:
    nvidia.com/dynamo-component: W
    nvidia.com/dynamo-component-type: decode
    nvidia.com/dynamo-namespace: llm-g
