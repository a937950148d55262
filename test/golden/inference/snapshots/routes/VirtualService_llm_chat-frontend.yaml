apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  name: chat-frontend
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: chat-frontend
spec:
  gateways:
  - mesh/public
  hosts:
  - chat.example.com
  http:
  - match:
    - uri:
        prefix: /
    route:
    - destination:
        host: chat-frontend
        port:
          number: 8000
