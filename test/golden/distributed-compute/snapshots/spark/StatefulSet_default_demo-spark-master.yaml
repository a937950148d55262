apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: master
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
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: master
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: spark
  serviceName: demo-spark-master
  template:
    metadata:
      labels:
        app.kubernetes.io/component: master
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: spark
        app.kubernetes.io/version: 4.1.2
    spec:
      containers:
      - args:
        - /opt/spark/bin/spark-class
        - org.apache.spark.deploy.master.Master
        env:
        - name: SPARK_MASTER_PORT
          value: "7077"
        - name: SPARK_MASTER_WEBUI_PORT
          value: "8080"
        image: docker.io/apache/spark:4.1.2
        livenessProbe:
          tcpSocket:
            port: 8080
        name: demo-spark-master
        ports:
        - containerPort: 8080
          name: http
        - containerPort: 7077
          name: cluster
        readinessProbe:
          httpGet:
            path: /
            port: 8080
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: 8080
        volumeMounts: []
      securityContext:
        fsGroup: 185
        runAsUser: 185
      serviceAccountName: demo-spark
      volumes: []
  updateStrategy:
    type: RollingUpdate
