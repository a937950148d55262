kind: Library
description: >-
  Taking over from the Dynamo operator without a restart. Workers keep their names while the bundle's own hash of them
  stays the same, and a workload keeps its pod template until the one that the bundle wants for it changes.
public: [keptKey, outdatedKey, honouredHash, takeoverAnnotations, isOutdated, keptRecord, keptCliques]

let:
  # On a graph: the bundle's hash, and the operator's that stands for it.
  hashRecordKey: inference.operon.dev/worker-hash
  # On a workload: the hash of the template that the live one stands in for. A PodCliqueSet has one for each clique.
  keptKey: inference.operon.dev/kept-template
  # On a component: it was edited while no operator ran, so its pods are out of date.
  outdatedKey: inference.operon.dev/outdated

  secondHashKey: nvidia.com/current-worker-hash-v2
  operatorsHashes: ${[?self.annotation('nvidia.com/current-worker-hash'), ?self.annotation(secondHashKey)].compact()}

  # The operator's hash of the workers, as an optional, for as long as it is honoured.
  honouredHash:
    $let:
      record: ${self.annotation(hashRecordKey).orValue('').split('=')}
    $first:
      - {$if: "${record.size() == 2 && record[0] == ownHash}", $then: "${record[1]}"}
      - {$if: "${!onGrove && isAtRest && liveHash.orValue(ownHash) != ownHash}", $then: "${liveHash}"}

  # The operator has finished with the graph, and operon has not begun. 1.1 gives a multinode graph no hash.
  isAtRest: >-
    ${isObserved(self) && !updateIsOpen(self) && graphComponents.all(c, isUntouched(c))
      && (!empty(operatorsHashes) || spansNodes)}

  # The generation that has every worker, if no other is on its way.
  liveHash:
    $let:
      workers: ${newestFirst(graphComponents.filter(c, isWorker(c.?spec) && c.label('nvidia.com/dynamo-worker-hash').hasValue()))}
      newest: ${generationOf(workers[0])}
      served: ${workers.filter(c, generationOf(c) == newest).map(c, serviceNameOf(c))}
    $first:
      - {$if: "${empty(workerNames) && !empty(graphComponents)}", $then: "${operatorsHashes.first()}"}
      - $if: ${!empty(workers) && sets.contains(served, workerNames) && (served.size() == workers.size() || newest in operatorsHashes)}
        $then: ${newest}

  # A patch for the graph's annotations; absent if they need none.
  takeoverAnnotations:
    $first:
      - $given: {honoured: "${honouredHash}"}
        ${hashRecordKey}: ${ownHash}=${honoured}
      - $if: ${[hashRecordKey, secondHashKey].exists(key, self.annotation(key).hasValue())}
        ${hashRecordKey}: null
        ${secondHashKey}: null

  # Whether the spec has changed since an operator last acted on it.
  hasUnseenEdit: ${self.?status.?observedGeneration.orValue(self.metadata.generation) < self.metadata.generation}

defs:
  # Whether operon has yet to write it as a child.
  isUntouched(object): ${!object.label('bundle.operon.dev/inference').hasValue()}

  # live is the component as it stands, if it does.
  isOutdated(live, svc): >-
    ${live.hasValue() && (live.annotation(outdatedKey).hasValue() || (isUntouched(live) && hasUnseenEdit
      && fingerprint(withoutNulls(live.?spec.orValue({})), entryOn(live)) != fingerprint(svc, entryFor(svc.serviceName))))}

  # For a component's workload: its record if it keeps its live template, as an optional.
  keptRecord(live, wanted):
    $let:
      record: ${live.annotation(keptKey).orValue('')}
      isCurrent: "${hasGraph ? !self.annotation(outdatedKey).hasValue() : !hasUnseenEdit}"
    $if: ${live.hasValue() && (record != '' || isUntouched(live))}
    $first:
      # Until the graph has rewritten the component, what the bundle wants is not known. An old generation stays so.
      - {$if: "${hasGraph && isUntouched(self)}", $then: pending}
      - {$if: "${record == hash(wanted) || (record in ['', 'pending'] && isCurrent)}", $then: "${hash(wanted)}"}

  # For a PodCliqueSet: the records of the cliques that keep their live templates. wanted has the templates by name.
  keptCliques(live, wanted):
    $let:
      records: ${jsonMap(live.annotation(keptKey)).orValue({})}
      isFirstSight: ${isUntouched(live) && !hasUnseenEdit}
    $do:
      $for:
        clique: ${live.?spec.?template.?cliques}
      $if: ${clique.name in wanted && (isFirstSight || (clique.name in records && records[clique.name] == hash(wanted[clique.name])))}
      ${clique.name}: ${hash(wanted[clique.name])}
