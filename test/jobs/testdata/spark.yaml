apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: SparkCluster
metadata: {name: demo}
spec:
  networkPolicy:
    dashboardLabels: {app: notebook, spark-client: null}
  worker:
    replicas: 1
    defaultConfiguration:
      spark.test.a b: "=1\nspark.authenticate true"
      spark.test.folder: C:\
      spark.test.last: é
---
# The driver takes the workers' settings for its own, so that the job can print them as Spark reads them.
apiVersion: v1
kind: Pod
metadata: {name: client, labels: {app: notebook}}
spec:
  volumes: [{name: settings, configMap: {name: demo-framework-spark}}]
  containers:
    - name: client
      image: docker.io/apache/spark:4.1.2
      command: [sleep, infinity]
      volumeMounts: [{name: settings, mountPath: /opt/spark/conf/spark-defaults.conf, subPath: worker}]
