rules: ../../../rules/bundles/gpu-sharing
params: {standalone: true}
x-cluster: &cluster
  apiVersion: tensor-fusion.ai/v1
  kind: TensorFusionCluster
  metadata: {name: lab, labels: {team: ml}}
  spec:
    gpuPools:
      - {name: main, isDefault: true, specTemplate: {qosConfig: {defaultQoS: low}}}
      - {name: spare, specTemplate: {capacityConfig: {minResources: {tflops: 10}}}}
stories:
  - name: a pool sums up its nodes, and takes them along
    given: [../../../examples/samples/gpu-sharing/1-pool.yaml, ../../../examples/samples/gpu-sharing/2-node.yaml]
    steps:
      - advance: 2s
        expect: {GPUPool/general: {status: {phase: Updating, totalNodes: 1, notReadyNodes: 1, componentStatus: {}}}}
      - apply: discovered.yaml
      - advance: 1s
      - patch: {Pod/tensor-fusion-sys/hypervisor-gpu-1: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
      - advance: 4s
        expect:
          GPUPool/general:
            status: {phase: Running, readyNodes: 1, totalGPUs: 2, totalVRAM: 32Gi, availableVRAM: 32Gi, virtualTFlops: "360", runningAppsCnt: 0}
      - patch: {Node/gpu-1: {spec: {unschedulable: true}}}
      - delete: GPUPool/general
        expect: {GPUPool: null, GPUNode: null, GPU: null}

  - name: a cluster keeps the pools that it lists
    steps:
      - apply: *cluster
        expect:
          GPUPool/lab-main:
            metadata:
              labels: {team: ml, tensor-fusion.ai/managed-by: lab}
              annotations: {tensor-fusion.ai/is-default-pool: "true"}
              ownerReferences: [{name: lab, controller: true}]
            spec: {qosConfig: {defaultQoS: low}}
          TensorFusionCluster/lab:
            status:
              phase: Updating
              totalPools: 2
              readyGPUPools: [lab-main]
              notReadyGPUPools: [lab-spare]
              conditions: {$each: {status: "False", reason: StillChecking}}
      - patch:
          TensorFusionCluster/lab:
            spec:
              computingVendor: {type: aws}
              gpuPools: [{name: main, specTemplate: {nodeManagerConfig: {provisioningMode: Karpenter}}}]
        events: [{type: Warning, reason: NotSupported, message: {$contains: "computingVendor, provisioningMode of main"}}]
        expect:
          GPUPool/lab-spare: null
          TensorFusionCluster/lab: {status: {phase: Running, totalPools: 1, conditions: {$each: {status: "True", reason: CheckPassed}}}}
      - patch: {GPUPool/lab-main: {metadata: {finalizers: [example.com/slow]}}}
      - delete: TensorFusionCluster/lab
        expect: {TensorFusionCluster/lab: {status: {phase: Destroying}}}
      - patch: {GPUPool/lab-main: {metadata: {finalizers: null}}}
        expect: {TensorFusionCluster: null, GPUPool: null}

  - name: the pools that TensorFusion's operator made are taken over in place
    given:
      - as: manager
        apply:
          - *cluster
          - apiVersion: tensor-fusion.ai/v1
            kind: GPUPool
            metadata:
              name: lab-main
              labels: {tensor-fusion.ai/managed-by: lab}
              finalizers: [tensor-fusion.ai/finalizer]
              ownerReferences: [{apiVersion: tensor-fusion.ai/v1, kind: TensorFusionCluster, name: lab, controller: true}]
            spec: {qosConfig: {defaultQoS: high}}
    steps:
      - expect: {GPUPool/lab-main: {metadata: {finalizers: {$has: tensor-fusion.ai/finalizer}}, spec: {qosConfig: {defaultQoS: low}}}}
        writes: {$lacks: {verb: delete}}
      - restart: true
        writes: 0
