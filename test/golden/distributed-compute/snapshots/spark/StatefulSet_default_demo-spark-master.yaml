apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: master
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 3.0.2-debian-10-r0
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
        app.kubernetes.io/version: 3.0.2-debian-10-r0
    spec:
      containers:
      - env:
        - name: SPARK_MASTER_PORT
          value: "7077"
        - name: SPARK_MASTER_WEBUI_PORT
          value: "8080"
        - name: SPARK_MODE
          value: master
        image: docker.io/bitnami/spark:3.0.2-debian-10-r0
        livenessProbe:
          httpGet:
            path: /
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
        volumeMounts: []
      securityContext:
        fsGroup: 1001
        runAsUser: 1001
      serviceAccountName: demo-spark
      volumes: []
  updateStrategy:
    type: RollingUpdate
