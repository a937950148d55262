apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    distributed-compute.dominodatalab.com/description: Pods with the dashboard labels
      may reach the dashboard.
  labels:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
  name: demo-ray-dashboard
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: RayCluster
    name: demo
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          ray-client: "true"
    ports:
    - port: 8265
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: head
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: ray
  policyTypes:
  - Ingress
