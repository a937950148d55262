apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: SparkCluster
metadata:
  finalizers:
  - operon.dev/distributed-compute.spark
  name: demo
  namespace: default
spec:
  clusterPort: 7077
  driver:
    blockManagerPort: 4042
    port: 4041
    selector:
      app: notebook
    uiPort: 4040
  image:
    repository: apache/spark
    tag: 4.1.2
  masterWebPort: 8080
  networkPolicy:
    clientLabels:
      app: notebook
    dashboardLabels:
      spark-client: "true"
    enabled: true
  worker:
    defaultConfiguration:
      spark.worker.cleanup.enabled: "true"
    replicas: 2
    resources:
      requests:
        cpu: "1"
        memory: 2Gi
  workerMemoryLimit: 1.5Gi
  workerWebPort: 8081
status:
  clusterStatus: Pending
  image: docker.io/apache/spark:4.1.2
  workerReplicas: 2
  workerSelector: app.kubernetes.io/component=worker,app.kubernetes.io/instance=demo,app.kubernetes.io/name=spark
