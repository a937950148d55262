rules: ../../../rules/bundles/distributed-compute

x-sample: &sample ../../../examples/samples/distributed-compute/dask.yaml
x-pod: &pod
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: dask, image: dask}]}
x-labels: &labels
  app.kubernetes.io/name: dask
  app.kubernetes.io/instance: demo
  app.kubernetes.io/version: 2026.7.1
  app.kubernetes.io/managed-by: distributed-compute-operator
  app.kubernetes.io/component: worker
x-ready: &ready {conditions: [{type: Ready, status: "True"}]}
x-claim: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch-0, labels: *labels}}

stories:
  - name: a cluster starts, runs, pauses and goes
    steps:
      - apply: *sample
        snapshot: dask/
      - apply: {<<: *pod, metadata: {name: demo-dask-scheduler-0, labels: {<<: *labels, app.kubernetes.io/component: scheduler}}, status: *ready}
        expect: {DaskCluster/demo: {status: {clusterStatus: Running}}}
      - restart: true
        writes: 0
      - patch: &pause {DaskCluster/demo: {metadata: {annotations: {controller.dominodatalab.com/skip-reconcile: "true"}}}}
      - patch: {DaskCluster/demo: {spec: {autoscaling: null, worker: {replicas: 5}}}}
        writes: 0
      - name: admission applies during a pause
        patch: {DaskCluster/demo: {spec: {nannyPort: 80}}}
        refused: spec.nannyPort
      - patch: &resume {DaskCluster/demo: {metadata: {annotations: null}}}
        expect:
          DaskCluster/demo: {status: {workerReplicas: 5}}
          HorizontalPodAutoscaler: null
      - apply: *claim
      - patch: *pause
      - delete: DaskCluster/demo
        expect:
          DaskCluster/demo: {status: {clusterStatus: Running}}
          PersistentVolumeClaim/scratch-0: {}
      - patch: *resume
        expect: {DaskCluster: null, StatefulSet: null, PersistentVolumeClaim: null}

  - name: every option, in Istio mode
    params: {istioEnabled: true}
    given: istio.yaml
    steps:
      - apply:
          $file: *sample
          spec:
            podSecurityPolicy: restricted
            autoscaling: {averageMemoryUtilization: 80, scaleDownStabilizationWindowSeconds: 0}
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
        snapshot: {name: dask-options/, of: [StatefulSet/demo-dask-worker, PeerAuthentication, HorizontalPodAutoscaler, ServiceAccount, ConfigMap]}

  - name: a worker with -scheduler in its name is not the scheduler
    steps:
      - apply: *sample
      - apply: {<<: *pod, metadata: {name: demo-scheduler-dask-worker-0, labels: *labels}, status: *ready}
        expect: {DaskCluster/demo: {status: {clusterStatus: Pending, nodes: [demo-scheduler-dask-worker-0]}}}
