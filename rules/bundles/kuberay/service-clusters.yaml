kind: Library
description: Which clusters a RayService needs.
public: [serviceProblems, timedOut, stopping, runs, activeName, pendingName, pendingCluster, newest, ownClusters,
  configNotes, addedGroups, needsCluster, retiredNote]

let:
  timeout:
    $given: {text: "${coalesce([self.annotation('ray.io/initializing-timeout')])}"}
    $do: "${isInt(text) ? text + 's' : text}"
  upgradeType: ${self.spec.?upgradeStrategy.type.orValue('NewCluster')}
  serviceProblems:
    - $splice: ${nameProblems(47)}
    - $splice: ${specProblems}
    - $if: ${!empty(head.?headService.metadata.name)}
      $then: the headService must have no name, since each cluster needs one of its own
    - $if: ${!(upgradeType in ['NewCluster', 'None'])}
      $then: upgradeStrategy.type must be NewCluster or None
    - $given: {text: "${timeout}"}
      $if: ${!isDuration(text) || duration(text) <= duration('0s')}
      $then: ray.io/initializing-timeout must be a duration above 0, such as 10m or 600

  readiness: ${self.condition('Ready').orValue({})}
  timedOut: >-
    ${readiness.?reason.orValue('') == 'InitializingTimeout'
      || (readiness.?reason.orValue('') == 'Initializing' && empty(serviceProblems) && !stopping && timeout.hasValue()
        && endpointCount == 0 && reached(timestamp(readiness.lastTransitionTime) + duration(timeout.value())))}
  # A suspension that has begun is carried through.
  stopping: ${empty(serviceProblems) && (self.spec.?suspend.orValue(false) || self.isTrue('Suspending'))}
  runs: ${empty(serviceProblems) && !stopping && !timedOut && !self.deleting()}

  activeName: ${stored.?activeServiceStatus.rayClusterName.orValue('')}
  pendingName: ${stored.?pendingServiceStatus.rayClusterName.orValue('')}
  ownClusters: ${clusters.list(self.metadata.namespace, originLabels)}
  activeCluster: {$if: "${activeName != ''}", $then: "${clusters.get(activeName)}"}
  pendingCluster: {$if: "${pendingName != ''}", $then: "${clusters.get(pendingName)}"}
  newest: {$if: "${pendingName != ''}", $then: "${pendingCluster}", $else: "${activeCluster}"}

  groupsNote: operon.dev/ray-groups
  retiredNote: operon.dev/ray-retired
  configNotes:
    ${shapeNote}: ${shapeOf(spec)}
    ${groupsNote}: ${string(groups.size())}

  # A cluster without notes was made by the former operator, and counts as current.
  notedGroups: ${math.least(int(newest.annotation(groupsNote).orValue(string(groups.size()))), groups.size())}
  fits:
    $let:
      asNoted: "${shapeOf(merge(spec, {'workerGroupSpecs': groups.slice(0, notedGroups)}))}"
    $do: ${newest.annotation(shapeNote).orValue(asNoted) == asNoted}
  addedGroups: "${fits ? groups.slice(notedGroups, groups.size()) : []}"
  needsCluster: "${newest.hasValue() ? !fits && upgradeType != 'None' : pendingName == ''}"
