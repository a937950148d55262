apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
  name: demo-dask-scheduler
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DaskCluster
    name: demo
spec:
  clusterIP: None
  ports:
  - name: tcp-serve
    port: 8786
    targetPort: serve
  - name: tcp-dashboard
    port: 8787
    targetPort: dashboard
  selector:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: dask
  type: ClusterIP
