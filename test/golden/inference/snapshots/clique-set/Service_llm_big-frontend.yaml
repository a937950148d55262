apiVersion: v1
kind: Service
metadata:
  labels:
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"
  name: big-frontend
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: big
spec:
  ports:
  - name: http
    port: 8000
    protocol: TCP
    targetPort: http
  selector:
    nvidia.com/dynamo-component: Frontend
    nvidia.com/dynamo-component-type: frontend
    nvidia.com/dynamo-namespace: llm-big
