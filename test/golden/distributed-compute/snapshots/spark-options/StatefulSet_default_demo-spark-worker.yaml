apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
    tier: block
    timeout: none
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
        app.kubernetes.io/version: 4.1.2
        tier: block
        timeout: none
    spec:
      containers:
      - args:
        - /opt/spark/bin/spark-class
        - org.apache.spark.deploy.worker.Worker
        - spark://demo-spark-master:7077
        env:
        - name: SPARK_MASTER_URL
          value: spark://demo-spark-master:7077
        - name: SPARK_WORKER_WEBUI_PORT
          value: "8081"
        - name: SPARK_WORKER_PORT
          value: "7077"
        - name: SPARK_WORKER_DIR
          value: /tmp/spark-work
        - name: SPARK_WORKER_MEMORY
          value: 1536m
        - name: TZ
          value: UTC
        image: docker.io/apache/spark:4.1.2
        livenessProbe:
          tcpSocket:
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
        securityContext:
          runAsUser: 1000
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: 8081
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /opt/spark/conf/spark-defaults.conf
          name: spark-config
          subPath: worker
        - mountPath: /etc/krb
          name: keytab
      imagePullSecrets:
      - name: pull
      initContainers:
      - image: busybox
        name: warm
      nodeSelector:
        pool: big
      securityContext:
        fsGroup: 2000
      serviceAccountName: demo-spark
      tolerations:
      - key: big
        operator: Exists
      volumes:
      - emptyDir: {}
        name: data
      - configMap:
          name: demo-framework-spark
        name: spark-config
      - configMap:
          name: demo-keytab-spark
        name: keytab
  updateStrategy:
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata:
      labels:
        team: research
        tier: global
      name: scratch
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
