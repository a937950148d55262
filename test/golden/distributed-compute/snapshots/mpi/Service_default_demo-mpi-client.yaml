apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: client
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: mpi
    app.kubernetes.io/version: 0.22.1
  name: demo-mpi-client
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MPICluster
    name: demo
spec:
  clusterIP: None
  ipFamilyPolicy: SingleStack
  selector:
    app: launcher
  type: ClusterIP
