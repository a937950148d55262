kind: Library
description: Chooses a node and GPUs for self, a worker that waits.
public: [placement, whyNoPlacement]

let:
  poolName: ${self.annotation('tensor-fusion.ai/gpupool').orValue('')}
  wantedCount: ${countOf(self)}
  wantedTflops: ${amountOf(self, 'tflops-request')}
  wantedVram: ${amountOf(self, 'vram-request')}
  model: ${self.annotation('tensor-fusion.ai/gpu-model').orValue('')}
  modelNames: ${[model] + params.gpuModels.filter(m, m.model == model && has(m.fullModelName)).map(m, m.fullModelName)}

  placementMode: >-
    ${schedulingTemplates.get(pools.get(poolName).?spec.schedulingConfigTemplate.orValue('')).?spec.placement.mode.orValue('')}
  spreadsNodes: ${placementMode == 'LowLoadFirst'}
  spreadsGpus: ${placementMode in ['LowLoadFirst', 'NodeCompactGPULowLoad']}

  holdings: >-
    ${holdersIn('').filter(p, p.metadata.uid != self.metadata.uid)
      .map(p, gpuIdsOf(p).map(id, {'gpu': id, 'pod': p})).flatten().groupBy(h, h.gpu)}

  # Only nodes with a load have to be rated. The idle ones are all alike, and go by name.
  loadedGpus: ${holdings.keys().filter(id, holdings[id].exists(h, takesRoom(h.pod)))}
  loaded: ${loadedGpus.groupBy(id, nodeOfGpu(gpus.get(id)))}
  loadedInOrder: >-
    ${loaded.keys().filter(name, name != '').map(name, rateNode(name)).filter(n, n.hasGpus)
      .sortBy(n, spreadsNodes ? n.load : -n.load).map(n, n.name)}
  idle: ${nodes.list().map(n, n.metadata.name).filter(name, !(name in loaded))}

  bestLoaded: ${loadedInOrder[?loadedInOrder.takeWhile(name, obstacle(name) != '').size()]}
  bestIdle: ${idle[?idle.takeWhile(name, !rateNode(name).hasGpus || obstacle(name) != '').size()]}

  placement:
    $given:
      best: "${spreadsNodes ? bestIdle.or(bestLoaded) : bestLoaded.or(bestIdle)}"
    node: ${best}
    gpus: >-
      ${gpusOf(best).map(g, rateGpu(g)).filter(g, g.fits).sortBy(g, spreadsGpus ? g.load : -g.load)
        .slice(0, wantedCount).map(g, g.name)}

  whyNoPlacement:
    $first:
      - $given:
          name: ${loadedInOrder.first().or(idle.filter(name, rateNode(name).hasGpus).first())}
        $do: no node that has the GPUs can take the pod; one of them, ${name}, ${obstacle(name)}
      - >-
        no node of GPUPool "${poolName}" has ${wantedCount} running ${model == '' ? '' : model + ' '}GPU(s)
        with ${wantedTflops} TFLOPS and ${wantedVram} of VRAM free

  avoided: ${avoidedBy(workloadOf(self))}

defs:
  gpusOf(name): "${gpus.list({'tensor-fusion.ai/managed-by': name})}"
  takesRoom(pod): ${amountOf(pod, 'vram-request') > quantity(0) || amountOf(pod, 'tflops-request') > quantity(0)}
  holdersOfGpu(gpu): ${holdings[?gpu.metadata.name].orValue([]).map(h, h.pod)}
  isOffered(gpu): >-
    ${gpu.label('tensor-fusion.ai/gpupool').orValue('') == poolName && gpu.?status.phase.orValue('') == 'Running'
      && gpu.?status.usedBy.orValue('') in ['', 'tensor-fusion'] && has(gpu.?status.capacity)
      && (model == '' || gpu.?status.gpuModel.orValue('') in modelNames)}
  part(used, capacity): "${used > quantity(0) && capacity > quantity(0) ? used.asApproximateFloat() / capacity.asApproximateFloat() : 0.0}"

  rateGpu(gpu):
    $let:
      holders: ${holdersOfGpu(gpu)}
      tflops: ${quantity(gpu.?status.capacity.tflops.orValue(0))}
      vram: ${quantity(gpu.?status.capacity.vram.orValue(0))}
      usedTflops: ${requested(holders, 'tflops')}
      usedVram: ${requested(holders, 'vram')}
    name: ${gpu.metadata.name}
    fits: ${isOffered(gpu) && usedTflops + wantedTflops <= tflops && usedVram + wantedVram <= vram}
    load: ${70.0 * part(usedVram, vram) + 30.0 * part(usedTflops, tflops)}

  rateNode(name):
    $let:
      all: ${gpusOf(name)}
      # A node of another pool is not worth rating.
      rated: "${all.exists(g, isOffered(g)) ? all.map(g, rateGpu(g)) : []}"
    name: ${name}
    hasGpus: ${rated.filter(g, g.fits).size() >= wantedCount}
    # Rounded, so that the order in which equal loads were added up breaks no tie.
    load: ${math.round(1000.0 * ([0.0] + rated.map(g, double(g.load))).sum() / double(math.greatest(rated.size(), 1)))}

  obstacle(name):
    $let:
      node: ${nodes.get(name)}
    $first:
      - $if: ${!node.hasValue()}
        $then: does not exist
      - $if: ${name in avoided}
        $then: could not take another pod of this workload a moment ago
      - $if: ${gpusOf(name).map(g, holdersOfGpu(g).map(p, p.metadata.uid)).flatten().distinct().size() >= 256}
        $then: has 256 workers, which is the most
      - ${obstacleOn(node.value())}
