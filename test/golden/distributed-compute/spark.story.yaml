rules: ../../../rules/bundles/distributed-compute

x-sample: &sample ../../../examples/samples/distributed-compute/spark.yaml
x-pod: &pod
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: spark, image: spark}]}
x-labels: &labels
  app.kubernetes.io/name: spark
  app.kubernetes.io/instance: demo
  app.kubernetes.io/version: 4.1.2
  app.kubernetes.io/managed-by: distributed-compute-operator
  app.kubernetes.io/component: worker
x-ready: &ready {conditions: [{type: Ready, status: "True"}]}
x-claim: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch-0, labels: *labels}}

stories:
  - name: a cluster starts, runs, loses its master and goes
    steps:
      - apply: *sample
        snapshot: spark/
      - apply: {<<: *pod, metadata: {name: demo-spark-master-0, labels: {<<: *labels, app.kubernetes.io/component: master}}, status: *ready}
        expect:
          SparkCluster/demo: {status: {clusterStatus: Running, startTime: {$not: null}, nodes: [demo-spark-master-0]}}
      - patch: {SparkCluster/demo: {spec: {autoscaling: {maxReplicas: 5}, podSecurityPolicy: restricted, worker: {replicas: 3}}}}
        expect:
          SparkCluster/demo: {status: {workerReplicas: 3}}
          HorizontalPodAutoscaler/demo-spark:
            spec: {$exactly: {maxReplicas: 5, scaleTargetRef: {apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: SparkCluster, name: demo}}}
          RoleBinding/demo-spark: {}
      - restart: true
        writes: 0
      - delete: Pod/demo-spark-master-0
        expect:
          SparkCluster/demo: {status: {clusterStatus: Pending, startTime: null, nodes: null}}
      - apply: *claim
      - delete: SparkCluster/demo
        expect: {SparkCluster: null, StatefulSet: null, ConfigMap: null, PersistentVolumeClaim: null}

  - name: every option, in Istio mode
    params: {istioEnabled: true}
    given: istio.yaml
    steps:
      - apply:
          $file: *sample
          metadata: {labels: {pipeline: nightly}}
          spec:
            envoyFilterLabels: {timeout: none}
            podSecurityContext: {fsGroup: 2000}
            master: {defaultConfiguration: {spark.b: "2", spark.B: "1"}}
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
        snapshot: {name: spark-options/, of: [StatefulSet, PeerAuthentication, EnvoyFilter, ServiceAccount, ConfigMap]}

  - name: the keytab is mounted as a folder, and the ConfigMaps and the account go when they are not wanted
    steps:
      - apply: {$file: *sample, spec: {kerberosKeytab: {contents: a2V5dGFi, mountPath: /etc/krb}}}
        expect:
          ConfigMap: {$count: 2}
          StatefulSet: {spec: {template: {spec: {containers: [{volumeMounts: {$has: {$exactly: {name: keytab, mountPath: /etc/krb}}}}]}}}}
      - patch: {SparkCluster/demo: {spec: {kerberosKeytab: null, serviceAccount: {name: runner}, worker: {defaultConfiguration: null}}}}
        expect:
          ConfigMap: null
          ServiceAccount: null
          StatefulSet: {spec: {template: {spec: {volumes: {$lacks: {}}}}}}

  - name: a cluster in the obsolete format gets defaults and no children, and still cleans up
    given: *claim
    steps:
      - apply: {$file: *sample, spec: {clusterPort: 80, worker: {workerMemoryLimit: 2g}}}
        outcomes: {SparkCluster/demo: {format: waiting}}
        expect:
          SparkCluster/demo: {spec: {masterWebPort: 8080}, status: null}
          StatefulSet: null
          Service: null
      - delete: SparkCluster/demo
        expect: {SparkCluster: null, PersistentVolumeClaim: null}

  - name: the children of a cluster that turns obsolete are left alone
    steps:
      - apply: {$file: *sample, spec: {autoscaling: {maxReplicas: 5}}}
      - patch: {SparkCluster/demo: {spec: {autoscaling: null, networkPolicy: {enabled: false}, worker: {replicas: 9, workerMemoryLimit: 2g}}}}
        writes: 0
