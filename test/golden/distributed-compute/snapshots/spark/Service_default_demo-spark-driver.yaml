apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: spark
    app.kubernetes.io/version: 4.1.2
  name: demo-spark-driver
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
  - name: tcp-ui
    port: 4040
    targetPort: 4040
  - name: tcp-driver
    port: 4041
    targetPort: 4041
  - name: tcp-block-manager
    port: 4042
    targetPort: 4042
  selector:
    app: notebook
  type: ClusterIP
