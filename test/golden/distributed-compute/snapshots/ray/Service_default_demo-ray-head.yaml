apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
  name: demo-ray-head
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: RayCluster
    name: demo
spec:
  clusterIP: None
  ports:
  - name: tcp-gcs-server
    port: 2386
    targetPort: 2386
  - name: tcp-redis-primary
    port: 6379
    targetPort: 6379
  - name: tcp-redis-shard-0
    port: 6380
    targetPort: 6380
  - name: tcp-redis-shard-1
    port: 6381
    targetPort: 6381
  - name: tcp-object-manager
    port: 2384
    targetPort: 2384
  - name: tcp-node-manager
    port: 2385
    targetPort: 2385
  selector:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: ray
  type: ClusterIP
