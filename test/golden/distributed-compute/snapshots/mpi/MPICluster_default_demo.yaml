apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: MPICluster
metadata:
  finalizers:
  - operon.dev/distributed-compute.mpi
  name: demo
  namespace: default
spec:
  image:
    pullPolicy: IfNotPresent
    repository: horovod/horovod
    tag: 0.22.1
  networkPolicy:
    clientLabels:
      app: launcher
    enabled: true
  worker:
    replicas: 2
    sharedSSHSecret: demo-ssh
status:
  clusterStatus: Pending
  image: docker.io/horovod/horovod:0.22.1
