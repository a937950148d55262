apiVersion: security.istio.io/v1beta1
kind: PeerAuthentication
metadata:
  labels:
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: mpi
    app.kubernetes.io/version: 0.22.1
    team: research
    tier: global
  name: demo-mpi
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MPICluster
    name: demo
spec:
  mtls:
    mode: STRICT
  selector:
    matchLabels:
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: mpi
