# `kubectl delete --cascade=orphan` adds the finalizer `orphan`. The garbage collector then takes the owner references
# off the children, and that finalizer off the cluster.
rules: ../../../rules/bundles/distributed-compute
params: {mpiInitImage: "example.com/init:1", mpiSyncImage: "example.com/sync:1"}

x-samples: &samples ../../../examples/samples/distributed-compute
x-clusters: &clusters [RayCluster/demo, SparkCluster/demo, DaskCluster/demo, MPICluster/demo]
x-claim: &claim {apiVersion: v1, kind: PersistentVolumeClaim}

given:
  - {<<: *claim, metadata: {name: ray, labels: {app.kubernetes.io/name: ray, app.kubernetes.io/instance: demo}}}
  - {<<: *claim, metadata: {name: spark, labels: {app.kubernetes.io/name: spark, app.kubernetes.io/instance: demo}}}
  - {<<: *claim, metadata: {name: dask, labels: {app.kubernetes.io/name: dask, app.kubernetes.io/instance: demo}}}
  - {<<: *claim, metadata: {name: mpi, labels: {app.kubernetes.io/name: mpi, app.kubernetes.io/instance: demo}}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: demo-mpi-worker-0
      labels:
        app.kubernetes.io/name: mpi
        app.kubernetes.io/instance: demo
        app.kubernetes.io/version: 0.22.1
        app.kubernetes.io/managed-by: distributed-compute-operator
    spec: {containers: [{name: mpi, image: mpi}]}

stories:
  - name: a cluster that orphans its children keeps its claims and its workers
    steps:
      - apply: *samples
      - delete: *clusters
        cascade: orphan
        expect:
          PersistentVolumeClaim: {$count: 4}
          StatefulSet: {$count: 7}

  - name: a cluster that was orphaned while operon was down keeps its claims, and goes
    steps:
      - apply: *samples
      - stop: true
      - delete: *clusters
        cascade: orphan
      - restart: true
        expect:
          PersistentVolumeClaim: {$count: 4}
          StatefulSet: {$count: 7}
          RayCluster: null
          SparkCluster: null
          DaskCluster: null
          MPICluster: null

  - name: the claims stay although the orphaned StatefulSets have been deleted since
    steps:
      - apply: *samples
      - stop: true
      - delete: *clusters
        cascade: orphan
      - delete: StatefulSet/*
      - restart: true
        expect: {PersistentVolumeClaim: {$count: 4}}

  - name: the claims go in a foreground deletion, although the children went first
    steps:
      - apply: *samples
      - stop: true
      - delete: *clusters
        cascade: foreground
      - restart: true
        expect: {PersistentVolumeClaim: null}

  - name: a new cluster of the same name takes the orphans up
    steps:
      - apply: *samples
      - delete: *clusters
        cascade: orphan
      - apply: *samples
        expect:
          StatefulSet: {$count: 7, metadata: {ownerReferences: [{name: demo, controller: true}]}}
      - delete: *clusters
        expect: {PersistentVolumeClaim: null, StatefulSet: null}
