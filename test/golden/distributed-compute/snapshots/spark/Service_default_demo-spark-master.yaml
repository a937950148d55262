apiVersion: v1
kind: Service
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
  ports:
  - name: tcp-cluster
    port: 7077
    targetPort: cluster
  - name: tcp
    port: 8080
    targetPort: http
  selector:
    app.kubernetes.io/component: master
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: spark
  type: ClusterIP
