kind: Library
description: What a GPUResourceQuota bounds. An amount that is absent or 0 is no bound.
public: [quotaBreaches]

let:
  measures:
    - {side: requests, resource: tflops, single: maxRequests, annotation: tflops-request}
    - {side: requests, resource: vram, single: maxRequests, annotation: vram-request}
    - {side: limits, resource: tflops, single: maxLimits, annotation: tflops-limit}
    - {side: limits, resource: vram, single: maxLimits, annotation: vram-limit}
  shareKeys: ${(measures.map(m, m.annotation) + ['gpu-count']).map(key, 'tensor-fusion.ai/' + key)}

  # Here self is a worker that waits.
  usedByOthers: ${usedIn(self.metadata.namespace, ownHold)}
  quotaBreaches:
    - $for:
        quota: ${quotas.list(self.metadata.namespace)}
        bound: ${boundsOnSelf(quota)}
      $do: GPUResourceQuota "${quota.metadata.name}" allows no more than ${bound.most} in spec.${bound.field}

memos:
  # What the holders of a namespace use, but for the one with a UID. Those that ask for the same are read once.
  usedIn(space, except):
    $let:
      holders: ${holdersIn(space).filter(p, p.metadata.uid != except)}
      alike: ${holders.groupBy(p, toJSON(shareKeys.map(key, p.annotation(key).orValue('')))).values()}
    workers: ${holders.size()}
    amounts:
      $for: {measure: "${measures}"}
      ${measure.annotation}: ${sumQuantities(alike.map(pods, charged(pods[0], measure) * pods.size()))}

defs:
  charged(pod, measure): ${amountOf(pod, measure.annotation) * countOf(pod)}
  singleBound(quota, measure): ${quantity(quota.?spec.single[?measure.single][?measure.resource].orValue(0))}
  totalBound(quota, measure): ${quantity(quota.?spec.total[?measure.side][?measure.resource].orValue(0))}
  maxWorkers(quota): ${quota.?spec.total.maxWorkers.orValue(32768)}

  # The bounds that self would pass.
  boundsOnSelf(quota):
    - $for: {measure: "${measures}"}
      $let: {most: "${singleBound(quota, measure)}"}
      $if: ${most > quantity(0) && amountOf(self, measure.annotation) > most}
      field: single.${measure.single}.${measure.resource}
      most: ${string(most)}
    - $let: {most: "${quota.?spec.single.maxGPUCount.orValue(0)}"}
      $if: ${most > 0 && countOf(self) > most}
      field: single.maxGPUCount
      most: ${string(most)}
    - $for: {measure: "${measures}"}
      $let: {most: "${totalBound(quota, measure)}"}
      $if: ${most > quantity(0) && usedByOthers.amounts[measure.annotation] + charged(self, measure) > most}
      field: total.${measure.side}.${measure.resource}
      most: ${string(most)}
    - $if: ${usedByOthers.workers >= maxWorkers(quota)}
      field: total.maxWorkers
      most: ${string(maxWorkers(quota))}
---
kind: Rule
name: quota
description: Sums up what the holders of a namespace use.
when: ${params.standalone}
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUResourceQuota}
minInterval: 1s

let:
  used: ${usedIn(self.metadata.namespace, '')}
  available:
    $merge:
      $for: {measure: "${measures}"}
      $let: {most: "${totalBound(self, measure)}"}
      ${measure.side}.${measure.resource}: "${most > quantity(0) ? percentLeft(used.amounts[measure.annotation], most) : '100'}"
    workers: "${maxWorkers(self) > 0 ? percentLeft(quantity(used.workers), quantity(maxWorkers(self))) : '0.00'}"
  threshold: ${self.?spec.total.alertThresholdPercent.orValue(95)}
  scarce: ${available.keys().filter(key, double(available[key]) < double(100 - threshold))}

defs:
  percentLeft(taken, most): ${'%.2f'.format([math.greatest(0.0, 100.0 * (most - taken).asApproximateFloat() / most.asApproximateFloat())])}

status:
  used:
    $merge:
      $for: {side: [requests, limits]}
      ${side}:
        $for: {measure: "${measures.filter(m, m.side == side)}"}
        ${measure.resource}: ${used.amounts[measure.annotation]}
    workers: ${used.workers}
  availablePercent: ${available}

conditions:
  Ready:
    status: ${empty(scarce)}
    reason: "${empty(scarce) ? 'CapacitySufficient' : 'AlertThresholdReached'}"
    message: {$if: "${!empty(scarce)}", $then: "More than ${threshold}% is used of ${scarce.join(', ')}"}
