apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    distributed-compute.dominodatalab.com/description: Workers and clients may reach
      the master, and pods with the dashboard labels its web page.
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-master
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
          app.kubernetes.io/component: worker
          app.kubernetes.io/instance: demo
          app.kubernetes.io/managed-by: distributed-compute-operator
          app.kubernetes.io/name: spark
          app.kubernetes.io/version: 4.1.2
    - podSelector:
        matchLabels:
          app: notebook
    ports:
    - port: 7077
      protocol: TCP
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          spark-client: "true"
    ports:
    - port: 8080
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: master
      app.kubernetes.io/instance: demo
      app.kubernetes.io/managed-by: distributed-compute-operator
      app.kubernetes.io/name: spark
      app.kubernetes.io/version: 4.1.2
  policyTypes:
  - Ingress
