rules: ../../../rules/bundles/distributed-compute

x-ray: &ray ../../../examples/samples/distributed-compute/ray.yaml
x-spark: &spark ../../../examples/samples/distributed-compute/spark.yaml
x-dask: &dask ../../../examples/samples/distributed-compute/dask.yaml
x-api: &api {apiVersion: distributed-compute.dominodatalab.com/v1alpha1, metadata: {name: demo}}

stories:
  - name: admission adds the defaults and nothing else
    steps:
      - apply:
          <<: *api
          kind: DaskCluster
          spec:
            nannyPort: 0
            podSecurityContext: {}
            networkPolicy: {enabled: false, clientLabels: {}, dashboardLabels: {app: gateway}}
            worker: {replicas: 0, resources: {requests: {cpu: "0.50", memory: 1024Mi}}}
        result:
          spec:
            $exactly:
              image: {repository: daskdev/dask, tag: 2021.7.2, pullPolicy: IfNotPresent}
              schedulerPort: 8786
              dashboardPort: 8787
              workerPort: 3000
              nannyPort: 3001
              podSecurityContext: {}
              networkPolicy: {enabled: false, clientLabels: {dask-client: "true"}, dashboardLabels: {app: gateway}}
              worker: {replicas: 0, resources: {requests: {cpu: "0.50", memory: 1024Mi}}}

  - name: an update gets the defaults again
    steps:
      - apply: *ray
      - patch: {RayCluster/demo: {spec: {port: null, redisShardPorts: [], enableDashboard: false}}}
        result: {spec: {port: 6379, redisShardPorts: [6380, 6381], enableDashboard: false}}

  - name: a refusal names every broken rule
    steps:
      - apply:
          <<: *api
          kind: RayCluster
          spec:
            image: {repository: " "}
            istioMutualTLSMode: strict
            kerberosKeytab: {}
            objectStoreMemoryBytes: 78643199
            port: 1023
            dashboardPort: 65536
            workerPorts: [2384]
            worker: {replicas: -1}
            autoscaling: {minReplicas: 0, maxReplicas: 0, averageCPUUtilization: 0, averageMemoryUtilization: 0, scaleDownStabilizationWindowSeconds: -1}
        refused:
          - spec.image.repository
          - spec.image.tag
          - spec.istioMutualTLSMode
          - spec.kerberosKeytab.contents
          - spec.kerberosKeytab.mountPath
          - spec.objectStoreMemoryBytes
          - 1023 is not between
          - 65536 is not between
          - 2384 is already used by spec.objectManagerPort
          - spec.worker.replicas
          - spec.worker.resources.requests.cpu
          - spec.worker.resources.requests.memory
          - spec.autoscaling.minReplicas
          - spec.autoscaling.maxReplicas
          - spec.autoscaling.averageCPUUtilization
          - spec.autoscaling.averageMemoryUtilization
          - spec.autoscaling.scaleDownStabilizationWindowSeconds
      - apply: {<<: *api, kind: SparkCluster, spec: {workerMemoryLimit: plenty, workerWebPort: 8080, driver: {port: 4040}}}
        refused: [spec.workerMemoryLimit, spec.workerWebPort, spec.driver.port, spec.driver.selector]
      - apply: {$file: *dask, spec: {nannyPort: 3000, autoscaling: {minReplicas: 9}}}
        refused: [spec.nannyPort, must be at least 9]
      - apply: {<<: *api, kind: MPICluster}
        refused: spec.worker.sharedSSHSecret
      - apply: {<<: *api, kind: SparkCluster, spec: {image: {}, kerberosKeytab: {}, globalLabels: {app.kubernetes.io/name: x}}}
        refused: ["spec.image.repository: is required", "spec.image.tag: is required", "spec.kerberosKeytab.mountPath: is required"]

  - name: values on the limits are accepted
    steps:
      - apply:
          - {$file: *ray, spec: {port: 1024, dashboardPort: 65535, objectStoreMemoryBytes: 78643200, autoscaling: {minReplicas: 1, maxReplicas: 1}}}
          - {$file: *spark, spec: {workerMemoryLimit: 1.5Gi, driver: {uiPort: 8080}}}
          - {<<: *api, kind: MPICluster, spec: {workerPorts: [80], worker: {replicas: 0, sharedSSHSecret: ssh}}}
        expect:
          RayCluster/demo: {status: {clusterStatus: Pending}}
          SparkCluster/demo: {status: {clusterStatus: Pending}}
          MPICluster/demo: {status: {clusterStatus: Running}}
