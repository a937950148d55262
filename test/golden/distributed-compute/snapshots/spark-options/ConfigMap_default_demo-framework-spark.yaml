apiVersion: v1
data:
  master: |
    spark.B 1
    spark.b 2
  worker: |
    spark.worker.cleanup.enabled true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
    team: research
    tier: global
  name: demo-framework-spark
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SparkCluster
    name: demo
