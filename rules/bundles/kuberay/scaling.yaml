kind: Library
description: Which Pods of a RayCluster must go, and which are missing.
public: [heads, workers, shape, wantedReplicas, suspending, clearing, unwantedHeads, unwantedWorkers, makesPods, headName,
  missingWorkers, slotsInUse]

let:
  heads: ${headsOf(name)}
  workers: ${podsOf(name).filter(pod, pod.metadata.labels['ray.io/node-type'] == 'worker')}
  shape: ${shapeOf(spec)}

  # A suspension that has begun is carried through.
  suspending: ${spec.?suspend.orValue(false) || self.isTrue('RayClusterSuspending')}
  outdated: >-
    ${spec.?upgradeStrategy.type.orValue('') == 'Recreate' && heads.exists(pod, pod.annotation(shapeNote).orValue(shape) != shape)}
  clearing: ${suspending || outdated}

  headLostForGood: >-
    ${self.annotation('ray.io/disable-provisioned-head-restart').orValue('') == 'true'
      && self.isTrue('RayClusterProvisioned') && empty(heads)}
  makesPods: ${!clearing && !headLostForGood}

  # A cluster's head always has the same name, so the server refuses a second one.
  headName: "${prefix(name)}-head${params.deterministicHeadName ? '' : '-' + tag('head')}"

  unwantedHeads: ${heads.filter(pod, isDead(pod))}
  unwantedWorkers: ${groups.map(group, unwantedReplicas(group)).flatten(2)}

  # A slot is a group and an index in it. Each has the UID of a Pod that fills it.
  slotsInUse: ${workers.groupBy(pod, slot(groupOf(pod), indexOf(pod))).transformMap(key, members, members[0].metadata.uid)}
  workerNames: ${workers.groupBy(pod, pod.metadata.name)}

defs:
  prefix(text): ${text.substring(0, math.least(text.size(), 50)).lowerAscii()}
  groupOf(pod): ${pod.label('ray.io/group').orValue('')}
  indexOf(pod): ${pod.label('ray.io/worker-group-replica-index').orValue('')}
  slot(groupName, index): ${groupName}/${index}
  namedIn(group): ${group.?scaleStrategy.workersToDelete.orValue([])}

  wantedReplicas(group): >-
    ${group.?suspend.orValue(false) ? 0 : math.least(math.greatest(group.replicas, group.minReplicas), group.maxReplicas)}

  isDead(pod):
    $let:
      phase: ${pod.?status.phase.orValue('')}
      rayEnded: >-
        ${pod.?status.containerStatuses.orValue([]).exists(c, c.name == pod.spec.containers[0].name && c.?state.terminated.hasValue())}
    $do: ${phase in ['Failed', 'Succeeded'] || (phase == 'Running' && pod.spec.?restartPolicy.orValue('') == 'Never' && rayEnded)}

  # A replica is the list of its Pods, one for each host.
  replicasOf(group): >-
    ${workers.filter(pod, groupOf(pod) == group.groupName)
      .groupBy(pod, group.numOfHosts > 1 ? pod.label('ray.io/worker-group-replica-name').orValue(pod.metadata.name) : pod.metadata.name)
      .values()}

  isBroken(replica, group): >-
    ${replica.size() < group.numOfHosts || replica.exists(pod, isDead(pod) || pod.metadata.name in namedIn(group))}

  unwantedReplicas(group):
    $let:
      replicas: ${replicasOf(group)}
      staying: ${replicas.filter(replica, !isBroken(replica, group) && !replica.exists(pod, pod.deleting()))}
      # Under autoscaling only Ray knows which Pods are idle.
      surplus: "${autoscaling && !params.randomPodDelete ? 0 : math.greatest(staying.size() - wantedReplicas(group), 0)}"
    $if: ${group.?suspend}
    $then: ${replicas}
    $else:
      - $splice: ${replicas.filter(replica, isBroken(replica, group))}
      - $if: ${surplus > 0}
        $splice: ${staying.sortBy(replica, cheapestFirst(replica)).slice(0, surplus)}

  cheapestFirst(replica):
    - ${replica.all(pod, pod.isTrue('Ready'))}
    - "${isInt(indexOf(replica[0])) ? -int(indexOf(replica[0])) : 0}"

  # A new Pod's name follows from its slot and from the last Pod that was seen there. So it stays the same until the
  # Pod itself has been seen, and a create whose answer was lost cannot make a second one.
  missingWorkers(group, lastInSlots):
    $let:
      missing: ${wantedReplicas(group) - replicasOf(group).size()}
    $if: ${missing > 0}
    $then:
      $let:
        template: ${workerTemplate(group)}
        free: ${lists.range(wantedReplicas(group)).filter(index, !(slot(group.groupName, index) in slotsInUse))}
      $do:
        - $for:
            index: ${free.slice(0, math.least(missing, free.size()))}
            host: ${lists.range(group.numOfHosts)}
          $let:
            seed: ["${group.groupName}", "${index}", "${lastInSlots[?slot(group.groupName, index)]}"]
          $merge: ${template}
          metadata:
            name: ${workerName(group, [seed, host])}
            labels:
              ray.io/worker-group-replica-index: ${string(index)}
              ray.io/worker-group-replica-name: {$if: "${group.numOfHosts > 1}", $then: "${group.groupName}-${tag(seed)}"}
              ray.io/replica-host-index: {$if: "${group.numOfHosts > 1}", $then: "${string(host)}"}
    $else: []

  workerName(group, seed):
    $let:
      start: ${prefix(name + '-' + group.groupName)}-worker-
      first: ${start}${tag(seed)}
    $do: "${first in workerNames || first in namedIn(group) ? start + tag([seed, first]) : first}"
