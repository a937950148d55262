kind: Library
description: Which workers hold which GPUs. Only pods decide what is free; no status does.
public: [gpuGate, allocatedAtKey, gatesOf, finished, gpuIdsOf, isHolder, holdersIn, holdersOf, ownHold, amountOf, countOf,
  requested, pinnedTo]

sources:
  clusterPods: {apiVersion: v1, kind: Pod, when: "${params.standalone}"}

let:
  gpuGate: tensor-fusion.ai/gpu
  allocatedAtKey: operon.dev/allocated-at
  # The UID to leave out of sums: that of self, a worker that waits, if it names GPUs all the same.
  ownHold: "${isHolder(self) ? self.metadata.uid : ''}"

defs:
  gatesOf(pod): ${pod.spec.?schedulingGates.orValue([]).map(gate, gate.name)}
  finished(pod): ${pod.?status.phase.orValue('') in ['Succeeded', 'Failed']}
  gpuIdsOf(pod): ${pod.annotation('tensor-fusion.ai/gpu-ids').orValue('').split(',').map(id, id.trim()).filter(id, id != '').distinct()}
  isHolder(pod): >-
    ${pod.label('tensor-fusion.ai/component').orValue('') == 'worker'
      && pod.annotation('tensor-fusion.ai/gpu-ids').orValue('') != '' && !finished(pod)}
  holdersIn(space): "${clusterPods.list(space, {'tensor-fusion.ai/component': 'worker'}).filter(p, isHolder(p))}"
  holdersOf(gpuName): ${clusterPods.where('metadata.annotations.tensor-fusion.ai/gpu-ids', gpuName, ',').filter(p, isHolder(p))}

  # For one GPU. What is negative or no quantity counts as 0.
  amountOf(pod, key):
    $let:
      text: ${pod.annotation('tensor-fusion.ai/' + key).orValue('')}
    $do: "${isQuantity(text) && !text.startsWith('-') ? quantity(text) : quantity(0)}"
  countOf(pod):
    $let:
      text: ${pod.annotation('tensor-fusion.ai/gpu-count').orValue('')}
    $do: "${isInt(text) ? math.greatest(int(text), 1) : 1}"
  requested(holders, resource): ${sumQuantities(holders.map(p, amountOf(p, resource + '-request')))}

  # The node that a pod's affinity names, as the allocator and the DaemonSet controller write it, or ''.
  pinnedTo(pod): >-
    ${pod.spec.?affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[?0].matchFields.orValue([])
      .filter(f, f.key == 'metadata.name' && f.operator == 'In').last().?values[?0].orValue('')}
