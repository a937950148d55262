kind: Library
description: What becomes of a RayCluster's Pods as a whole, and of its head.
public: [clusterPods, heads, withRole, shape, recreates, suspending, clearing, unwantedHeads, makesPods, headName, prefix, isDead, isOutdated]

let:
  clusterPods: ${podsOf(name)}
  heads: ${withRole(clusterPods, 'head')}
  shape: ${shapeOf(spec)}
  recreates: ${spec.?upgradeStrategy.type.orValue('') == 'Recreate'}

  # A suspension that has begun is carried through.
  suspending: ${spec.?suspend.orValue(false) || self.isTrue('RayClusterSuspending')}
  clearing: ${suspending || heads.exists(pod, isOutdated(pod))}

  headLostForGood: >-
    ${self.annotation('ray.io/disable-provisioned-head-restart').orValue('') == 'true'
      && self.isTrue('RayClusterProvisioned') && empty(heads)}
  makesPods: ${!clearing && !headLostForGood}

  # A cluster's head always has the same name, so the server refuses a second one.
  headName: "${prefix(name)}-head${params.deterministicHeadName ? '' : '-' + tag('head')}"
  unwantedHeads: ${heads.filter(pod, isDead(pod))}

defs:
  withRole(some, role): ${some.filter(pod, pod.metadata.labels['ray.io/node-type'] == role)}
  prefix(text): ${text.substring(0, math.least(text.size(), 50)).lowerAscii()}
  isOutdated(pod): ${recreates && pod.annotation(shapeNote).orValue(shape) != shape}

  isDead(pod):
    $let:
      phase: ${pod.?status.phase.orValue('')}
      rayEnded: >-
        ${pod.?status.containerStatuses.orValue([]).exists(c, c.name == pod.spec.containers[0].name && c.?state.terminated.hasValue())}
    $do: ${phase in ['Failed', 'Succeeded'] || (phase == 'Running' && pod.spec.?restartPolicy.orValue('') == 'Never' && rayEnded)}
