apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    distributed-compute.dominodatalab.com/description: The nodes of this cluster may
      reach one another.
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
  name: demo-ray-cluster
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
    - podSelector:
        matchLabels:
          app.kubernetes.io/instance: demo
          app.kubernetes.io/name: ray
  podSelector:
    matchLabels:
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: ray
  policyTypes:
  - Ingress
