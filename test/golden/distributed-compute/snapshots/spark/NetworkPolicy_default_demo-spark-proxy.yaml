apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/component: proxy
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-proxy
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
    ports:
    - port: 8899
      protocol: TCP
  podSelector:
    matchLabels:
      app: notebook
  policyTypes:
  - Ingress
