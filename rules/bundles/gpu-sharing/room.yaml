kind: Library
description: What is free on the GPUs of each node. It is kept in memos, so a placement has only its own node rated anew.
public: [roomOn, groupsFor, firstOf, bestNodeFor, gpusFor, hasGpusFor]

# An ask is what a pod wants of GPUs; see placement.yaml. except is the UID of a holder that does not count, or ''.
memos:
  rateGpu(name, except):
    $let:
      gpu: ${gpus.get(name).orValue({})}
      holders: ${holdersOf(name).filter(p, p.metadata.uid != except)}
      tflops: ${quantity(gpu.?status.capacity.tflops.orValue(0))}
      vram: ${quantity(gpu.?status.capacity.vram.orValue(0))}
      usedTflops: ${requested(holders, 'tflops')}
      usedVram: ${requested(holders, 'vram')}
    holders: ${holders.map(p, p.metadata.uid)}
    offered: >-
      ${gpu.?status.phase.orValue('') == 'Running' && gpu.?status.usedBy.orValue('') in ['', 'tensor-fusion'] && has(gpu.?status.capacity)}
    offer:
      name: ${name}
      pool: ${gpu.label('tensor-fusion.ai/gpupool').orValue('')}
      model: ${gpu.?status.gpuModel.orValue('')}
      tflops: ${tflops - usedTflops}
      vram: ${vram - usedVram}
      load: ${70.0 * part(usedVram, vram) + 30.0 * part(usedTflops, tflops)}

  roomOn(name, except):
    $let:
      rated: "${gpus.list({'tensor-fusion.ai/managed-by': name}).map(g, rateGpu(g.metadata.name, except))}"
      offered: ${rated.filter(g, g.offered)}
    gpus: ${offered.map(g, g.offer)}
    workers: ${rated.map(g, g.holders).flatten().distinctBy(uid, uid).size()}
    summary:
      name: ${name}
      pools: ${offered.map(g, g.offer.pool).distinct()}
      # Rounded, so that the order in which equal loads were added up breaks no tie.
      load: ${math.round(1000.0 * ([0.0] + rated.map(g, double(g.offer.load))).sum() / double(math.greatest(rated.size(), 1)))}
      mostTflops: ${offered.map(g, g.offer.tflops).sortBy(amount, amount).last()}
      mostVram: ${offered.map(g, g.offer.vram).sortBy(amount, amount).last()}

  # Nodes are ranked in 16 groups, so that a change of one leaves the order of the other 15 as it is. A group is its names, joined by commas.
  nodeGroups(): ${nodes.list().map(n, n.metadata.name).groupBy(name, fnv32a(name).substring(7)).values().map(names, names.join(','))}
  ranked(group, pool, spreads, except): >-
    ${group.split(',').map(name, roomOn(name, except).summary).filter(n, pool in n.pools).sortBy(n, spreads ? n.load : -n.load)}

  # The first node of a group that has the GPUs, whatever else the pod needs.
  leaderOf(group, ask):
    $let:
      inOrder: ${rankedFor(ask, group)}
    $do: ${inOrder[?inOrder.takeWhile(n, !hasGpusFor(ask, n)).size()]}
  bestNodeFor(ask): ${firstOf(nodeGroups().map(group, leaderOf(group, ask)), ask.spreads)}

defs:
  rankedFor(ask, group): ${ranked(group, ask.pool, ask.spreads, ask.except)}
  groupsFor(ask): ${nodeGroups().map(group, rankedFor(ask, group))}
  firstOf(leaders, spreads): "${leaders.unwrapOpt().sortBy(n, [spreads ? n.load : -n.load, n.name]).first().?name}"

  gpusFor(ask, name): >-
    ${roomOn(name, ask.except).gpus.filter(g,
      g.vram >= ask.vram && g.tflops >= ask.tflops && g.pool == ask.pool && (empty(ask.models) || g.model in ask.models))}
  hasGpusFor(ask, node): ${node.mostVram >= ask.vram && node.mostTflops >= ask.tflops && gpusFor(ask, node.name).size() >= ask.count}

  part(used, capacity): "${used > quantity(0) && capacity > quantity(0) ? used.asApproximateFloat() / capacity.asApproximateFloat() : 0.0}"
