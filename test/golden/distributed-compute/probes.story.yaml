# launchStyle original makes the StatefulSets that a cluster has from the former operator.
rules: ../../../rules/bundles/distributed-compute

x-ray: &ray {$file: ../../../examples/samples/distributed-compute/ray.yaml, spec: {image: {tag: 2.9.3}}}
x-dask: &dask {$file: ../../../examples/samples/distributed-compute/dask.yaml, spec: {image: {tag: 2024.1.0}}}
x-spark: &spark {$file: ../../../examples/samples/distributed-compute/spark.yaml, spec: {image: {repository: bitnami/spark}, workerMemoryLimit: 4G}}
x-former: &former {spec: {template: {spec: {containers: [{startupProbe: null}]}}}}
x-patient: &patient {spec: {template: {spec: {containers: [{startupProbe: {periodSeconds: 5, failureThreshold: 120}}]}}}}
x-pod: &pod
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: ray, image: ray}]}
x-labels: &labels
  app.kubernetes.io/name: ray
  app.kubernetes.io/instance: demo
  app.kubernetes.io/version: 2.9.3
  app.kubernetes.io/managed-by: distributed-compute-operator
  app.kubernetes.io/component: worker
x-killed: &killed
  conditions: [{type: Ready, status: "False"}]
  containerStatuses: [{name: ray, ready: false, restartCount: 3, lastState: {terminated: {exitCode: 137}}}]
x-ready: &ready
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: ray, ready: true, restartCount: 3, lastState: {terminated: {exitCode: 137}}}]

stories:
  - name: a pod has ten minutes to start, and need not answer to stay alive
    steps:
      - apply: [*ray, *spark, *dask]
        expect:
          StatefulSet:
            - {$count: 6, <<: *patient}
            - spec: {template: {spec: {containers: [{livenessProbe: {httpGet: null, tcpSocket: {}}}]}}}
          StatefulSet/demo-dask-worker:
            spec: {template: {spec: {containers: [{livenessProbe: {tcpSocket: {port: nanny}}, readinessProbe: {httpGet: {path: /health}}}]}}}

  - name: a running cluster keeps its probes until its pods restart anyway
    params: {launchStyle: original}
    steps:
      - apply: [*ray, *spark, *dask]
        expect: {StatefulSet: *former}
      - reload: {params: {launchStyle: auto}}
        writes: {$lacks: {resource: statefulsets}}
      - patch: {RayCluster/demo: {spec: {worker: {replicas: 5}}}}
        expect: {StatefulSet: *former}
      - patch:
          RayCluster/demo: {spec: {image: {tag: 2.10.0}}}
          DaskCluster/demo: {spec: {worker: {labels: {probes: new}}}}
        expect:
          StatefulSet/demo-ray-*: *patient
          StatefulSet/demo-dask-worker: *patient
          StatefulSet/demo-dask-scheduler: *former

  - name: pods that are killed while none is ready get the new probes, and keep them
    params: {launchStyle: original}
    steps:
      - apply: *ray
      - reload: {params: {launchStyle: auto}}
      - name: a head that is still starting is not broken
        apply: {<<: *pod, metadata: {name: demo-ray-head-0, labels: {<<: *labels, app.kubernetes.io/component: head}}}
        expect: {StatefulSet: *former}
      - name: nor are workers of which one is ready
        apply:
          - {<<: *pod, metadata: {name: demo-ray-worker-0, labels: *labels}, status: *ready}
          - {<<: *pod, metadata: {name: demo-ray-worker-1, labels: *labels}, status: *killed}
        expect: {StatefulSet: *former}
      - patch: {Pod/demo-ray-head-0: {status: *killed}}
        expect: &mended {StatefulSet/demo-ray-head: *patient, StatefulSet/demo-ray-worker: *former}
      - patch: {Pod/demo-ray-head-0: {status: *ready}}
        expect: *mended
      - restart: true
        writes: 0
