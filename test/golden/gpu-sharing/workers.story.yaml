rules: ../../../rules/bundles/gpu-sharing
x-pool: &pool ../../../examples/samples/gpu-sharing/1-pool.yaml
given: [*pool]
x-up: &up {status: {phase: Running, podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}}
x-image: &newImage {GPUPool/general: {spec: {componentConfig: {worker: {image: "worker:2"}}}}}
x-foreign: &foreign
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: worker, image: worker}]}
x-labels: &worker {tensor-fusion.ai/component: worker, tensor-fusion.ai/workload: farm}
stories:
  - name: a workload that was written for 2.x gets no workers, and is told why
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 1, isolation: hard, resources: {requests: {tflops: null, compute: 50}}}}
        events: [{type: Warning, reason: NotSupported, message: {$contains: [spec.resources.requests.compute, spec.isolation]}}]
        expect: {Pod: null}
      - patch: {TensorFusionWorkload/farm: {spec: {isolation: soft, resources: {requests: {tflops: 10}}}}}
        expect: {Pod/farm-tf-worker-0: {metadata: {annotations: {tensor-fusion.ai/tflops-request: "10"}}}}

  - name: a fixed workload runs once all its workers are ready
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 2}}
        expect:
          Pod: {$count: 2, metadata: {annotations: {tensor-fusion.ai/tflops-request: 1k, tensor-fusion.ai/vram-request: 1Gi}}}
      - patch: {Pod/farm-tf-worker-0: *up}
        expect:
          TensorFusionWorkload/farm:
            status:
              phase: Pending
              conditions: [{type: Ready, status: "False", reason: WaitingForWorkers, message: 1 of 2 workers are ready}]
      - patch: {Pod/farm-tf-worker-1: *up}
        expect:
          TensorFusionWorkload/farm:
            status: {phase: Running, workerCount: 2, readyWorkers: 2, conditions: [{status: "True", reason: WorkloadReady}]}
      - name: a failed worker stays and counts
        patch: {Pod/farm-tf-worker-1: {status: {phase: Failed}}}
        expect:
          Pod: {$count: 2}
          TensorFusionWorkload/farm: {status: {phase: Failed, readyWorkers: 1, conditions: [{reason: WorkerFailed}]}}
      - delete: Pod/farm-tf-worker-1
        expect: {Pod: {$count: 2}, TensorFusionWorkload/farm: {status: {phase: Pending}}}
      - delete: TensorFusionWorkload/farm
        expect: {Pod: null, TensorFusionWorkload: null}

  - name: scaling spares the survivors, and takes the unscheduled, not running, not ready and newest first
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 4}}
      - advance: 1m
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 5}}}
        writes: {$lacks: {verb: delete}}
      - patch:
          Pod/farm-tf-worker-1: {spec: {nodeName: n}}
          Pod/farm-tf-worker-2: {spec: {nodeName: n}, status: {phase: Running}}
          Pod/farm-tf-worker-3: {<<: *up, spec: {nodeName: n}}
          Pod/farm-tf-worker-4: {<<: *up, spec: {nodeName: n}}
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 4}}}
        assert: objects('Pod').filter(p, !p.deleting()).map(p, p.metadata.name.split('-')[3]) == ['1', '2', '3', '4']
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 3}}}
        assert: objects('Pod').filter(p, !p.deleting()).map(p, p.metadata.name.split('-')[3]) == ['2', '3', '4']
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 2}}}
        assert: objects('Pod').filter(p, !p.deleting()).map(p, p.metadata.name.split('-')[3]) == ['3', '4']
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 1}}}
        assert: objects('Pod').filter(p, !p.deleting()).map(p, p.metadata.name.split('-')[3]) == ['3']
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 0}}}
        expect: {TensorFusionWorkload/farm: {status: {phase: Running, workerCount: 0}}}

  - name: a new template replaces all workers without overshooting, even while the old ones linger
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 2}}
      - patch: {Pod/farm-*: {metadata: {finalizers: [example.com/hold]}}}
      - patch: *newImage
        expect:
          Pod:
            - {$count: 4}
            - {$where: {metadata: {deletionTimestamp: null}}, $count: 2, spec: {containers: [{image: "worker:2"}]}}
        writes: {$assert: "self.filter(w, w.resource == 'pods' && w.verb == 'create').size() == 2"}
      - restart: true
        writes: 0

  - name: a worker whose label is taken off is left alone and replaced
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 1}}
      - patch: {Pod/farm-tf-worker-0: {metadata: {labels: {tensor-fusion.ai/workload: null}}}}
        expect: {Pod: {$count: 2}, TensorFusionWorkload/farm: {status: {workerCount: 1}}}

  - name: the workers of a long name still fit in a label
    steps:
      - apply: {$file: workload.yaml, metadata: {name: a-name-as-long-as-a-label-value-may-be-which-is-63-characters-x}, spec: {replicas: 1}}
        expect: {Pod: {metadata: {name: {$assert: self.size() <= 63}}}}

  - name: a worker keeps what its template says
    steps:
      - patch:
          GPUPool/general:
            spec:
              componentConfig:
                hypervisor: {portNumber: 9000}
                worker:
                  image: ""
                  podTemplate:
                    template:
                      metadata: {labels: {team: gpu}}
                      spec:
                        priorityClassName: high
                        containers:
                          - {name: any, image: mine, resources: {requests: {cpu: 1}}, env: [{name: DISABLE_GPU_LIMITER, value: "no"}]}
                          - {name: logs, image: logs}
      - apply:
          $file: workload.yaml
          metadata: {annotations: {tensor-fusion.ai/disable-features: "start-worker,gpu-limiter,mem-manager"}}
          spec: {replicas: 1, gpuCount: 0}
        expect:
          Pod/farm-tf-worker-0:
            metadata: {labels: {team: gpu}, annotations: {tensor-fusion.ai/gpu-count: "1"}}
            spec:
              priorityClassName: high
              containers:
                - name: tensorfusion-worker
                  image: mine
                  command: [sleep, infinity]
                  resources: {$exactly: {requests: {cpu: 1}}}
                  env:
                    $has:
                      - {name: DISABLE_GPU_LIMITER, value: "no"}
                      - {name: TF_DISABLE_MEMORY_MANAGER, value: "1"}
                      - {name: HYPERVISOR_PORT, value: "9000"}
                - $exactly: {name: logs, image: logs}

  - name: a workload waits for its pool and its template, and says why
    steps:
      - apply: {$file: workload.yaml, spec: {replicas: 1, poolName: late}}
        events: [{reason: WaitingForPool, message: GPUPool "late" does not exist}]
        expect: {Pod: null, TensorFusionWorkload/farm: {status: null, metadata: {finalizers: [tensor-fusion.ai/finalizer]}}}
      - apply: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool, metadata: {name: late}}
        events: [{reason: WaitingForPool, message: {$contains: worker.podTemplate}}]
        expect: {Pod: null, TensorFusionWorkload/farm: {status: {phase: Pending}}}
      - apply: {$file: *pool, metadata: {name: late}}
        expect: {Pod: {$count: 1}}
      - delete: GPUPool/late
        writes: 0
      - apply: {<<: *foreign, metadata: {name: stranger, labels: *worker}}
      - delete: TensorFusionWorkload/farm
        expect: {Pod: null, TensorFusionWorkload: null}

  - name: a connection follows its own worker
    steps:
      - apply: connection.yaml
        expect: {TensorFusionConnection/link: {status: null, metadata: {finalizers: null}}}
      - apply: workload.yaml
        expect:
          Pod/link:
            metadata:
              annotations: {tensor-fusion.ai/dedicated-worker: "true"}
              ownerReferences: [{kind: TensorFusionConnection, controller: true}]
          TensorFusionConnection/link: {status: {phase: Pending, workerName: "", connectionURL: ""}}
      - patch: {Pod/link: {status: {phase: Running, podIP: 10.0.0.1}}}
        expect: &connected
          TensorFusionConnection/link:
            status: {phase: Running, workerName: link, connectionURL: {$regex: '^native\+10\.0\.0\.1\+8000\+link-[a-z0-9]+$'}}
        assert: &revision object('TensorFusionConnection/link').status.connectionURL.endsWith(hash(object('Pod/link').metadata.uid))
      - name: the URL outlasts a change to the pod
        patch: {Pod/link: *up}
        writes: {$lacks: {resource: tensorfusionconnections}}
      - patch: {Pod/link: {status: {phase: Failed}}}
        expect:
          Pod/link: {status: {phase: Failed}}
          TensorFusionConnection/link: {status: {phase: Failed, workerName: "", connectionURL: ""}}
      - delete: Pod/link
        expect: {TensorFusionConnection/link: {status: {phase: Failed}}}
      - patch: {Pod/link: *up}
        expect: *connected
        assert: *revision
      - name: a changed workload replaces the worker at once
        patch: {TensorFusionWorkload/farm: {spec: {qos: high}}}
        expect: {Pod/link: {metadata: {annotations: {tensor-fusion.ai/qos: high}}}}
      - name: a dynamic workload leaves its workers
        delete: TensorFusionWorkload/farm
        expect: {TensorFusionWorkload: null, Pod/link: {}}
      - delete: TensorFusionConnection/link
        expect: {Pod: null}

  - name: a connection waits for the pool of its worker
    steps:
      - apply: [{$file: workload.yaml, spec: {poolName: late}}, connection.yaml]
        events: [{reason: WaitingForPool}]
        expect: {Pod: null}
      - apply: {$file: *pool, metadata: {name: late}}
        expect: {Pod/link: {}}

  - name: a connection leaves alone a pod that merely has its name
    steps:
      - apply: [workload.yaml, {<<: [*foreign, *up], metadata: {name: link, labels: *worker}}, connection.yaml]
        outcomes: {TensorFusionConnection/link: {connection.worker: failed}}
        expect:
          Pod/link: {metadata: {ownerReferences: null, deletionTimestamp: null}}
          TensorFusionConnection/link: {status: {phase: Pending}}

  - name: connections share the least used running workers of their own namespace
    steps:
      - apply:
          - {$file: workload.yaml, spec: {replicas: 2, poolName: none}}
          - {<<: [*foreign, *up], metadata: {name: abroad, namespace: other, labels: *worker}}
          - {<<: [*foreign, *up], metadata: {name: dying, labels: *worker, finalizers: [example.com/hold]}}
          - {<<: *foreign, metadata: {name: done, labels: *worker}, status: {phase: Succeeded}}
      - delete: Pod/dying
      - apply: connection.yaml
        events: [{type: Warning, reason: WorkerSelectionFailed}]
        expect: {TensorFusionConnection/link: {status: {phase: Pending}}}
      - apply: {<<: [*foreign, *up], metadata: {name: a, labels: *worker}}
        events: [{type: Normal, reason: WorkerSelected}, {type: Normal, reason: ConnectionReady}]
        expect: &onA
          TensorFusionConnection/link: {metadata: {labels: {tensor-fusion.ai/worker-name: a}}, status: {phase: Running, workerName: a}}
      - apply: {<<: [*foreign, *up], metadata: {name: b, labels: *worker}}
        expect: *onA
      - apply: {$file: connection.yaml, metadata: {name: second}}
        expect: {TensorFusionConnection/second: {status: {workerName: b}}}
      - patch: {Pod/a: {status: {phase: Failed}}}
        expect: {TensorFusionConnection: {$count: 2, status: {workerName: b}}}
      - delete: Pod/b
        expect:
          TensorFusionConnection: {metadata: {labels: {tensor-fusion.ai/worker-name: b}}, status: {phase: Failed, workerName: ""}}

  - name: a workload that gets replicas moves its connections to shared workers
    steps:
      - apply: [workload.yaml, connection.yaml]
      - patch: {Pod/link: *up}
      - patch: {TensorFusionWorkload/farm: {spec: {replicas: 1}}}
        expect: {Pod: {$count: 1, metadata: {name: farm-tf-worker-0}}}
      - patch: {Pod/farm-tf-worker-0: *up}
        expect: {TensorFusionConnection/link: {status: {phase: Running, workerName: farm-tf-worker-0}}}
