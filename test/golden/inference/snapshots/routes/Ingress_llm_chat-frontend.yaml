apiVersion: networking.k8s.io/v1
kind: Ingress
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
  ingressClassName: nginx
  rules:
  - host: chat.example.com
    http:
      paths:
      - backend:
          service:
            name: chat-frontend
            port:
              number: 8000
        path: /
        pathType: Prefix
  tls:
  - hosts:
    - chat.example.com
    secretName: tls
