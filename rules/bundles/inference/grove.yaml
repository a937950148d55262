kind: Library
description: A graph as one Grove PodCliqueSet.
public: [queueName, shortSetName, setName, liveCliqueSet, groveServices, cliqueSet, hasGroup, nameCost, liveCliqueTemplate]

sources:
  cliqueSets:
    apiVersion: grove.io/v1alpha1
    kind: PodCliqueSet
    namespace: ${params.restrictedNamespace}
    when: ${params.grove != 'disabled'}
  queues: {apiVersion: scheduling.run.ai/v2, kind: Queue, when: "${params.kaiScheduler != 'disabled'}"}

let:
  queueName: ${nonEmpty(annotationOf(self.metadata, 'nvidia.com/kai-scheduler-queue').trim()).orValue('dynamo')}

  # Grove builds the names of pods from those of the set, a group and a clique, which get 45 characters in all.
  shortSetName:
    $let:
      room: ${math.greatest(8, 45 - (declaredServices.transformList(name, svc, nameCost(name, svc)) + [0]).max())}
    $if: ${graphName.size() <= room}
    $then: ${graphName}
    $else: ${graphName.substring(0, room - 5)}-${fnv32a(graphName).substring(4)}
  # The set names a Service too, so a new one has no dots.
  setName: "${cliqueSets.get(shortSetName).hasValue() ? shortSetName : dashed(shortSetName)}"
  liveCliqueSet: ${cliqueSets.get(setName)}

  # Resolved, and in the order of the graph's components.
  groveServices:
    - $for:
        name: ${inNotedOrder(serviceNames)}
      $let:
        svc: ${resolved(withRestart(servicesByName[name]), entryFor(name))}
      $do: ${withLiveType(svc, [?liveCliqueTemplate(name).?labels, ?liveSelector(childName(name))])}
  wantedCliques: ${groveServices.map(svc, cliquesOf(svc)).flatten()}

