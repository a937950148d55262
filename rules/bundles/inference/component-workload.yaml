kind: Library
description: A component's Deployment or LeaderWorkerSets.
public: [ownName, ownSpec, ownService, onLWS, instances, baseLabels, baseAnnotations, deployment, leaderWorkerSet, podGroup,
  podLabelsOf, serviceAs, workloadIsReady]

sources:
  podAccounts:
    apiVersion: v1
    kind: ServiceAccount
    namespace: ${params.restrictedNamespace}
    labels: nvidia.com/dynamo-component-pod=true

let:
  ownName: ${self.metadata.name}
  ownSpec:
    $merge: ${withoutNulls(self.?spec.orValue({}))}
    serviceName: ${nonEmpty(self.?spec.?serviceName).orValue(ownName)}
  # The component's service, resolved. v1beta1 has no place for a Dynamo namespace or for labels outside the template.
  ownService:
    $if: ${podsOf12}
    $then:
      $let:
        svc: ${resolved(ownSpec, entryOn(self))}
      $merge: ${svc}
      dynamoNamespace: ${svc.?dynamoNamespace.orValue(dynamoNamespaceOf(svc))}
      labels:
        $merge: [{nvidia.com/dynamo-component: "${svc.serviceName}"}, "${svc.?extraPodMetadata.?labels}", "${svc.?labels}"]
    $else: ${ownSpec}

  onLWS: ${isMultinode(ownSpec) && featureOn('lws')}
  # In 1.1 each replica is a LeaderWorkerSet of its own, with a PodGroup. In 1.2 one set has them all.
  instances: "${lists.range(podsOf12 ? 1 : replicasOf(ownSpec)).map(i, string(i))}"

  # Without the labels by which operon tracks the component itself.
  baseLabels:
    $merge:
      - ${ownService.?labels}
      - ${self.metadata.?labels.orValue({}).transformMap(key, value, !key.contains('operon.dev/'), value)}
    nvidia.com/dynamo-base-model-hash: ${modelHash(ownService)}
  baseAnnotations:
    $let:
      given: ${merge([ownService.?annotations, ownService.?extraPodMetadata.?annotations])}
    $merge: ${passedOn(given)}
    nvidia.com/dynamo-base-model: ${ownService.?modelRef.?name}

  strategy:
    $if: ${annotationOf(ownService, 'nvidia.com/deployment-strategy') == 'Recreate'}
    $then: {type: Recreate}
    $else:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: ${rolloutLimit(baseAnnotations, 'max-surge')}
        maxUnavailable: ${rolloutLimit(baseAnnotations, 'max-unavailable')}

  singleTemplate: ${podTemplate(ownService, singleNode)}
  leaderTemplate: ${podTemplate(ownService, leaderNode)}
  followerTemplate: ${podTemplate(ownService, followerNode)}

