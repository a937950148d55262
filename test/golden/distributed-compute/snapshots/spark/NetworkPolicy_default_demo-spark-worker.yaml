apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    distributed-compute.dominodatalab.com/description: The nodes of this cluster and
      its clients may reach the workers.
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SparkCluster
    name: demo
spec:
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/instance: demo
          app.kubernetes.io/name: spark
    - podSelector:
        matchLabels:
          app: notebook
  podSelector:
    matchLabels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/instance: demo
      app.kubernetes.io/managed-by: distributed-compute-operator
      app.kubernetes.io/name: spark
      app.kubernetes.io/version: 4.1.2
  policyTypes:
  - Ingress
