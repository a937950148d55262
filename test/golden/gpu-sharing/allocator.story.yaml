rules: ../../../rules/bundles/gpu-sharing
params:
  standalone: true
  gpuModels:
    - {model: T4, fullModelName: Tesla T4, fp16TFlops: 100, vram: 16Gi}
given: [../../../examples/samples/gpu-sharing/1-pool.yaml, fleet.yaml]
x-on:
  - &onA0 {metadata: {annotations: {tensor-fusion.ai/gpu-ids: a-0}}}
  - &onA1 {metadata: {annotations: {tensor-fusion.ai/gpu-ids: a-1}}}
  - &onB0 {metadata: {annotations: {tensor-fusion.ai/gpu-ids: b-0}}}
  - &onB1 {metadata: {annotations: {tensor-fusion.ai/gpu-ids: b-1}}}
x-waits: &waits {metadata: {annotations: {tensor-fusion.ai/gpu-ids: null}}, spec: {schedulingGates: [{name: tensor-fusion.ai/gpu}]}}
x-whole: &whole {tensor-fusion.ai/vram-request: 16Gi}
x-unschedulable: &unschedulable
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: anti-affinity}]}
stories:
  - name: pods are packed, pinned and let through, and the GPU shows it
    steps:
      - apply:
          $file: local.yaml
          metadata: {annotations: {tensor-fusion.ai/gpu-ids: b-1}}
          spec: {schedulerName: tensor-fusion-scheduler}
        result: *waits
        events: [{reason: GPUDeviceAllocated, message: Allocated a-0 on a}]
        expect:
          Pod/app:
            <<: *onA0
            spec:
              schedulerName: default-scheduler
              schedulingGates: null
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]
      - apply: {$file: local.yaml, $repeat: 2, metadata: {name: more-$(i)}}
        expect:
          Pod/more-0: *onA0
          Pod/more-1: *onA1
      - advance: 2s
        expect:
          GPU/a-0:
            status:
              available: {tflops: "80", vram: 4Gi}
              runningApps: [{namespace: default, name: app, count: 1}, {name: more-0}]
      - restart: true
        writes: 0
      - delete: Pod/*
      - advance: 2s
        expect: {GPU: {status: {available: {tflops: "100", vram: 16Gi}, runningApps: null}}}

  - name: the pool's template chooses the mode
    given:
      - {apiVersion: tensor-fusion.ai/v1, kind: SchedulingConfigTemplate, metadata: {name: t}, spec: {placement: {mode: LowLoadFirst}}}
      - {apiVersion: tensor-fusion.ai/v1, kind: GPUPool, metadata: {name: general}, spec: {schedulingConfigTemplate: t}}
    steps:
      - apply: {$file: local.yaml, $repeat: 3, metadata: {name: p$(i)}}
        expect: {Pod/p0: *onA0, Pod/p1: *onB0, Pod/p2: *onA1}
      - patch: {SchedulingConfigTemplate/t: {spec: {placement: {mode: NodeCompactGPULowLoad}}}}
      - delete: Pod/p0
      - apply: local.yaml
        expect: {Pod/app: *onA0}

  - name: a model, a count, and GPUs that are not on offer
    steps:
      - apply: {$file: local.yaml, metadata: {name: l4, annotations: {tensor-fusion.ai/gpu-model: L4}}}
        expect: {Pod/l4: *onB1}
      - apply: {$file: local.yaml, metadata: {name: two, annotations: {tensor-fusion.ai/gpu-model: T4, tensor-fusion.ai/gpu-count: "2"}}}
        expect: {Pod/two: {metadata: {annotations: {tensor-fusion.ai/gpu-ids: "a-0,a-1"}}}}
      - patch:
          GPU/a-*: {status: {phase: Pending}}
          GPU/b-*: {status: {usedBy: nvidia-device-plugin}}
      - apply: local.yaml
        expect: {Pod/app: *waits}
        events: [{type: Warning, reason: GPUQuotaOrCapacityNotEnough, message: {$contains: 6Gi of VRAM free}}]
      - patch: {GPU/b-0: {status: {usedBy: null}}}
        expect: {Pod/app: *onB0}

  - name: what comes free goes to the highest priority, then to the oldest
    steps:
      - apply: {$file: local.yaml, $repeat: 4, metadata: {name: full-$(i), annotations: *whole}}
      - apply: {$file: local.yaml, metadata: {name: z-old, annotations: *whole}}
      - advance: 1m
      - apply: {$file: local.yaml, metadata: {name: new, annotations: *whole}}
      - apply: {$file: local.yaml, metadata: {name: urgent, annotations: *whole}, spec: {priority: 5}}
      - patch: {Pod/full-0: {status: {phase: Succeeded}}}
        expect: {Pod/urgent: *onA0, Pod/z-old: *waits, Pod/new: *waits}
      - patch: {Pod/full-1: {metadata: {finalizers: [example.com/slow]}}}
      - name: a pod that is being deleted still holds
        delete: Pod/full-1
        expect: {Pod/z-old: *waits}
      - patch: {Pod/full-1: {metadata: {finalizers: null}}}
        expect: {Pod/z-old: *onA1, Pod/new: *waits}

  - name: a pod that is deleted while it waits gets nothing, and keeps its own finalizer
    steps:
      - apply: {$file: local.yaml, $repeat: 4, metadata: {name: full-$(i), annotations: *whole}}
      - apply: {$file: local.yaml, metadata: {finalizers: [example.com/slow]}}
      - delete: Pod/app
      - delete: Pod/full-0
        expect: {Pod/app: {metadata: {finalizers: [example.com/slow], annotations: {tensor-fusion.ai/gpu-ids: null}}}}

  - name: a pod waits for its other gates
    steps:
      - apply: {$file: local.yaml, spec: {schedulingGates: [{name: example.com/queue}]}}
        expect: {Pod/app: {metadata: {annotations: {tensor-fusion.ai/gpu-ids: null}}, spec: {schedulingGates: {$size: 2}}}}
      - patch: {Pod/app: {spec: {schedulingGates: null}}}
        events: [{type: Warning, reason: GPUDeviceAllocatedFailed}]

  - name: a node that the scheduler would refuse is passed over
    given:
      - apiVersion: v1
        kind: Pod
        metadata: {name: native}
        spec:
          nodeName: a
          containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: "3"}}}]
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec: {nodeAffinity: {required: &onHdd {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [hdd]}]}]}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk}}
    steps:
      - apply: {$file: local.yaml, spec: {containers: [{name: main, image: app, resources: {requests: {cpu: "2"}}}]}}
        expect: &passedOver {Pod/app: *onB0}
      - name: a pod that is pinned counts before it is bound
        apply: {$file: local.yaml, metadata: {name: big}, spec: {containers: [{name: main, image: app, resources: {requests: {cpu: "3"}}}]}}
        expect: {Pod/big: *waits}
        events: [{message: {$contains: "b, has too little cpu"}}]
      - delete: [Pod/big, Pod/app]
      - apply: {$file: local.yaml, spec: {containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]}}
        expect: *passedOver
      - delete: Pod/app
      - apply: {$file: local.yaml, spec: {nodeSelector: {disk: hdd}}}
        expect: *passedOver
      - delete: Pod/app
      - apply: {$file: local.yaml, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
        expect: *passedOver
      - delete: Pod/app
      - apply: {$file: local.yaml, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: *onHdd}}}}
        expect:
          Pod/app:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms: [{matchExpressions: [{key: disk}], matchFields: [{values: [b]}]}]
      - delete: Pod/app
      - patch:
          Node/a: {spec: {taints: [{key: busy, effect: NoSchedule}]}}
          Node/b: {spec: {unschedulable: true}}
      - apply:
          - local.yaml
          - {$file: local.yaml, metadata: {name: tolerant}, spec: {tolerations: [{key: busy, operator: Exists}]}}
        expect: {Pod/app: *waits, Pod/tolerant: *onA0}

  - name: a stuck remote worker is replaced on another node, and a bare pod stays
    steps:
      - apply: [pod.yaml, {$file: local.yaml, metadata: {name: bare}}]
        expect: {Pod/app-tf-vgpu-*: *onA0, Pod/bare: *onA0}
      - patch: {Pod/app-tf-vgpu-*: *unschedulable, Pod/bare: *unschedulable}
      - advance: 29s
        expect: {Pod/app-tf-vgpu-*: *onA0}
      - advance: 2s
        expect: {Pod/app-tf-vgpu-*: *onB0, Pod/bare: *onA0}
        events: [{object: Pod/bare, reason: PinnedNodeUnavailable, message: anti-affinity}]
      - patch: {Node/b: {spec: {unschedulable: true}}}
      - delete: Pod/app-tf-vgpu-*
        expect: {Pod/app-tf-vgpu-*: *waits}
      - advance: 10m
        expect: {Pod/app-tf-vgpu-*: *onA0}

  - name: a holder that another has placed counts, and a negative amount adds no room
    given:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: old
          labels: {tensor-fusion.ai/component: worker}
          annotations: {tensor-fusion.ai/gpu-ids: "a-0,a-1", tensor-fusion.ai/vram-request: 20Gi, tensor-fusion.ai/tflops-request: "-5"}
        spec: {containers: [{name: main, image: app}]}
    steps:
      - apply: local.yaml
        expect:
          Pod/app: *onB0
          GPU/a-*: {status: {available: {tflops: "100", vram: "0"}}}

  - name: a waiting worker is not in its own way, and a node of a long name is in nobody's
    given:
      - {apiVersion: v1, kind: Node, metadata: {name: a-node-whose-name-is-longer-than-the-sixty-three-characters-of-a-label.example.com}}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: copied
          labels: {tensor-fusion.ai/component: worker}
          annotations: {<<: *whole, tensor-fusion.ai/gpupool: general, tensor-fusion.ai/gpu-ids: "a-0, a-1"}
        spec: {schedulingGates: [{name: tensor-fusion.ai/gpu}], containers: [{name: main, image: app}]}
    steps:
      - apply: local.yaml
        expect: {Pod/copied: *onA0, Pod/app: *onA1}

  - name: a waiting pod takes nothing of a node that it names
    x-pinned: &pinned
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
      containers: [{name: main, image: app, resources: {requests: {cpu: "3"}}}]
    steps:
      - apply:
          - {$file: local.yaml, metadata: {name: too-big, annotations: {tensor-fusion.ai/vram-request: 99Gi}}, spec: *pinned}
          - {$file: local.yaml, metadata: {name: first}, spec: *pinned}
        expect: {Pod/too-big: *waits, Pod/first: *onA0}
      - apply: {$file: local.yaml, $repeat: 2, metadata: {name: p$(i)}, spec: *pinned}
        expect: {Pod/p0: *waits, Pod/p1: *waits}
      - delete: Pod/first
        expect: {Pod/p0: *onA0, Pod/p1: *waits}

  - name: quotas hold pods back, and say what is used
    given:
      - apiVersion: tensor-fusion.ai/v1
        kind: GPUResourceQuota
        metadata: {name: team}
        spec:
          single: {maxGPUCount: 1, maxLimits: {tflops: 20500m}}
          total: {requests: {tflops: 0, vram: 12Gi}, maxWorkers: 3}
    steps:
      - apply: {$file: local.yaml, metadata: {name: greedy, annotations: {tensor-fusion.ai/tflops-limit: "21", tensor-fusion.ai/gpu-count: "2"}}}
        expect: {Pod/greedy: *waits, GPUResourceQuota/team: {status: {conditions: [{status: "True", reason: CapacitySufficient}]}}}
        events: [{message: {$contains: [single.maxLimits.tflops, single.maxGPUCount]}}]
      - apply: {$file: local.yaml, $repeat: 3, metadata: {name: p$(i)}}
      - advance: 2s
        expect:
          Pod/p1: *onA0
          Pod/p2: *waits
          GPUResourceQuota/team:
            status:
              used: {workers: 2, requests: {tflops: "20", vram: 12Gi}, limits: {tflops: "40"}}
              availablePercent: {requests.tflops: "100", requests.vram: "0.00", workers: "33.33"}
              conditions: [{type: Ready, status: "False", reason: AlertThresholdReached}]
      - patch: {GPUResourceQuota/team: {spec: {total: {requests: null, maxWorkers: 2}}}}
        expect: {Pod/p2: *waits}
      - delete: Pod/p0
        expect: {Pod/p2: *onA0}

  - name: a quota's percentages are for 2.x, and are named
    steps:
      - apply:
          apiVersion: tensor-fusion.ai/v1
          kind: GPUResourceQuota
          metadata: {name: team}
          spec: {single: {defaultRequests: {compute: 30, vram: 1Gi}}, total: {requests: {compute: 200}}}
        events: [{type: Warning, reason: NotSupported, message: {$contains: spec.total.requests.compute}}]
      - apply: {$file: local.yaml, metadata: {annotations: {tensor-fusion.ai/tflops-request: null}}}
        refused: [spec.single.defaultRequests.compute]
      - apply: local.yaml
        expect: {Pod/app: *onA0}

  - name: admission refuses what could never be placed
    steps:
      - apply:
          $file: local.yaml
          metadata: {annotations: {tensor-fusion.ai/vram-request: -1Gi, tensor-fusion.ai/gpu-count: "129"}}
          spec: {nodeName: a}
        refused: ["vram-request, or else", at most 128, spec.nodeName]
      - apply: {$file: local.yaml, metadata: {annotations: {tensor-fusion.ai/gpu-count: "0", tensor-fusion.ai/vram-request: null}}}
        result: {metadata: {annotations: {tensor-fusion.ai/gpu-count: "1"}}}
        warnings: [vram-limit without]
      - apply:
          $file: pod.yaml
          metadata: {name: whole, annotations: null}
          spec: {containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]}
        refused: nvidia.com/gpu takes a whole GPU only
      - reload: {params: {progressiveMigration: true}}
        refused: cannot both be on

  - name: a workload that admission would refuse as a pod gets no workers
    x-workload: &workload {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionWorkload}
    steps:
      - apply:
          <<: *workload
          metadata: {name: negative}
          spec: {poolName: general, replicas: 1, resources: {requests: {tflops: 5, vram: -1Gi}, limits: {tflops: 5, vram: 1Gi}}}
        expect: {Pod: null}
        events: [{type: Warning, message: {$contains: spec.resources.requests.vram must not be negative}}]
      - apply: {<<: *workload, metadata: {name: many}, spec: {poolName: general, replicas: 1, gpuCount: 129}}
        expect: {Pod: null}
        events: [{type: Warning, message: {$contains: spec.gpuCount must be at most 128}}]

  - name: only a connection's own pod learns its URL, once the worker runs
    x-owner: &owner {extra: {authentication.kubernetes.io/pod-uid: ["$(uid Pod/client)"]}}
    x-link: &link /api/connection?name=link&namespace=default
    given:
      - workload.yaml
      - {apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {containers: [{name: main, image: app}]}}
      - {$file: connection.yaml, metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: client}]}}
    steps:
      - request: {get: *link, user: *owner, reply: null}
      - patch: {Pod/link: {status: {phase: Running, podIP: 10.0.0.1}}}
        request:
          - {get: *link, user: *owner, reply: {status: 200, body: {$regex: '^native\+10.0.0.1\+8000\+link-[0-9a-f]+$'}}}
          - {get: *link, user: {extra: {authentication.kubernetes.io/pod-uid: [other]}}, reply: {status: 401, body: {error: unauthorized}}}
          - {get: *link, user: {username: admin}, reply: {status: 401}}
          - {get: "/api/connection?name=other&namespace=default", user: *owner, reply: {status: 404, body: {error: connection not found}}}
          - {get: "/api/connection?name=link", user: *owner, reply: {status: 404}}
