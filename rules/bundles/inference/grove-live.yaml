kind: Library
description: What stands in a cluster with Grove, and what of it an update must leave as it is.
public: [podsOfClique, inLiveOrder, asLiveClique, asLiveGroup, scalableOf, cliqueIsReady, cliqueStatus]

sources:
  cliques: &grove
    apiVersion: grove.io/v1alpha1
    kind: PodClique
    namespace: ${params.restrictedNamespace}
    when: ${params.grove != 'disabled'}
  scalingGroups: {<<: *grove, kind: PodCliqueScalingGroup}

let:
  # The parts of a clique that its pods are made from.
  podsOfClique: [labels, annotations, spec.podSpec]
  # What Grove lets no update change. Replicas change through the scale subresource.
  fixedInClique: [spec.minAvailable, spec.startsAfter, spec.podSpec.schedulerName, resourceSharing]
  fixedInGroup: [minAvailable, replicas, resourceSharing]

defs:
  inLiveOrder(wanted, live): ${wanted.sortBy(item, [!(item.name in namesOf(live)), namesOf(live).indexOf(item.name)])}

  # live is the clique of that name in the live set, if there is one.
  asLiveClique(clique, live, kept, grouped):
    $let:
      fixed:
        - topologyConstraint
        - {$if: "${podsOf12}", $splice: "${fixedInClique}"}
        - {$if: "${podsOf12 && !(clique.name in grouped)}", $then: spec.replicas}
        - {$if: "${clique.name in kept}", $splice: "${podsOfClique}"}
    $do: ${withLiveFields(clique, live, fixed)}

  asLiveGroup(group, live): "${withLiveFields(group, live, ['topologyConstraint'] + (podsOf12 ? fixedInGroup : []))}"

  withLiveFields(wanted, live, paths): "${live.hasValue() ? merge(wanted.omit(paths), live.value().pick(paths)) : wanted}"

  # The PodClique or PodCliqueScalingGroup that Grove made for a service, as an optional.
  scalableOf(name):
    $if: ${hasGroup(declaredServices[name])}
    $then: ${scalingGroups.get(setName + '-0-' + name.lowerAscii())}
    $else: ${cliques.get(setName + '-0-' + name.lowerAscii())}
  readyField(name): "${hasGroup(declaredServices[name]) ? 'availableReplicas' : 'readyReplicas'}"

  cliqueIsReady(name):
    $let:
      live: ${scalableOf(name)}
      wanted: ${wantedReplicas(name)}
    $do: >-
      ${isObserved(live) && live.?spec.?replicas.orValue(0) == wanted
        && (wanted == 0 || ['replicas', 'updatedReplicas', readyField(name)].all(field, statusCount(live, field) == wanted))}

  cliqueStatus(name):
    $given:
      live: ${scalableOf(name)}
    componentKind: ${live.kind}
    componentName: ${live.metadata.name}
    componentNames: ["${live.metadata.name}"]
    replicas: ${statusCount(live, 'replicas')}
    updatedReplicas: ${statusCount(live, 'updatedReplicas')}
    ${readyField(name)}: ${statusCount(live, readyField(name))}