defs:
  # Throughout, live is the workload as it stands, if it does.
  deployment(live):
    $let:
      wanted: ${typedAs(live, singleTemplate, singleNode)}
      record: ${keptRecord(live, wanted)}
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: ${ownName}
      labels: ${baseLabels}
      annotations:
        $merge: ${baseAnnotations}
        ${keptKey}: ${record}
    spec:
      replicas: ${replicasOf(ownService)}
      selector:
        matchLabels: {nvidia.com/selector: "${ownName}"}
      strategy: ${strategy}
      template: ${keptOr(record, live.?spec.?template, wanted)}

  leaderWorkerSet(instance, live):
    $let:
      wanted:
        size: ${nodeCount(ownService)}
        leaderTemplate: ${groupTemplate(typedAs(live, leaderTemplate, leaderNode), 'leader', instance)}
        workerTemplate: ${groupTemplate(typedAs(live, followerTemplate, followerNode), 'worker', instance)}
      # Pods of 1.1 would wait for a PodGroup that 1.2 deletes.
      record: {$if: "${!podsOf12 || !('instance-id' in podLabelsOf(live))}", $then: "${keptRecord(live, wanted)}"}
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    metadata:
      name: ${instanceName(instance)}
      labels:
        $merge: ${baseLabels}
        instance-id: {$if: "${!podsOf12}", $then: "${instance}"}
      annotations: {$if: "${record.hasValue()}", "${keptKey}": "${record}"}
    spec:
      replicas: "${podsOf12 ? replicasOf(ownService) : 1}"
      startupPolicy: LeaderCreated
      leaderWorkerTemplate: ${keptOr(record, live.?spec.?leaderWorkerTemplate, wanted)}

  podGroup(instance):
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata:
      name: ${instanceName(instance)}
      labels: {instance-id: "${instance}"}
    spec:
      minMember: ${nodeCount(ownService)}

  # A LeaderWorkerSet names a Service, so it takes no dots.
  instanceName(instance): ${dashed(ownName)}-${instance}
  keptOr(record, liveTemplate, wanted): "${record.hasValue() ? withoutNulls(liveTemplate.orValue(wanted)) : wanted}"
  podLabelsOf(workload): >-
    ${workload.?spec.?template.or(workload.?spec.?leaderWorkerTemplate.?workerTemplate).?metadata.?labels.orValue({})}

  # The service with the type that its pods have, or get.
  serviceAs(live): ${withLiveType(ownService, [podLabelsOf(live), ?liveSelector(ownName)])}
  typedAs(live, template, node): "${typeOf(serviceAs(live)) == typeOf(ownService) ? template : podTemplate(serviceAs(live), node)}"

  podTemplate(svc, node):
    $let:
      pod: ${podSpec(svc, node)}
      annotations:
        $merge: {$if: "${podsOf12}", $then: "${baseAnnotations}", $else: "${svc.?extraPodMetadata.?annotations}"}
        nvidia.com/restartAt: ${svc.?annotations[?'nvidia.com/restartAt']}
    metadata:
      annotations: ${nonEmpty(annotations)}
      labels:
        $merge:
          - ${baseLabels}
          - ${metricsLabel(svc)}
          - nvidia.com/dynamo-sub-component-type: ${nonEmpty(svc.?subComponentType)}
            nvidia.com/selector: ${ownName}
          - {$if: "${discoversNatively(svc)}", $then: "${discoveryLabels}"}
          - ${svc.?extraPodMetadata.?labels}
        nvidia.com/dynamo-graph-deployment-name: ${svc.?labels[?'nvidia.com/dynamo-graph-deployment-name'].orValue('')}
        nvidia.com/dynamo-component-type: ${nonEmpty(typeOf(svc))}
        nvidia.com/dynamo-namespace: ${nonEmpty(svc.?dynamoNamespace)}
        nvidia.com/dynamo-worker-hash: ${nonEmpty(svc.?labels[?'nvidia.com/dynamo-worker-hash'])}
    spec:
      $merge: ${pod}
      serviceAccountName:
        $first: ["${pod.?serviceAccountName}", "${podAccounts.list(ns).first().?metadata.?name}", default]

  groupTemplate(template, role, instance):
    $let:
      main: ${named(template.spec.containers, 'main')}
    $first:
      - $if: "${podsOf12 ? gpuCount(ownService, ['requests', 'limits']) < 1 : empty(ownService.?resources.?limits.?gpu)}"
        $then: ${fail('a multinode component needs resources.limits.gpu')}
      - $if: ${empty(main.?command) || empty(main.?args)}
        $then: ${fail('a multinode component needs a command and args in extraPodSpec.mainContainer')}
      - $merge:
          - ${template}
          - metadata:
              labels: {nvidia.com/selector: null, role: "${role}"}
          - $if: ${!podsOf12}
            metadata:
              labels: {instance-id: "${instance}"}
              annotations: {scheduling.k8s.io/group-name: "${instanceName(instance)}"}
            spec: {schedulerName: volcano}

  workloadIsReady(workload):
    $let:
      wanted: ${workload.spec.replicas}
      rolledOut: >-
        ${isObserved(workload) && workload.isTrue('Available') && statusCount(workload, 'replicas') == wanted
          && statusCount(workload, 'updatedReplicas') >= wanted && statusCount(workload, 'availableReplicas') >= wanted}
    $if: ${onLWS}
    $then: ${wanted == 0 || (statusCount(workload, 'readyReplicas') >= wanted && workload.isTrue('Available'))}
    $else: ${!workload.spec.?paused.orValue(false) && (wanted == 0 || rolledOut)}