defs:
  # live is the set as it stands, if it does.
  cliqueSet(live):
    $let:
      liveTemplate: ${live.?spec.?template.orValue({})}
      liveCliques: ${liveTemplate.?cliques.orValue([])}
      liveGroups: ${liveTemplate.?podCliqueScalingGroups.orValue([])}
      kept: "${keptCliques(live, wantedCliques.transformMapEntry(i, c, {c.name: c.pick(podsOfClique)}))}"
      groups: ${groveServices.filter(svc, hasGroup(svc)).map(svc, scalingGroup(svc))}
      grouped: ${groups.map(group, group.cliqueNames).flatten()}
      cliques: ${inLiveOrder(wantedCliques, liveCliques).map(c, asLiveClique(c, named(liveCliques, c.name), kept, grouped))}
      annotations:
        $merge: ${self.spec.?annotations}
        ${keptKey}: ${nonEmpty(kept).optMap(records, toJSON(records))}
      labels:
        $merge: ${self.spec.?labels}
        nvidia.com/dynamo-graph-deployment-name: {$if: "${podsOf12 || setName != graphName}", $then: "${graphName}"}
    apiVersion: grove.io/v1alpha1
    kind: PodCliqueSet
    metadata:
      name: ${setName}
      labels: ${nonEmpty(labels)}
      annotations: ${nonEmpty(annotations)}
    spec:
      replicas: 1
      template:
        headlessServiceConfig: {publishNotReadyAddresses: true}
        terminationDelay: ${duration(params.groveTerminationDelay)}
        topologyConstraint: ${liveTemplate.?topologyConstraint.or(packing(self.spec))}
        cliqueStartupType:
          $if: ${cliques.exists(c, has(c.spec.startsAfter))}
          $then: CliqueStartupTypeExplicit
          $else: CliqueStartupTypeAnyOrder
        cliques: ${cliques}
        podCliqueScalingGroups: ${nonEmpty(inLiveOrder(groups, liveGroups).map(g, asLiveGroup(g, named(liveGroups, g.name))))}
        resourceClaimTemplates:
          $first:
            - ${liveTemplate.?resourceClaimTemplates}
            - ${nonEmpty(groveServices.map(svc, rankClaims(svc)).flatten())}

  # Names

  hasGroup(svc): ${isMultinode(svc) || sharesMemoryAcrossPods(svc)}
  ranksOf(svc): "${sharesMemoryAcrossPods(svc) ? lists.range(nodeCount(svc)) : []}"

  cliqueNames(name, svc):
    $let:
      s: ${name.lowerAscii()}
    $first:
      - {$if: "${sharesMemoryAcrossPods(svc)}", $then: "${ranksOf(svc).map(rank, rankCliques(name, svc, rank)).flatten()}"}
      - {$if: "${isMultinode(svc)}", $then: ["${s}-ldr", "${s}-wkr"]}
      - ["${s}"]

  # The memory server's clique, and that of the engines.
  rankCliques(name, svc, rank):
    $let:
      s: ${name.lowerAscii()}
    $do:
      - ${s}-gms-${rank}
      - $first:
          - {$if: "${!isMultinode(svc)}", $then: "${s}"}
          - {$if: "${rank == 0}", $then: "${s}-ldr"}
          - ${s}-wkr-${rank}

  # The characters that a service adds to the set's name.
  nameCost(name, svc): "${name.size() + (hasGroup(svc) ? cliqueNames(name, svc).map(clique, clique.size()).max() : 0)}"

  # The last of a service's cliques, as it stands in the cluster. That is never a memory server's.
  liveCliqueTemplate(name): >-
    ${named(liveCliqueSet.?spec.?template.?cliques.orValue([]), cliqueNames(name, declaredServices[name]).last().value())}

  # Cliques and groups

  cliquesOf(svc):
    $let:
      names: ${cliqueNames(svc.serviceName, svc)}
    $first:
      - {$if: "${sharesMemoryAcrossPods(svc)}", $then: "${ranksOf(svc).map(rank, cliquesOfRank(svc, rank)).flatten()}"}
      - $if: ${isMultinode(svc)}
        $then:
          - $merge: ${clique(svc, names[0], podSpec(svc, leaderNode))}
            spec:
              startsAfter: {$if: "${backendOf(svc) == 'trtllm'}", $then: ["${names[1]}"]}
          - $merge: ${clique(svc, names[1], podSpec(svc, followerNode))}
            spec:
              replicas: ${nodeCount(svc) - 1}
              minAvailable: ${nodeCount(svc) - 1}
      - - $merge: ${clique(svc, names[0], podSpec(svc, singleNode))}
          topologyConstraint: ${packing(svc)}
          spec:
            replicas: ${templateReplicas(svc)}

  cliquesOfRank(svc, rank):
    $let:
      names: ${rankCliques(svc.serviceName, svc, rank)}
    $do:
      - $merge: ${clique(svc, names[0], serverPod(svc, rank))}
        labels: ${discoveryLabels.transformMap(key, value, null)}
      - $merge:
          - ${clique(svc, names[1], enginePod(svc, rank))}
          - spec: {startsAfter: ["${names[0]}"]}
          - $if: ${failsOverAcrossPods(svc)}
            labels: ${engineGroupMember}
            spec: {replicas: "${1 + shadowsOf(svc)}"}

  # Grove refuses a group of 0, and makes a clique of 0 one of 1. The step that scales takes either to 0.
  templateReplicas(svc): ${math.greatest(1, replicasOf(svc))}

  clique(svc, name, pod):
    $let:
      onKai: ${featureOn('kaiScheduler') && pod.?schedulerName.orValue('kai-scheduler') == 'kai-scheduler'}
    name: ${name}
    labels:
      $merge:
        - nvidia.com/selector: ${childName(svc.serviceName)}
          nvidia.com/dynamo-component: ${svc.serviceName}
          nvidia.com/dynamo-sub-component-type: ${nonEmpty(svc.?subComponentType)}
          nvidia.com/dynamo-base-model-hash: ${modelHash(svc)}
        - ${metricsLabel(self.metadata)}
        - ${svc.?labels}
        - ${svc.?extraPodMetadata.?labels}
        - {$if: "${discoversNatively(svc)}", $then: "${discoveryLabels}"}
      nvidia.com/dynamo-graph-deployment-name: ${graphName}
      nvidia.com/dynamo-component-type: ${nonEmpty(typeOf(svc))}
      nvidia.com/dynamo-namespace: ${svc.dynamoNamespace}
      kai.scheduler/queue: {$if: "${onKai}", $then: "${queueName}"}
    annotations: ${passedOn(merge([svc.annotations, svc.?extraPodMetadata.?annotations]))}
    spec:
      roleName: ${name}
      replicas: 1
      minAvailable: 1
      podSpec:
        $merge: ${pod}
        schedulerName: {$if: "${onKai}", $then: kai-scheduler}

  scalingGroup(svc):
    $let:
      sharing:
        - $for:
            rank: ${ranksOf(svc)}
          name: ${rankClaimName(svc, rank)}
          scope: PerReplica
          filter: {childCliqueNames: "${rankCliques(svc.serviceName, svc, rank)}"}
    name: ${svc.serviceName.lowerAscii()}
    cliqueNames: ${cliqueNames(svc.serviceName, svc)}
    replicas: ${templateReplicas(svc)}
    minAvailable: 1
    topologyConstraint: ${packing(svc)}
    resourceSharing: ${nonEmpty(sharing)}

  rankClaimName(svc, rank): ${svc.serviceName}-gpu-rank-${rank}
  rankClaims(svc):
    - $for:
        rank: ${ranksOf(svc)}
      name: ${rankClaimName(svc, rank)}
      templateSpec: ${claimTemplateSpec(svc, 'gpu')}
