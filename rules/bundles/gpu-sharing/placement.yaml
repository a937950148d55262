kind: Library
description: Chooses a node and GPUs for self, a worker that waits.
public: [placement, whyNoPlacement]

let:
  poolName: ${self.annotation('tensor-fusion.ai/gpupool').orValue('')}
  model: ${self.annotation('tensor-fusion.ai/gpu-model').orValue('')}
  placementMode: >-
    ${schedulingTemplates.get(pools.get(poolName).?spec.schedulingConfigTemplate.orValue('')).?spec.placement.mode.orValue('')}
  spreadsGpus: ${placementMode in ['LowLoadFirst', 'NodeCompactGPULowLoad']}

  ask:
    pool: ${poolName}
    count: ${countOf(self)}
    tflops: ${amountOf(self, 'tflops-request')}
    vram: ${amountOf(self, 'vram-request')}
    models: >-
      ${model == '' ? [] : [model] + params.gpuModels.filter(m, m.model == model && has(m.fullModelName)).map(m, m.fullModelName)}
    spreads: ${placementMode == 'LowLoadFirst'}
    except: ${ownHold}

  favourite: ${bestNodeFor(ask)}
  runnerUp: >-
    ${firstOf(groupsFor(ask).map(group, group[?group.takeWhile(n, !hasGpusFor(ask, n) || obstacle(n.name) != '').size()]), ask.spreads)}

  placement:
    $given:
      best: "${favourite.hasValue() && obstacle(favourite.value()) != '' ? runnerUp : favourite}"
    node: ${best}
    gpus: "${gpusFor(ask, best).sortBy(g, spreadsGpus ? g.load : -g.load).slice(0, ask.count).map(g, g.name)}"

  whyNoPlacement:
    $first:
      - $given: {name: "${favourite}"}
        $do: no node that has the GPUs can take the pod; one of them, ${name}, ${obstacle(name)}
      - >-
        no node of GPUPool "${poolName}" has ${ask.count} running ${model == '' ? '' : model + ' '}GPU(s)
        with ${ask.tflops} TFLOPS and ${ask.vram} of VRAM free

  avoided: ${avoidedBy(workloadOf(self))}

defs:
  obstacle(name):
    $let:
      node: ${nodes.get(name)}
    $first:
      - $if: ${!node.hasValue()}
        $then: does not exist
      - $if: ${name in avoided}
        $then: could not take another pod of this workload a moment ago
      - $if: ${roomOn(name, ask.except).workers >= 256}
        $then: has 256 workers, which is the most
      - ${obstacleOn(node.value())}
