apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: SparkCluster
metadata:
  name: demo
  namespace: default
spec:
  image: {repository: apache/spark, tag: 4.1.2} # the version of your driver
  workerMemoryLimit: 1.5Gi
  driver:
    selector: {app: notebook} # your own pod
  networkPolicy:
    clientLabels: {app: notebook}
  worker:
    replicas: 2
    resources:
      requests: {cpu: "1", memory: 2Gi}
    defaultConfiguration:
      spark.worker.cleanup.enabled: "true"
