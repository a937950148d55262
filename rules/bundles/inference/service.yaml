kind: Library
description: >-
  The vocabulary of the other files. Throughout, svc is a service spec: the spec of a component,
  or one of a graph's services.
public: [ns, isGraph, hasGraph, graphName, podsOf12, workerTypes, onGrove, discoveryAccount, discoveryLabels, typeOf, isWorker,
  replicasOf, nodeCount, isMultinode, isEnabled, hasAdapter, hasSharedMemory, isSize, baseModelHash, modelHash, dynamoNamespaceOf,
  gpuCount, isGPU, faultsOf, annotationOf, discoveryBackend, discoversNatively, discoversPerContainer, passedOn, metricsLabel,
  childName, withoutNulls, dashed, statusCount, isObserved, withLiveType]

let:
  ns: ${self.metadata.namespace}
  isGraph: ${self.kind == 'DynamoGraphDeployment'}
  owningGraph: ${self.metadata.?ownerReferences.orValue([]).filter(o, o.kind == 'DynamoGraphDeployment').first()}
  hasGraph: ${isGraph || owningGraph.hasValue()}
  graphName:
    $first:
      - {$if: "${isGraph}", $then: "${self.metadata.name}"}
      - ${owningGraph.?name}
      - {$if: "${podsOf12}", $then: "${self.metadata.name}"}
      - ""
  # Whether pods and their workloads are built as Dynamo 1.2 builds them.
  podsOf12: ${params.conversion || (isSemver(params.operatorVersion, true) && isFrom12(semver(params.operatorVersion, true)))}
  workerTypes: [worker, prefill, decode]
  onGrove: ${isGraph && featureOn('grove') && self.annotation('nvidia.com/enable-grove').orValue('').lowerAscii() != 'false'}
  discoveryAccount: ${graphName}-k8s-service-discovery
  discoveryLabels:
    nvidia.com/dynamo-discovery-backend: kubernetes
    nvidia.com/dynamo-discovery-enabled: "true"

defs:
  isFrom12(version): ${!version.isLessThan(semver('1.2.0'))}

  typeOf(svc): ${svc.?componentType.orValue('')}
  isWorker(svc): ${typeOf(svc) in workerTypes}
  replicasOf(svc): ${svc.?replicas.orValue(1)}
  nodeCount(svc): ${svc.?multinode.?nodeCount.orValue(1)}
  isMultinode(svc): ${nodeCount(svc) > 1}
  isEnabled(feature): ${feature.?enabled.orValue(false)}
  hasAdapter(svc): ${isEnabled(svc.?scalingAdapter)}
  hasSharedMemory(svc): ${!svc.?sharedMemory.?disabled.orValue(false)}
  isSize(size): ${isQuantity(size.orValue(0)) && quantity(size.orValue(0)) > quantity(0)}
  baseModelHash(name): ${sha256(name).substring(0, 8)}
  modelHash(svc): ${svc.?modelRef.optMap(model, baseModelHash(model.name))}
  dynamoNamespaceOf(svc): "${svc.?globalDynamoNamespace.orValue(false) ? 'dynamo' : ns + '-' + dashed(graphName)}"

  # The first of the given sides, limits or requests, that asks for GPUs. Anything but a whole number counts as 0.
  gpuCount(svc, sides):
    $let:
      count: "${coalesce(sides.map(side, podsOf12 ? gpusInMain(svc, side) : svc.?resources[?side].?gpu)).orValue('')}"
    $do: "${isInt(count) ? int(count) : 0}"
  gpusInMain(svc, side):
    $let:
      amounts: ${templateMain(svc).?resources[?side].orValue({})}
    $do: ${amounts[?'nvidia.com/gpu'].or(amounts.transformList(resource, amount, isGPU(resource), amount).first())}
  isGPU(resource): ${resource.endsWith('/gpu') || resource.contains('/mig-')}

  # Why a service gets no pods, even if admission has not seen it. svc is as written.
  faultsOf(svc):
    - $if: ${isEnabled(svc.?checkpoint)}
      $then: enables checkpoint, which this bundle does not support
    - $if: ${sharesMemoryAcrossPods(svc) && !onGrove}
      $then: has an interPod GPU memory service, which needs Grove
    - $if: ${'main' in svc.at('extraPodSpec.containers.name').orValue([])}
      $then: has a container main in extraPodSpec.containers; write it as extraPodSpec.mainContainer
    # The template of 1.2 would go without the resource.
    - $for:
        side: "${podsOf12 ? ['requests', 'limits'] : []}"
        resource, amount: ${amountsOf(svc.?resources[?side].orValue({}))}
      $if: ${!isQuantity(amount)}
      $then: has ${noQuantity(side, resource, amount)}

  # holder is whatever has the annotations: a service spec, or a graph's metadata.
  annotationOf(holder, key): ${holder.?annotations[?key].orValue('')}
  discoveryBackend(holder): ${holder.?annotations[?'nvidia.com/dynamo-discovery-backend'].orValue(params.discoveryBackend)}
  discoversNatively(holder): ${discoveryBackend(holder) == 'kubernetes'}
  discoversPerContainer(holder): ${annotationOf(holder, 'nvidia.com/dynamo-kube-discovery-mode') == 'container'}
  # In 1.2 the origin version stays with graphs and components.
  passedOn(annotations): "${podsOf12 ? annotations.omit([['nvidia.com/dynamo-operator-origin-version']]) : annotations}"
  metricsLabel(holder):
    $if: ${annotationOf(holder, 'nvidia.com/enable-metrics') != 'false'}
    nvidia.com/metrics-enabled: "true"

  # G-s, the stem of the names that a graph gives to the objects of a service.
  childName(serviceName): ${[graphName, serviceName.lowerAscii()].compact().join('-')}
  # In maps within maps, but not inside lists.
  withoutNulls(object): ${merge({}, object)}
  dashed(name): ${name.replace('.', '-')}
  statusCount(object, field): ${object.?status[?field].orValue(0)}
  # Whether the object's controller has seen its latest spec.
  isObserved(object): ${object.?status.?observedGeneration.orValue(-1) >= object.?metadata.?generation.orValue(0)}

  # In 1.2 a worker's type is prefill or decode where 1.1 had worker. It is in the selector of the worker's Service,
  # so it stays as it is for pods that run. seen are the labels of what stands in the cluster.
  withLiveType(svc, seen):
    $let:
      wasWorker: ${seen.exists(labels, labels[?'nvidia.com/dynamo-component-type'].orValue('') == 'worker')}
    $merge: ${svc}
    componentType: {$if: "${podsOf12 && typeOf(svc) in ['prefill', 'decode'] && wasWorker}", $then: worker}
