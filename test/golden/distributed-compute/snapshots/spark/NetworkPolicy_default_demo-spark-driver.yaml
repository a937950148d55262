apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    distributed-compute.dominodatalab.com/description: Workers may reach the driver,
      and the master its web page.
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-driver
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
          app.kubernetes.io/component: master
          app.kubernetes.io/instance: demo
          app.kubernetes.io/name: spark
    ports:
    - port: 4040
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: worker
          app.kubernetes.io/instance: demo
          app.kubernetes.io/name: spark
  podSelector:
    matchLabels:
      app: notebook
  policyTypes:
  - Ingress
