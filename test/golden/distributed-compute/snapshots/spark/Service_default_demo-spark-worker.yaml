apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: SparkCluster
    name: demo
spec:
  clusterIP: None
  ports:
  - name: tcp-cluster
    port: 7077
    targetPort: cluster
  - name: tcp-master-webport
    port: 8080
    targetPort: http
  - name: tcp-worker-webport
    port: 8081
    targetPort: http
  - name: tcp-driver-block-manager
    port: 4042
    targetPort: 4042
  selector:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: spark
  type: ClusterIP
