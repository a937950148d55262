kind: Library
description: A graph's components, and the rolling update from one generation of workers to the next.
public: [ownHash, workerHash, workersBackends, graphComponents, ownComponents, oldWorkers, strayComponents, pacesUpdates,
  generationInService, updateBegun, updatedWorkers, rolling, pace, newestFirst, componentOf, serviceNameOf, generationOf,
  oldWorkersOf, rolloutLimit, oldShare, component, componentIsReady, isReplaced, componentStatus]

sources:
  components: {apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, namespace: "${params.restrictedNamespace}"}

let:
  # In 1.1, a change to these reaches the running workers. Any other makes a new generation.
  changedInPlace: [annotations, labels, serviceName, componentType, subComponentType, dynamoNamespace, replicas,
                   autoscaling, scalingAdapter, ingress, modelRef, eppConfig]
  hashed:
    $if: ${podsOf12}
    $then: ${workerNames.map(name, fingerprint(servicesByName[name], entryFor(name)))}
    $else: ${self.?spec.?services.orValue({}).transformMap(name, svc, isWorker(svc), withKVPolicy(svc).omit(changedInPlace))}
  ownHash: ${hash(hashed).substring(0, 8)}
  workerHash: ${honouredHash.orValue(ownHash)}

  workersBackends: ${workerNames.map(name, backendsShown(declaredServices[name])).flatten().distinct().sort()}

  graphComponents: "${components.list(ns, {'nvidia.com/dynamo-graph-deployment-name': graphName}).filter(c, !c.deleting())}"
  ownComponents: ${graphComponents.filter(c, c.controller().?uid.orValue('') == self.metadata.uid)}
  oldWorkers: ${newestFirst(graphComponents.filter(c, isWorker(c.?spec) && generationOf(c) != workerHash))}
  # The components that are neither wanted nor an old generation, as after a change of type.
  strayComponents: >-
    ${ownComponents.filter(c, !oldWorkers.exists(old, old.metadata.uid == c.metadata.uid)
      && !serviceNames.exists(name, componentName(name) == c.metadata.name))}

  # Multinode workers are too large to pace: their generations overlap until the new one is available.
  pacesUpdates: ${!onGrove && !spansNodes}
  generationInService:
    $first:
      - ${honouredHash}
      - ${nonEmpty(self.annotation('nvidia.com/current-worker-hash'))}
      - ${oldWorkers.first().optMap(c, generationOf(c))}
      - ${workerHash}
  # When an update is taken back midway the annotation is right again, but the workers that serve must still be paced out.
  updateBegun: ${pacesUpdates && (generationInService != workerHash || oldWorkers.exists(c, readyCount(c) > 0))}
  updatedWorkers: >-
    ${workerNames.filter(name, servingCount(componentOf(name)) >= wantedReplicas(name)
      && oldWorkersOf(name).all(c, readyCount(c) == 0))}
  rolling: ${updateBegun && updatedWorkers != workerNames}

  # The replicas that each worker service may have in its old generations and in its new one.
  pace:
    $for:
      name: ${workerNames}
    $let:
      wanted: ${wantedReplicas(name)}
      annotations:
        $merge:
          - ${declaredServices[name].?annotations}
          # v1beta1 has only the template's.
          - {$if: "${podsOf12}", $then: "${declaredServices[name].?extraPodMetadata.?annotations}"}
      unavailable: ${scaled(rolloutLimit(annotations, 'max-unavailable'), wanted, false)}
      askedSurge: ${scaled(rolloutLimit(annotations, 'max-surge'), wanted, true)}
      surge: "${askedSurge == 0 && unavailable == 0 ? 1 : askedSurge}"
      old: ${math.greatest(0, wanted - servingCount(componentOf(name)) - unavailable)}
    ${name}:
      old: ${old}
      new: ${math.least(wanted, wanted + surge - old)}

