apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: DaskCluster
metadata:
  finalizers:
  - operon.dev/distributed-compute.dask
  name: demo
  namespace: default
spec:
  autoscaling:
    averageCPUUtilization: 75
    maxReplicas: 8
    minReplicas: 2
  dashboardPort: 8787
  image:
    registry: ghcr.io
    repository: dask/dask
    tag: 2026.7.1
  nannyPort: 3001
  networkPolicy:
    clientLabels:
      dask-client: "true"
    dashboardLabels:
      dask-client: "true"
    enabled: true
  podSecurityContext:
    runAsUser: 65534
  schedulerPort: 8786
  worker:
    replicas: 2
    resources:
      requests:
        cpu: "1"
        memory: 2Gi
  workerPort: 3000
status:
  clusterStatus: Pending
  image: ghcr.io/dask/dask:2026.7.1
  workerReplicas: 2
  workerSelector: app.kubernetes.io/component=worker,app.kubernetes.io/instance=demo,app.kubernetes.io/name=dask
