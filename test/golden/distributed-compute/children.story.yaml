# A cluster that is admitted gets all of its children: what Kubernetes would refuse is either mended or refused at once.
rules: ../../../rules/bundles/distributed-compute
params: {mpiInitImage: "example.com/init:1", mpiSyncImage: "example.com/sync:1"}

x-ray: &ray ../../../examples/samples/distributed-compute/ray.yaml
x-spark: &spark ../../../examples/samples/distributed-compute/spark.yaml
x-dask: &dask ../../../examples/samples/distributed-compute/dask.yaml
x-mpi: &mpi
  apiVersion: distributed-compute.dominodatalab.com/v1alpha1
  kind: MPICluster
  metadata: {name: demo}
  spec: {worker: {sharedSSHSecret: ssh}}
x-keytab: &keytab {contents: a2V5dGFi, mountPath: /etc/krb}
x-helm: &helm
  app.kubernetes.io/name: forecast
  app.kubernetes.io/instance: forecast-prod
  app.kubernetes.io/component: batch
  app.kubernetes.io/version: "7"
  app.kubernetes.io/managed-by: Helm

given: {apiVersion: v1, kind: Secret, metadata: {name: ssh}, data: {ssh-publickey: eA==}}

stories:
  - name: a name must suit Services and pods
    steps:
      - apply: {$file: *ray, metadata: {name: 82ac}}
        refused: [metadata.name, must start with a letter]
      - apply: {$file: *spark, metadata: {name: a.b}}
        refused: [metadata.name, no dot]
      - apply: {$file: *ray, metadata: {name: n23456789-123456789-123456789-123456789-12}}
        refused: at most 41 characters
      - apply: {<<: *mpi, metadata: {name: n23456789-123456789-123456789-123456789-12}}
        refused: at most 41 characters
      - apply: {$file: *spark, metadata: {name: n23456789-123456789-123456789-1234567890}}
        refused: at most 39 characters
      - apply: {$file: *dask, metadata: {name: n23456789-123456789-123456789-12345678}}
        refused: at most 37 characters
      - apply: {$file: *dask, metadata: {name: n23456789-123456789-123456789-1234567}}
        expect: {StatefulSet: {$where: {metadata: {name: {$size: 52}}}, $count: 1}}

  - name: a name may be generated
    steps:
      - apply: {<<: *mpi, metadata: {generateName: run-}}
        expect: {StatefulSet: {$count: 1}}

  - name: any tag gives a version label
    steps:
      - apply: {$file: *ray, spec: {image: {tag: "2.9.3@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}}}
        expect:
          StatefulSet/demo-ray-head:
            metadata: {labels: {app.kubernetes.io/version: 2.9.3}}
            spec:
              template:
                spec:
                  containers:
                    - image: docker.io/rayproject/ray:2.9.3@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
                      args: {$has: --gcs-server-port=2386}
      - apply: {$file: *ray, spec: {image: {repository: ray@sha256, tag: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}}}
        expect: {StatefulSet: {metadata: {labels: {app.kubernetes.io/version: {$size: 63}}}}}
      - apply: {$file: *ray, spec: {image: {tag: _dev-}}}
        expect: {StatefulSet: {metadata: {labels: {app.kubernetes.io/version: dev}}}}
      - apply: {$file: *ray, spec: {image: {repository: Ray, pullPolicy: always}}}
        refused: [is no image, spec.image.pullPolicy]

  - name: the labels of a selector win over the user's, and the status finds the pods by the others
    steps:
      - apply: {$file: *ray, spec: {globalLabels: *helm}}
        warnings: [app.kubernetes.io/component keeps, app.kubernetes.io/instance keeps, app.kubernetes.io/name keeps]
        expect:
          Service: {metadata: {labels: {app.kubernetes.io/name: ray, app.kubernetes.io/instance: demo}}}
          StatefulSet/demo-ray-head:
            spec:
              template:
                metadata:
                  labels: &head {<<: *helm, app.kubernetes.io/name: ray, app.kubernetes.io/instance: demo, app.kubernetes.io/component: head}
      - apply:
          apiVersion: v1
          kind: Pod
          metadata: {name: demo-ray-head-0, labels: *head}
          spec: {containers: [{name: ray, image: ray}]}
          status: {conditions: [{type: Ready, status: "True"}]}
        expect: {RayCluster/demo: {status: {clusterStatus: Running}}}
      - apply:
          - {$file: *spark, spec: {envoyFilterLabels: *helm}}
          - {$file: *dask, spec: {scheduler: {labels: *helm}, worker: {labels: *helm}}}
          - {<<: *mpi, spec: {globalLabels: *helm, worker: {sharedSSHSecret: ssh}}}
        expect:
          StatefulSet: {$count: 7, spec: {$assert: "matchLabels(self.selector, self.template.metadata.labels)"}}
        assert: >-
          matchLabels(object('NetworkPolicy/demo-spark-master').spec.ingress[0].from[0].podSelector,
            object('StatefulSet/demo-spark-worker').spec.template.metadata.labels)

  - name: labels and annotations must be well formed
    steps:
      - apply:
          $file: *spark
          spec:
            globalLabels: {owner: team@example.com}
            networkPolicy: {dashboardLabels: {"a b": c}}
            master: {nodeSelector: {pool: big/small}, annotations: {a/b/c: any text}}
        refused: [spec.globalLabels, spec.networkPolicy.dashboardLabels, spec.master.nodeSelector, spec.master.annotations]

  - name: Ray takes a block's own shared memory
    steps:
      - apply:
          $file: *ray
          spec:
            head: {volumes: [{name: dshm, emptyDir: {sizeLimit: 1Gi}}]}
            worker: {volumes: [{name: shm, emptyDir: {sizeLimit: 4Gi}}], volumeMounts: [{name: shm, mountPath: /dev/shm}]}
        expect:
          StatefulSet/demo-ray-head:
            spec: {template: {spec: {volumes: [{emptyDir: {sizeLimit: 1Gi}}], containers: [{volumeMounts: [{name: dshm}]}]}}}
          StatefulSet/demo-ray-worker:
            spec: {template: {spec: {containers: [{volumeMounts: [{name: shm}]}]}}}

  - name: a name or a path that the cluster's own pods use is refused
    steps:
      - apply: {$file: *ray, spec: {head: {initContainers: [{name: ray, image: busybox}]}}}
        refused: "spec.head.initContainers: ray is taken"
      - apply:
          $file: *spark
          spec:
            worker:
              volumes: [{name: spark-config, emptyDir: {}}]
              volumeMounts: [{name: spark-config, mountPath: /opt/spark/conf/spark-defaults.conf}]
        refused: [spark-config is taken, spark-defaults.conf is taken]
      - apply: {$file: *dask, spec: {kerberosKeytab: *keytab, scheduler: {volumes: [{name: kerberos, emptyDir: {}}]}}}
        refused: kerberos is taken
      - name: without a keytab that name is free
        apply: {$file: *dask, spec: {scheduler: {volumes: [{name: kerberos, emptyDir: {}}]}}}
      - apply:
          <<: *mpi
          spec:
            kerberosKeytab: {<<: *keytab, mountPath: /opt/domino/mpi-cluster}
            workerPorts: [2222]
            worker: {sharedSSHSecret: ssh, initContainers: [{name: mpi-sync, image: busybox}]}
        refused: [spec.kerberosKeytab.mountPath, 2222 is taken, mpi-sync is taken]

  - name: what no pod can have is refused
    steps:
      - apply:
          $file: *dask
          spec:
            serviceAccount: {name: My_Account}
            envVars: [{name: A=1}, {name: B, value: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
            scheduler:
              initContainers: [{name: warm, volumeMounts: [{name: cache, mountPath: /cache}]}]
              volumeClaimTemplates: [{name: Scratch, spec: {}}]
            worker:
              resources: {requests: {nvidia.com/gpu: 1, ephemeral-storage: -1}, limits: {memory: 1Gi}}
              volumes: [{name: tmp, emptyDir: {}}, {name: tmp, emptyDir: {}}]
              volumeMounts: [{name: tmp, mountPath: /data}, {name: data, mountPath: /data}]
        refused:
          - spec.serviceAccount.name
          - spec.envVars.0.name
          - both value and valueFrom
          - spec.scheduler.initContainers.0.image
          - is named "cache"
          - '"Scratch"'
          - spec.scheduler.volumeClaimTemplates.0.spec.accessModes
          - spec.scheduler.volumeClaimTemplates.0.spec.resources.requests.storage
          - nvidia.com/gpu needs a limit
          - ephemeral-storage is negative
          - memory is above its limit
          - tmp appears twice
          - /data appears twice
          - is named "data"
      - apply: {$file: *dask, spec: {worker: {resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: "1", memory: 2048Mi}}}}}

  - name: the inside of a Kubernetes type is checked
    steps:
      - apply:
          $file: *ray
          spec:
            envVars: [{name: THREADS, value: 4}]
            podSecurityContext: {runAsUser: root}
            head: {tolerations: [{key: gpu, efect: NoSchedule}]}
            worker:
              resources: {limits: {memory: 4GB}}
              volumeClaimTemplates: [{name: data, spec: {accessModes: ReadWriteOnce}}]
        refused:
          - "spec.envVars: EnvVar.value must be text"
          - spec.podSecurityContext
          - 'spec.head.tolerations: Toleration has no field "efect"'
          - limits.memory must be a quantity
          - accessModes must be a list

  - name: what no Service can have is refused
    steps:
      - apply:
          $file: *ray
          spec:
            additionalClientPorts:
              - {port: 80, targetPort: a-name-that-is-too-long}
              - {name: API, port: 80, nodePort: 30080}
              - {name: web, port: 0, protocol: HTTP}
              - {name: web, port: 81, targetPort: 65536}
        refused:
          - spec.additionalClientPorts.0.name
          - spec.additionalClientPorts.0.targetPort
          - spec.additionalClientPorts.1.name
          - spec.additionalClientPorts.1.nodePort
          - spec.additionalClientPorts.2.port
          - spec.additionalClientPorts.2.protocol
          - spec.additionalClientPorts.3.targetPort
          - 80/TCP appears twice
          - web appears twice
      - apply: {<<: *mpi, spec: {workerPorts: [0, 80, 80], worker: {sharedSSHSecret: My_Key, replicas: 5001, userID: -1}}}
        refused: [0 is not between 1 and, 80 is already used, spec.worker.sharedSSHSecret, spec.worker.replicas, spec.worker.userID]

  - name: a pull secret that is named twice is kept once
    steps:
      - apply: {$file: *ray, spec: {imagePullSecrets: [{name: pull}, {name: pull}]}}
        expect: {StatefulSet: {spec: {template: {spec: {imagePullSecrets: [{name: pull}]}}}}}

  - name: the driver's block manager may have the number of a port of the workers
    steps:
      - apply: {$file: *spark, spec: {driver: {blockManagerPort: 8081}}}
        expect: {Service/demo-spark-worker: {spec: {ports: [{port: 7077}, {port: 8080}, {port: 8081}]}}}

  - name: a stored cluster keeps its name, and can be labelled whatever is wrong with its children
    given:
      $file: *dask
      metadata: {name: n23456789-123456789-123456789-12345678}
      spec:
        schedulerPort: 8786
        dashboardPort: 8787
        workerPort: 3000
        nannyPort: 3001
        podSecurityContext: {}
        networkPolicy: {enabled: true, clientLabels: {app: notebook}, dashboardLabels: {app: notebook}}
        worker: {volumeMounts: [{name: data, mountPath: /data}]}
    steps:
      - patch: {DaskCluster/n2*: {metadata: {labels: {team: research}}}}
      - patch: {DaskCluster/n2*: {spec: {worker: {replicas: 3}}}}
        refused: is named "data"
      - patch: {DaskCluster/n2*: {spec: {worker: {replicas: 3, volumeMounts: null}}}}
