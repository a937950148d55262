rules: ../../../rules/bundles/distributed-compute
params: {mpiInitImage: "example.com/init:1", mpiSyncImage: "example.com/sync:1"}

x-sample: &sample ../../../examples/samples/distributed-compute/mpi.yaml
x-pod: &pod
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: mpi, image: mpi}]}
x-labels: &labels
  app.kubernetes.io/name: mpi
  app.kubernetes.io/instance: demo
  app.kubernetes.io/version: 0.22.1
  app.kubernetes.io/managed-by: distributed-compute-operator
  app.kubernetes.io/component: worker
x-ready: &ready {conditions: [{type: Ready, status: "True"}]}
x-claim: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch-0, labels: *labels}}
x-cluster: &cluster
  apiVersion: distributed-compute.dominodatalab.com/v1alpha1
  kind: MPICluster
  metadata: {name: demo}
  spec: {worker: {sharedSSHSecret: demo-ssh}}
x-crashed: &crashed
  startTime: "2030-01-01T00:00:00Z"
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2030-01-01T00:00:01Z"}]
  containerStatuses: [{name: mpi, lastState: {terminated: {exitCode: 127}}}]

stories:
  - name: a cluster starts, runs, scales, and goes after its pods
    steps:
      - apply: *sample
        snapshot: mpi/
      - apply: {<<: *pod, metadata: {name: demo-mpi-worker-0, labels: *labels}, status: *ready}
        expect: {MPICluster/demo: {status: {clusterStatus: Starting}}}
      - apply: {<<: *pod, metadata: {name: demo-mpi-worker-1, labels: *labels}, status: *crashed}
        expect: {MPICluster/demo: {status: {clusterStatus: Failed, reason: EntryPointFailed}}}
      - patch: {Pod/demo-mpi-worker-1: {status: *ready}}
        expect: {MPICluster/demo: {status: {clusterStatus: Running, reason: null, startTime: {$not: null}}}}
      - patch: {MPICluster/demo: {spec: {worker: {replicas: 0}}}}
        expect:
          ConfigMap/demo-mpi-config-hostfile: {data: {hostfile: ""}}
          StatefulSet/demo-mpi-worker: {spec: {replicas: 0}}
      - apply: *claim
      - delete: MPICluster/demo
        expect:
          MPICluster/demo: {status: {clusterStatus: Stopping, startTime: null}}
          StatefulSet: null
          PersistentVolumeClaim: null
          Service: {$count: 3}
      - delete: Pod/demo-mpi-worker-0
        expect: {MPICluster/demo: {status: {nodes: {$size: 2}}}}
      - delete: Pod/demo-mpi-worker-1
        expect: {MPICluster: null, Service: null, Secret/demo-ssh: {}}

  - name: every option, in Istio mode; what is switched off goes
    params: {istioEnabled: true}
    given: istio.yaml
    steps:
      - apply: *sample
      - patch:
          MPICluster/demo:
            spec:
              podSecurityPolicy: restricted
              workerPorts: [12000]
              globalLabels: {team: research, tier: global}
              istioMutualTLSMode: STRICT
              imagePullSecrets: [{name: pull}]
              envVars: [{name: TZ, value: UTC}]
              kerberosKeytab: {contents: a2V5dGFi, mountPath: /etc/krb}
              serviceAccount: {automountServiceAccountToken: true}
              worker:
                labels: {tier: block}
                nodeSelector: {pool: big}
                tolerations: [{key: big, operator: Exists}]
                initContainers: [{name: warm, image: busybox}]
                securityContext: {runAsUser: 1000}
                volumes: [{name: data, emptyDir: {}}]
                volumeMounts: [{name: data, mountPath: /data}]
                volumeClaimTemplates: [{name: scratch, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
                annotations: {sidecar.istio.io/inject: "false"}
                userName: runner
                groupID: 0
        snapshot: {name: mpi-options/, of: [StatefulSet, PeerAuthentication, Service/demo-mpi-worker, ConfigMap/demo-mpi-config-keytab]}
      - patch: {MPICluster/demo: {spec: {kerberosKeytab: null, networkPolicy: {enabled: false}, worker: {annotations: null}}}}
        expect:
          ConfigMap/demo-mpi-config-keytab: null
          PeerAuthentication: {$count: 1, metadata: {name: demo-mpi}}
          NetworkPolicy: null

  - name: the workers wait for the public key, and outlast it
    steps:
      - apply: *cluster
        outcomes: {MPICluster/demo: {publicKey: {state: waiting, message: {$contains: demo-ssh}}}}
        expect: {StatefulSet: null, Service: {$count: 3}, MPICluster/demo: {status: {clusterStatus: Pending}}}
      - apply: {apiVersion: v1, kind: Secret, metadata: {name: demo-ssh}, data: {other: eA==}}
        expect: {StatefulSet: null}
      - patch: {Secret/demo-ssh: {data: {ssh-publickey: eA==}}}
        expect: {StatefulSet/demo-mpi-worker: {}}
      - delete: Secret/demo-ssh
        expect: {StatefulSet/demo-mpi-worker: {}}

  - name: the workers wait for both images
    params: {mpiSyncImage: ""}
    steps:
      - apply: *sample
        outcomes: {MPICluster/demo: {images: waiting}}
        expect: {StatefulSet: null}
      - reload: {params: {mpiSyncImage: "example.com/sync:2"}}
        expect: {StatefulSet/demo-mpi-worker: {}}

  - name: without client labels no policy selects the whole namespace
    params: {istioEnabled: true}
    given: istio.yaml
    steps:
      - apply: {<<: *cluster, spec: {worker: {sharedSSHSecret: demo-ssh, annotations: {sidecar.istio.io/inject: "false"}}}}
        expect:
          PeerAuthentication: null
          NetworkPolicy: {$count: 1, metadata: {name: demo-mpi-worker}, spec: {ingress: [{from: [{}, {$exactly: {podSelector: {}}}]}]}}

  - name: a crash of a pod that was ready is no failure, also after a restart
    steps:
      - apply: *sample
      - apply: {<<: *pod, metadata: {name: demo-mpi-worker-0, labels: *labels}, status: *ready}
      - patch:
          Pod/demo-mpi-worker-0:
            status: {<<: *crashed, conditions: [{type: Ready, status: "False", lastTransitionTime: "2030-01-01T00:10:00Z"}]}
        expect: {MPICluster/demo: {status: {clusterStatus: Pending, reason: null}}}
      - restart: true
        writes: 0

  - name: a pause holds a deletion
    steps:
      - apply: *sample
      - patch: {MPICluster/demo: {metadata: {annotations: {controller.dominodatalab.com/skip-reconcile: "true"}}}}
      - delete: MPICluster/demo
        writes: 0
        expect: {StatefulSet/demo-mpi-worker: {}}

  - name: an update is validated when it changes the spec
    given:
      <<: *cluster
      spec:
        istioMutualTLSMode: strict
        image: {repository: mpich, tag: "4"}
        networkPolicy: {enabled: true}
        worker: {replicas: 1, sharedSSHSecret: demo-ssh}
    steps:
      - patch: {MPICluster/demo: {metadata: {labels: {team: research}}}}
      - patch: {MPICluster/demo: {spec: {worker: {replicas: 2}}}}
        refused: spec.istioMutualTLSMode

  - name: a cluster of the former operator that is already being deleted stops its workers
    given:
      - <<: *cluster
        metadata:
          name: demo
          finalizers: [mpicluster.distributed-compute.dominodatalab.com/workers, mpicluster.distributed-compute.dominodatalab.com/statusupdate]
      - {<<: *pod, metadata: {name: demo-mpi-worker-0, labels: *labels}}
    steps:
      - stop: true
      - apply:
          apiVersion: apps/v1
          kind: StatefulSet
          metadata:
            name: demo-mpi-worker
            labels: *labels
            ownerReferences: [{apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: MPICluster, name: demo, controller: true}]
      - delete: MPICluster/demo
      - restart: true
        expect: {StatefulSet: null, MPICluster/demo: {status: {clusterStatus: Stopping}}}
      - delete: Pod/demo-mpi-worker-0
        expect: {MPICluster: null}
