kind: Rule
name: gpu-node
description: Has a node's GPUs discovered, runs its hypervisor, and sums up what it offers.
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUNode}
finalizer: tensor-fusion.ai/finalizer
# Every placement changes the sums.
minInterval: {$if: "${params.standalone}", $then: 1s}

let:
  name: ${self.metadata.name}
  node: ${nodes.get(name)}
  foundPool: ${poolLabels(self).first().optFlatMap(key, pools.get(key.substring(size('tensor-fusion.ai/pool-'))))}
  pool: ${foundPool.value()}
  advertised: ${!params.waitForGpuAllocatable || 'nvidia.com/gpu' in node.?status.allocatable.keys()}
  active: ${foundPool.hasValue() && node.hasValue() && advertised}
  missingTemplates: ${['nodeDiscovery', 'hypervisor'].filter(s, !pool.?spec.componentConfig[?s].podTemplate.hasValue())}

  discovery: ${discoveryTemplate(pool)}
  # A Job's name goes into a label of its pods.
  discoveryName: ${fitted('node-discovery-' + name, 63)}
  discoveryJob: ${discoveryJobs.get(discoveryName)}
  discoveryFailed: ${controlledBy(discoveryJob, self) && discoveryJob.?status.failed.orValue(0) > 0}
  reported: ${self.?status.totalGPUs.orValue(0) > 0}

  hypervisor: ${hypervisorTemplate(pool)}
  hypervisorName: ${fitted('hypervisor-' + name, 253)}
  hypervisorPod: ${hypervisors.get(hypervisorName)}
  hypervisorUp: ${serving(hypervisorPod) && !hypervisorPod.deleting()}
  stopped: ${hypervisorPod.?status.phase.orValue('') in ['Failed', 'Succeeded']}
  outdated: ${hashOf(hypervisorPod) != hypervisorHash(pool)}
  updatePolicy: ${pool.spec.?nodeManagerConfig.nodePoolRollingUpdatePolicy}
  mayUpdate: ${updatePolicy.?autoUpdateHypervisor.or(updatePolicy.?autoUpdate).orValue(false) || self.status.phase != 'Running'}
  ofOtherPool: ${!(poolLabel(pool) in poolLabels(hypervisorPod.value()))}

  ownGpus: ${gpusOn(self)}
  measured: ${ownGpus.filter(g, has(g.?status.capacity) && has(g.?status.available)).map(g, g.status)}
  totalTFlops: ${sumQuantities(measured.map(g, g.capacity.tflops))}
  totalVram: ${sumQuantities(measured.map(g, g.capacity.vram))}
  apps: ${measured.map(g, g.?runningApps.orValue([])).flatten().distinctBy(a, [a.?namespace.orValue(''), a.?name.orValue('')])}
  oversell: ${pool.?spec.capacityConfig.oversubscription}
  # The schema requires these beside any phase, and discovery may not have written them.
  requiredFields:
    totalGPUs: ${self.?status.totalGPUs.orValue(0)}
    managedGPUs: ${self.?status.managedGPUs.orValue(0)}
    totalTFlops: ${self.?status.totalTFlops.orValue('0')}
    totalVRAM: ${self.?status.totalVRAM.orValue('0')}

defs:
  percent(amount, share): ${(quantity(amount.orValue(0)) * share.orValue(0) / 100).floor()}

steps:
  - name: explain
    when: ${active && !empty(missingTemplates)}
    event:
      type: Warning
      reason: WaitingForPool
      message: GPUPool "${pool.metadata.name}" needs a podTemplate under ${missingTemplates.join(' and ')} in spec.componentConfig

  - name: discovery
    when: ${active && !('nodeDiscovery' in missingTemplates)}
    keep: true
    update: never
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata:
        $merge: ${discovery.metadata}
        name: ${discoveryName}
        namespace: ${params.namespace}
      spec:
        ttlSecondsAfterFinished: 36000
        template: ${discovery}

  - name: supervise
    when: ${active && reported && !('hypervisor' in missingTemplates)}
    steps:
      - name: retire
        when: ${hypervisorPod.hasValue() && (stopped || ofOtherPool || outdated && mayUpdate)}
        delete: ${hypervisorPod}

      - name: hypervisor
        keep: true
        update: never
        apply:
          apiVersion: v1
          kind: Pod
          metadata:
            $merge: ${hypervisor.metadata}
            name: ${hypervisorName}
            namespace: ${params.namespace}
            # Autoscalers treat a pod that its Node owns like a DaemonSet's.
            ownerReferences:
              - ${controllerRef(self)}
              - ${ownerRef(node.value())}
          spec: ${hypervisor.spec}

  - name: gpuPhase
    when: ${active && reported}
    patch: ${ownGpus.filter(g, has(g.status))}
    with:
      status:
        phase: "${hypervisorUp ? 'Running' : 'Pending'}"

finalize:
  # The Node owns the hypervisor too, so the garbage collector would leave it running.
  - name: deleteHypervisor
    delete: ${hypervisorPod}
  - name: deleteGpus
    delete: ${ownGpus}

# The other fields are the discovery Job's.
status:
  $first:
    - $if: ${self.deleting()}
      $merge: ${requiredFields}
      phase: Destroying
    - $if: ${active && !reported && discoveryFailed}
      $merge: ${requiredFields}
      phase: Failed
    - $if: ${active && reported && !hypervisorUp}
      phase: Pending
    - $if: ${active && reported && !empty(ownGpus)}
      phase: Running
      totalTFlops: ${totalTFlops}
      totalVRAM: ${totalVram}
      availableTFlops: ${sumQuantities(measured.map(g, g.available.tflops))}
      availableVRAM: ${sumQuantities(measured.map(g, g.available.vram))}
      allocationInfo: {$if: "${!empty(apps)}", $then: "${apps}", $else: null}
      virtualTFlops:
        $if: ${oversell.hasValue()}
        $then: ${percent(optional.of(totalTFlops), oversell.?tflopsOversellRatio)}
        $else: ${totalTFlops}
      virtualVRAM: >-
        ${totalVram
          + percent(self.status.?nodeInfo.dataDiskSize, oversell.?vramExpandToHostDisk)
          + percent(self.status.?nodeInfo.ramSize, oversell.?vramExpandToHostMem)}
