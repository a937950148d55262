apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: RayCluster
metadata:
  finalizers:
  - operon.dev/distributed-compute.ray
  name: demo
  namespace: default
spec:
  clientServerPort: 10001
  dashboardPort: 8265
  enableDashboard: true
  gcsServerPort: 2386
  head:
    resources:
      requests:
        cpu: "1"
        memory: 2Gi
  image:
    repository: rayproject/ray
    tag: 2.54.0
  networkPolicy:
    clientLabels:
      ray-client: "true"
    dashboardLabels:
      ray-client: "true"
    enabled: true
  nodeManagerPort: 2385
  objectManagerPort: 2384
  port: 6379
  redisShardPorts:
  - 6380
  - 6381
  worker:
    replicas: 2
    resources:
      requests:
        cpu: "1"
        memory: 2Gi
status:
  clusterStatus: Pending
  image: docker.io/rayproject/ray:2.54.0
  workerReplicas: 2
  workerSelector: app.kubernetes.io/component=worker,app.kubernetes.io/instance=demo,app.kubernetes.io/name=ray
