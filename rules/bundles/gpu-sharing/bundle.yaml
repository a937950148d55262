apiVersion: operon.dev/v1alpha1
kind: Bundle
name: gpu-sharing
description: Gives pods slices of GPUs through TensorFusion, and prepares the nodes that serve them.

params:
  standalone:
    type: boolean
    default: false
    description: Also hands out GPUs, enforces quotas, answers clients and keeps pools, so that TensorFusion's operator can go.
  namespace:
    type: string
    default: tensor-fusion-sys
    description: Where discovery Jobs and hypervisor pods go.
  serviceAccountName:
    type: string
    default: tensor-fusion-sys
    description: The service account of discovery Jobs.
  initialGpuNodeLabelSelector:
    type: string
    default: nvidia.com/gpu.present=true
    pattern: ^[^=,! ]+=[^=, ]*$
    description: One key=value. Nodes without this label are in no pool.
  progressiveMigration:
    type: boolean
    default: false
    description: Shares the cluster with pods that ask for GPUs through a device plugin.
  waitForGpuAllocatable:
    type: boolean
    default: false
    description: Starts nothing on a node until it advertises nvidia.com/gpu.
  clusterHostPortRange:
    type: string
    default: 42000-62000
    pattern: ^[0-9]{1,5}-[0-9]{1,5}$
    description: The host ports to hand out, without the last.
  metricsFormat:
    type: string
    default: influx
    enum: [influx, json, otel]
    description: How the hypervisor writes its metrics.
  metricsExtraPodLabels:
    type: object
    default: {}
    additionalProperties: {type: string}
    description: Pod labels that the hypervisor adds to its metrics.
  gpuModels:
    type: array
    default: []
    description: The GPU models that a pod can ask for whole.
    items:
      type: object
      required: [model, fp16TFlops, vram]
      properties:
        model: {type: string}
        fullModelName: {type: string}
        fp16TFlops: {x-kubernetes-int-or-string: true}
        vram: {x-kubernetes-int-or-string: true}

when:
  $first:
    - $if: ${params.standalone && params.progressiveMigration}
      $then: ${fail('standalone and progressiveMigration cannot both be on, since nothing would keep native pods off shared GPUs')}
    - $if: ${firstHostPort < 1 || firstHostPort >= endOfHostPorts || endOfHostPorts > 65536}
      $then: ${fail('clusterHostPortRange must rise, and lie within 1-65536')}
    - $if: ${!params.gpuModels.all(m, isQuantity(m.fp16TFlops) && isQuantity(m.vram))}
      $then: ${fail('fp16TFlops and vram in gpuModels must be quantities, such as 65 and 16Gi')}
    - true

sources:
  # Every node reads its pool, and every placement changes the pool's status.
  pools: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool, withoutStatus: true}
  schedulingTemplates: {apiVersion: tensor-fusion.ai/v1, kind: SchedulingConfigTemplate}
  workloads: {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionWorkload}
  connections: {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionConnection}
  workerPods: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/workload}
  nodes: {apiVersion: v1, kind: Node}
  gpuNodes: {apiVersion: tensor-fusion.ai/v1, kind: GPUNode}
  gpus: {apiVersion: tensor-fusion.ai/v1, kind: GPU}
  hypervisors: {apiVersion: v1, kind: Pod, namespace: "${params.namespace}", labels: tensor-fusion.ai/component=hypervisor}
  discoveryJobs: {apiVersion: batch/v1, kind: Job, namespace: "${params.namespace}", labels: tensor-fusion.ai/component=node-discovery}
