apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 3.0.2-debian-10-r0
  name: demo-spark-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SparkCluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: spark
  serviceName: demo-spark-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: spark
        app.kubernetes.io/version: 3.0.2-debian-10-r0
    spec:
      containers:
      - env:
        - name: SPARK_MASTER_URL
          value: spark://demo-spark-master:7077
        - name: SPARK_WORKER_WEBUI_PORT
          value: "8081"
        - name: SPARK_WORKER_PORT
          value: "7077"
        - name: SPARK_MODE
          value: worker
        - name: SPARK_WORKER_MEMORY
          value: 1500M
        image: docker.io/bitnami/spark:3.0.2-debian-10-r0
        livenessProbe:
          httpGet:
            path: /
            port: 8081
        name: demo-spark-worker
        ports:
        - containerPort: 8081
          name: http
        readinessProbe:
          httpGet:
            path: /
            port: 8081
        resources:
          requests:
            cpu: "1"
            memory: 2Gi
        volumeMounts:
        - mountPath: /opt/bitnami/spark/conf/spark-defaults.conf
          name: spark-config
          subPath: worker
      securityContext:
        fsGroup: 1001
        runAsUser: 1001
      serviceAccountName: demo-spark
      volumes:
      - configMap:
          name: demo-framework-spark
        name: spark-config
  updateStrategy:
    type: RollingUpdate