defs:
  newestFirst(objects): ${objects.sortBy(o, o.metadata.creationTimestamp).reverse()}
  componentName(name): "${childName(name)}${name in workerNames ? '-' + workerHash : ''}"
  componentOf(name): ${components.get(componentName(name))}
  serviceNameOf(component): ${component.label('nvidia.com/dynamo-component').or(component.spec.?serviceName).orValue('')}
  generationOf(component): ${component.label('nvidia.com/dynamo-worker-hash').orValue('unknown')}
  oldWorkersOf(name): ${oldWorkers.filter(c, serviceNameOf(c) == name)}
  readyCount(component): ${component.?status.?service.?readyReplicas.orValue(0)}
  # Ready replicas that will stay: a status lags behind a scale-down.
  servingCount(component): ${math.least(readyCount(component), replicasOf(component.?spec))}

  rolloutLimit(annotations, limit):
    $let:
      value: ${nonEmpty(annotations[?('nvidia.com/deployment-rolling-update-' + limit)]).orValue('25%')}
    $do: "${value.matches('^[0-9]+$') ? dyn(int(value)) : value}"

  # What the i-th of a service's old components keeps of the replicas allowed to them. Serving replicas are handed out
  # first, or a generation that never came up would take the place of one that works.
  oldShare(old, i, allowed):
    $let:
      serving: ${old.map(c, servingCount(c))}
      starting: ${old.map(c, replicasOf(c.spec) - servingCount(c))}
    $do: ${shareOf(allowed, serving, i) + shareOf(allowed - serving.sum(), starting, i)}
  # What is left of total for the i-th want, when those before it are met first.
  shareOf(total, wants, i): ${math.greatest(0, math.least(wants[i], total - wants.slice(0, i).sum()))}

  component(svc):
    $let:
      labels:
        $merge: ${svc.?labels}
        nvidia.com/dynamo-component: ${svc.serviceName}
        nvidia.com/dynamo-namespace: ${svc.dynamoNamespace}
        nvidia.com/dynamo-graph-deployment-name: ${graphName}
        nvidia.com/dynamo-worker-hash: {$if: "${isWorker(svc)}", $then: "${workerHash}"}
      live: ${componentOf(svc.serviceName)}
      entry: ${entryFor(svc.serviceName)}
      spec:
        $merge:
          - ${withRestart(svc)}
          - {$if: "${typeOf(svc) == 'planner'}", extraPodSpec: {serviceAccountName: planner-serviceaccount}}
          - {$if: "${rolling && isWorker(svc)}", replicas: "${pace[svc.serviceName].new}"}
          # Admission lets no component change its backend.
          - $if: ${empty(svc.?backendFramework)}
            backendFramework:
              $first:
                - {$if: "${live.hasValue()}", $then: "${nonEmpty(live.?spec.?backendFramework).orValue(null)}"}
                - {$if: "${podsOf12}", $then: "${workersBackends.first()}"}
        labels: ${labels}
      annotations:
        nvidia.com/dcd-spec: {$if: "${podsOf12 && !empty(entry.omit(['name']))}", $then: "${toJSON(writtenNote(entry))}"}
        ${outdatedKey}: {$if: "${isOutdated(live, spec)}", $then: "true"}
    apiVersion: nvidia.com/v1alpha1
    kind: DynamoComponentDeployment
    metadata:
      name: ${componentName(svc.serviceName)}
      labels: ${labels}
      annotations: ${nonEmpty(annotations)}
    spec: ${spec}

  componentIsReady(name): ${isObserved(componentOf(name)) && componentOf(name).isTrue('Available')}
  isReplaced(old): ${!(serviceNameOf(old) in serviceNames) || componentIsReady(serviceNameOf(old))}

  componentStatus(name):
    $given:
      status: ${componentOf(name).?status.?service}
    $let:
      all: ${[status] + oldWorkersOf(name).filter(c, has(c.?status.service)).map(c, c.status.service)}
    $merge:
      - ${status}
      - $if: ${rolling}
        componentNames: ${all.map(s, s.?componentNames.orValue([s.componentName])).flatten().sort()}
        replicas: ${all.map(s, s.replicas).sum()}
        readyReplicas: ${all.map(s, s.?readyReplicas.orValue(0)).sum()}
        availableReplicas: ${all.map(s, s.?availableReplicas.orValue(0)).sum()}
