apiVersion: v1
kind: Service
metadata:
  labels:
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"
  name: big-worker
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: big
spec:
  ports:
  - name: system
    port: 9090
    protocol: TCP
    targetPort: system
  selector:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-component-type: worker
    nvidia.com/dynamo-namespace: llm-big
