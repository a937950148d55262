rules: ../../../rules/bundles/gpu-sharing
x-pool: &pool ../../../examples/samples/gpu-sharing/1-pool.yaml
x-node: &node ../../../examples/samples/gpu-sharing/2-node.yaml
x-up: &up {Pod/hypervisor-gpu-1: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
x-zone-b: &zoneB {nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}
x-nothing: &nothing {GPUNode: null, Job: null, Pod: null, GPU: null}
namespace: tensor-fusion-sys
given: [*pool, *node]
stories:
  - name: a node is discovered, supervised and summed up
    steps:
      - expect:
          GPUNode/gpu-1: {status: null}
          Pod: null
          Job/node-discovery-gpu-1: {spec: {template: {spec: {tolerations: [{$exactly: {operator: Exists, effect: NoSchedule}}]}}}}
      - apply: discovered.yaml
        expect: {GPUNode/gpu-1: {status: {phase: Pending, totalTFlops: "1"}}}
      - patch: *up
        expect:
          GPU: {$count: 2, status: {phase: Running}}
          GPUNode/gpu-1:
            status:
              $exactly:
                phase: Running
                totalGPUs: 2
                managedGPUs: 2
                managedGPUDeviceIDs: [card-0, card-1]
                nodeInfo: {ramSize: 64Gi, dataDiskSize: 100Gi}
                totalTFlops: 120250m
                totalVRAM: 32Gi
                availableTFlops: 50500m
                availableVRAM: 12800Mi
                virtualTFlops: "360"
                virtualVRAM: 134Gi
                allocationInfo: [{name: chat, namespace: a, count: 1}, {name: chat, namespace: b, count: 2}]
        snapshot: {name: hypervisor/, of: [Pod]}
      - restart: true
        writes: 0
      - patch:
          GPUPool/general: {spec: {capacityConfig: null}}
          GPU/card-*: {status: {runningApps: null}}
        expect: {GPUNode/gpu-1: {status: {virtualTFlops: 120250m, virtualVRAM: 32Gi, allocationInfo: null}}}
      - name: a stopped hypervisor is replaced
        patch: {Pod/hypervisor-gpu-1: {status: {phase: Failed}}}
        expect:
          Pod/hypervisor-gpu-1: {status: {phase: {$not: Failed}}}
          GPU: {status: {phase: Pending}}
          GPUNode/gpu-1: {status: {phase: Pending, totalVRAM: 32Gi}}
      - delete: Job/node-discovery-gpu-1
        expect: {Job/node-discovery-gpu-1: {}}
      - delete: Node/gpu-1
        expect: *nothing

  - name: a failed try of discovery counts only while nothing is reported
    steps:
      - patch: {Job/node-discovery-gpu-1: {status: {failed: 1}}}
        expect:
          GPUNode/gpu-1: {status: {$exactly: {phase: Failed, totalGPUs: 0, managedGPUs: 0, totalTFlops: "0", totalVRAM: "0"}}}
      - apply: discovered.yaml
      - patch: *up
        expect: {GPUNode/gpu-1: {status: {phase: Running}}}

  - name: a running hypervisor is updated only with autoUpdate, and the Job never
    steps:
      - apply: discovered.yaml
      - patch: {GPUPool/general: {spec: {componentConfig: {hypervisor: {image: "hv:2"}, nodeDiscovery: {image: "d:2"}}}}}
        expect:
          Pod/hypervisor-gpu-1: {spec: {containers: [{image: "hv:2"}]}}
          Job: {spec: {template: {spec: {containers: [{image: "example.com/gpu/discovery:1"}]}}}}
      - patch: *up
      - patch: {GPUPool/general: {spec: {componentConfig: {hypervisor: {image: "hv:3"}}}}}
        writes: 0
      - patch: {GPUPool/general: {spec: {nodeManagerConfig: {nodePoolRollingUpdatePolicy: {}}}}}
        expect: {Pod/hypervisor-gpu-1: {spec: {containers: [{image: "hv:3"}]}}}

  - name: the hypervisor uses its template's containers only if their number fits
    params: {metricsFormat: otel, metricsExtraPodLabels: {b: x, a: y}, progressiveMigration: true}
    given:
      - apiVersion: tensor-fusion.ai/v1
        kind: SchedulingConfigTemplate
        metadata: {name: fair}
        spec: {hypervisor: {z: 1, a: true}}
    steps:
      - patch:
          GPUPool/general:
            spec:
              schedulingConfigTemplate: fair
              componentConfig:
                hypervisor:
                  enableVector: true
                  vectorImage: vector
                  podTemplate:
                    template:
                      spec:
                        tolerations: [{key: mine}]
                        containers:
                          - {name: hv, securityContext: {runAsUser: 1}, livenessProbe: {exec: {command: ["true"]}}}
                          - {name: ship, resources: {limits: {cpu: 2}}}
      - apply: discovered.yaml
        expect:
          Pod/hypervisor-gpu-1:
            spec:
              tolerations: [{key: mine}, {effect: NoSchedule}]
              containers:
                - name: hv
                  securityContext: {$exactly: {capabilities: {add: [SYS_PTRACE]}}}
                  livenessProbe: {httpGet: null}
                  volumeMounts: {$has: {name: logs}}
                  env:
                    $has:
                      - {name: DETECT_IN_USED_GPUS, value: "true"}
                      - {name: TF_HYPERVISOR_SCHEDULING_CONFIG, value: '{"a":true,"z":1}'}
                      - {name: TF_HYPERVISOR_METRICS_EXTRA_LABELS, value: '{"a":"y","b":"x"}'}
                      - {name: TF_HYPERVISOR_METRICS_FORMAT, value: otel}
                - {name: ship, image: vector, resources: {limits: {$exactly: {cpu: 2}}, requests: {cpu: 20m}}}
      - patch: {GPUPool/general: {spec: {componentConfig: {hypervisor: {enableVector: false}}}}}
        expect: {Pod/hypervisor-gpu-1: {spec: {containers: [{name: tensorfusion-hypervisor}]}}}

  - name: a cordoned node keeps its GPUNode, but gets no new one
    steps:
      - patch: {Node/gpu-1: {spec: {unschedulable: true}, metadata: {labels: {topology.kubernetes.io/zone: b}}}}
        writes: 0
      - apply: {$file: *node, metadata: {name: gpu-2, labels: {tensor-fusion.ai/node-provisioner: claim}}, spec: {unschedulable: true}}
        expect: {GPUNode/gpu-2: null}
      - patch: {Node/gpu-*: {spec: {unschedulable: false}}}
        expect:
          GPUNode/gpu-1: null
          GPUNode/gpu-2: {spec: {manageMode: Provisioned}, metadata: {labels: {tensor-fusion.ai/node-provisioner: claim}}}

  - name: a narrowed pool lets go of the node, hypervisor and all
    steps:
      - apply: discovered.yaml
      - patch: {GPUPool/general: {spec: {nodeManagerConfig: *zoneB}}}
        expect: *nothing

  - name: a node that loses the initial label loses its GPUNode
    steps:
      - apply: discovered.yaml
      - patch: {Node/gpu-1: {metadata: {labels: {nvidia.com/gpu.present: null}}}}
        expect: *nothing
      - name: one that a person makes for it stays, until the node goes
        apply: {apiVersion: tensor-fusion.ai/v1, kind: GPUNode, metadata: {name: gpu-1, finalizers: [example.com/hold]}}
        expect: {GPUNode/gpu-1: {metadata: {deletionTimestamp: null}}}
      - delete: Node/gpu-1
        expect: {GPUNode/gpu-1: {metadata: {finalizers: [example.com/hold]}, status: {phase: Destroying}}}

  - name: a node moves to another pool with its GPUs
    given: [{$file: *pool, metadata: {name: other}, spec: {nodeManagerConfig: *zoneB}}]
    steps:
      - apply: discovered.yaml
      - patch: *up
      - patch: {Node/gpu-1: {metadata: {labels: {topology.kubernetes.io/zone: b}}}}
        expect:
          GPUNode/gpu-1:
            metadata:
              labels: {tensor-fusion.ai/managed-by: other, tensor-fusion.ai/pool-other: "true", tensor-fusion.ai/pool-general: null}
              ownerReferences: [{kind: GPUPool, name: other, controller: true}]
            status: {totalGPUs: 2}
          GPU: {$count: 2, metadata: {labels: {tensor-fusion.ai/gpupool: other}}}
          Pod/hypervisor-gpu-1: {spec: {containers: [{env: {$has: {name: TENSOR_FUSION_POOL_NAME, value: other}}}]}}
      - delete: GPUPool/other
        expect: *nothing

  - name: nothing starts on a node until it advertises a GPU
    params: {waitForGpuAllocatable: true}
    steps:
      - expect: {GPUNode/gpu-1: {}, Job: null}
      - patch: {Node/gpu-1: {status: {allocatable: {nvidia.com/gpu: "2"}}}}
        expect: {Job/node-discovery-gpu-1: {}}

  - name: a pool without templates says what it lacks
    steps:
      - patch: {GPUPool/general: {spec: {componentConfig: null}}}
        events: [{type: Warning, reason: WaitingForPool, message: {$contains: nodeDiscovery and hypervisor}}]
      - apply: discovered.yaml
        expect: {Pod: null, Job/node-discovery-gpu-1: {}, GPUNode/gpu-1: {status: {phase: Pending}}}

  - name: a GPUNode that is made anew is not blamed for the Job of the one before
    steps:
      - patch: {Job/node-discovery-gpu-1: {metadata: {finalizers: [example.com/hold]}, status: {failed: 1}}}
      - delete: GPUNode/gpu-1
        outcomes: {GPUNode/gpu-1: {gpu-node.discovery: {$not: null}}}
        expect: {GPUNode/gpu-1: {status: null}}
      - patch: {Job/node-discovery-gpu-1: {metadata: {finalizers: null}}}
        expect: {GPUNode/gpu-1: {status: null}, Job/node-discovery-gpu-1: {status: {failed: null}}}

  - name: a null in a template counts as absent
    x-nulls: &nulls
      image: program
      podTemplate:
        template:
          metadata: {creationTimestamp: null, labels: null}
          spec: {containers: null, tolerations: null, volumes: null}
    steps:
      - delete: GPUPool/general
      - apply:
          apiVersion: tensor-fusion.ai/v1
          kind: GPUPool
          metadata: {name: other}
          spec:
            nodeManagerConfig: *zoneB
            componentConfig: {nodeDiscovery: *nulls, hypervisor: *nulls}
      - patch: {Node/gpu-1: {metadata: {labels: {topology.kubernetes.io/zone: b}}}}
      - apply: discovered.yaml
        expect:
          Job: {spec: {template: {spec: {containers: [{name: tensorfusion-node-discovery}]}}}}
          Pod: {spec: {containers: [{name: tensorfusion-hypervisor}]}}
