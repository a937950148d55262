# Clusters that admission takes, and whose children a real API server refuses unless the bundle mends them.
apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: RayCluster
metadata: {name: edge}
spec:
  image: {repository: rayproject/ray, tag: "2.54.0@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
  globalLabels: {app.kubernetes.io/name: forecast, app.kubernetes.io/instance: forecast-prod, app.kubernetes.io/managed-by: Helm}
  imagePullSecrets: [{name: pull}, {name: pull}]
  head:
    volumes: [{name: dshm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
  worker:
    resources: {requests: {cpu: "1", memory: 1Gi}}
    volumes: [{name: shm, emptyDir: {medium: Memory, sizeLimit: 4Gi}}]
    volumeMounts: [{name: shm, mountPath: /dev/shm}]
---
apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: SparkCluster
metadata: {name: edge}
spec:
  image: {repository: apache/spark, tag: _dev-}
  workerMemoryLimit: 4g
  envoyFilterLabels: {app.kubernetes.io/component: batch}
  driver: {selector: {app: driver}, blockManagerPort: 8081}
  worker:
    resources: {requests: {cpu: "1", memory: 1Gi}}
---
apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: DaskCluster
metadata: {name: edge}
spec:
  worker:
    labels: {app.kubernetes.io/component: batch}
    resources: {requests: {cpu: "1", memory: 1Gi}}
