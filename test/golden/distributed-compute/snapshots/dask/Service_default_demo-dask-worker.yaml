apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
  name: demo-dask-worker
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
  - name: tcp-worker
    port: 3000
    targetPort: worker
  - name: tcp-nanny
    port: 3001
    targetPort: nanny
  - name: tcp-dashboard
    port: 8787
    targetPort: dashboard
  selector:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: dask
  type: ClusterIP
