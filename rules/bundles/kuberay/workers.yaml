kind: Library
description: >-
  Which workers of a RayCluster must go, and which are missing. A replica is the list of its Pods, one for each host. It fills a slot,
  which is a group and an index in it. `seen` is the rule's memory, an optional: for each slot, the UID of the last Pod that was there.
public: [wantedReplicas, unwantedWorkers, missingWorkers, seenNow]

let:
  workers: ${withRole(clusterPods, 'worker')}
  slotsInUse: ${workers.groupBy(pod, slotOf(pod)).transformMap(key, members, members[0].metadata.uid)}
  slotsByName: "${workers.transformMapEntry(i, pod, {pod.metadata.name: slotOf(pod)})}"
  replicasByGroup: "${groups.distinctBy(group, group.groupName).transformMapEntry(i, group, {group.groupName: replicasOf(group)})}"
  wasRefused: ${self.condition('ReplicaFailure').?reason.orValue('') == 'FailedCreateWorkerPod'}
  # Thousands of new Pods do not fit the memory of one pass. Those of one batch wake the rule for the next.
  podsPerBatch: 250

defs:
  groupOf(pod): ${pod.label('ray.io/group').orValue('')}
  indexOf(pod): ${pod.label('ray.io/worker-group-replica-index').orValue('')}
  hostOf(pod): ${attempt(int(pod.metadata.labels['ray.io/replica-host-index'])).orValue(0)}
  replicaOf(pod): ${pod.label('ray.io/worker-group-replica-name').orValue(pod.metadata.name)}
  slot(groupName, index): ${groupName}/${index}
  slotOf(pod): ${slot(groupOf(pod), indexOf(pod))}
  namedIn(group): ${group.?scaleStrategy.workersToDelete.orValue([])}

  wantedReplicas(group): >-
    ${group.?suspend.orValue(false) ? 0 : math.least(math.greatest(group.replicas, group.minReplicas), group.maxReplicas)}

  replicasOf(group): ${workers.filter(pod, groupOf(pod) == group.groupName).groupBy(pod, replicaOf(pod)).values()}

  # New names follow from the slot and from the last Pod that was seen there. So they stay the same until the
  # new Pods have been seen, and a create that is repeated cannot make a second one.
  seed(place, seen): ["${place}", "${seen[?place]}"]
  replicaName(group, place, seen): ${group.groupName}-${tag(seed(place, seen))}
  workerName(group, place, host, seen):
    $let:
      start: ${prefix(name + '-' + group.groupName)}-worker-
      first: ${start}${tag([seed(place, seen), host])}
      taken: ${slotsByName[?first].orValue(place) != place || first in namedIn(group)}
    $do: "${taken ? start + tag([seed(place, seen), host, first]) : first}"

  # The slots of new replicas of which the server has refused a host. They are completed, since deleting them would never end.
  unfinished(group, seen):
    $if: ${wasRefused && seen.hasValue() && replicasByGroup[group.groupName].size() <= wantedReplicas(group)}
    $then:
      - $for: {replica: "${replicasByGroup[group.groupName]}"}
        $if: >-
          ${replica.size() < group.numOfHosts && !replica.exists(pod, pod.deleting() || mustGo(pod, group))
            && replicaOf(replica[0]) == replicaName(group, slotOf(replica[0]), seen)}
        $then: ${slotOf(replica[0])}
    $else: []
  seenNow(seen): ${merge(seen.orValue({}), slotsInUse.omit(groups.map(group, unfinished(group, seen)).flatten().map(place, [place])))}

  mustGo(pod, group): ${isDead(pod) || isOutdated(pod) || pod.metadata.name in namedIn(group)}
  isBroken(replica, group, seen): ${replica.exists(pod, mustGo(pod, group)) || hasSpareHost(replica, group) || hasLostHost(replica, group, seen)}
  hasSpareHost(replica, group): ${replica.size() > group.numOfHosts || replica.exists(pod, hostOf(pod) >= group.numOfHosts)}
  hasLostHost(replica, group, seen): ${replica.size() < group.numOfHosts && !(slotOf(replica[0]) in unfinished(group, seen))}

  unwantedWorkers(seen): ${groups.map(group, unwantedReplicas(group, seen)).flatten(2)}
  unwantedReplicas(group, seen):
    $let:
      replicas: ${replicasByGroup[group.groupName]}
      staying: ${replicas.filter(replica, !isBroken(replica, group, seen) && !replica.exists(pod, pod.deleting()))}
      surplus: ${staying.size() - wantedReplicas(group)}
      # Under autoscaling only Ray knows which Pods are idle.
      shrinks: ${(!autoscaling || params.randomPodDelete) && replicas.size() > wantedReplicas(group) && surplus > 0}
    $if: ${group.?suspend}
    $then: ${replicas}
    $else:
      - $splice: ${replicas.filter(replica, isBroken(replica, group, seen))}
      - $if: ${shrinks}
        $splice: ${staying.sortBy(replica, cheapestFirst(replica)).slice(0, surplus)}

  cheapestFirst(replica):
    - ${replica.all(pod, pod.isTrue('Ready'))}
    - "${isInt(indexOf(replica[0])) ? -int(indexOf(replica[0])) : 0}"

  replicasPerBatch(group): ${math.greatest(podsPerBatch / math.greatest(group.numOfHosts, 1), 1)}
  missingWorkers(group, seen):
    $let:
      present: ${replicasByGroup[group.groupName].size()}
      batch: ${math.least(wantedReplicas(group) - present, replicasPerBatch(group))}
      free: ${lists.range(present + batch).map(index, slot(group.groupName, index)).filter(place, !(place in slotsInUse))}
      places: "${unfinished(group, seen) + (batch > 0 ? free.slice(0, batch) : [])}"
      template: ${workerTemplate(group)}
    $do:
      - $for:
          place: ${places}
          host: ${lists.range(group.numOfHosts)}
        $merge: ${template}
        metadata:
          name: ${workerName(group, place, host, seen)}
          annotations: {$if: "${recreates}", "${shapeNote}": "${shape}"}
          labels:
            ray.io/worker-group-replica-index: ${place.substring(group.groupName.size() + 1)}
            ray.io/worker-group-replica-name: {$if: "${group.numOfHosts > 1}", $then: "${replicaName(group, place, seen)}", $else: null}
            ray.io/replica-host-index: {$if: "${group.numOfHosts > 1}", $then: "${string(host)}", $else: null}
