kind: Rule
name: component
description: Runs one service as a Deployment, or across nodes as LeaderWorkerSets.
watch:
  apiVersion: nvidia.com/v1alpha1
  kind: DynamoComponentDeployment
  namespace: ${params.restrictedNamespace}
exclude:
  - when: ${outOfScope}
finalizer: nvidia.com/finalizer
announce: true
adopt:
  annotations: [nvidia.com/last-applied-hash, nvidia.com/last-applied-generation]

let:
  svc: ${ownService}
  failed: ${steps.reconcile.state != 'done'}
  workloads: "${onLWS ? steps.leaderWorkerSets.objects : steps.deployment.objects}"
  unready: ${workloads.filter(w, !workloadIsReady(w)).map(w, w.metadata.name)}
  readiness: "${empty(unready) ? 'Every replica is ready' : 'Not ready: ' + unready.join(', ')}"
  reasons:
    $first:
      - {$if: "${!onLWS}", ready: DeploymentReady, unready: DeploymentNotReady}
      - {$if: "${podsOf12}", ready: LeaderWorkerSetReady, unready: LeaderWorkerSetNotReady}
      - {ready: AllLeaderWorkerSetsReady, unready: SomeLeaderWorkerSetsNotReady}

defs:
  total(field): ${workloads.map(w, statusCount(w, field)).sum()}

steps:
  - name: reconcile
    steps:
      - name: supported
        require: ${empty(faultsOf(ownSpec))}
        message: The component ${faultsOf(ownSpec).join(', and ')}

      - name: deviceClass
        when: ${usesMemoryService(svc)}
        require: ${memoryServiceLacks(svc) == ''}
        message: The GPU memory service needs ${memoryServiceLacks(svc)}

      # The generations of a worker share one template, and a template cannot be changed.
      - name: claimTemplate
        when: ${usesMemoryService(svc)}
        shared: true
        update: recreate
        apply:
          $merge: ${claimTemplate(svc)}
          metadata:
            ownerReferences: ${firstOwner(current)}

      - name: deployment
        when: ${!onLWS}
        apply: ${deployment(current)}

      # With no items rather than off in 1.2, so that the groups of a former operator are deleted.
      - name: podGroups
        when: ${onLWS}
        forEach:
          instance: "${podsOf12 ? [] : instances}"
        apply: ${podGroup(instance)}

      - name: leaderWorkerSets
        when: ${onLWS}
        forEach:
          instance: ${instances}
        apply: ${leaderWorkerSet(instance, current)}

      - name: dynamoNamespace
        when: ${needsService(svc)}
        require: ${!empty(svc.?dynamoNamespace)}
        message: The component's Service needs spec.dynamoNamespace

      - name: service
        when: ${needsService(svc)}
        apply:
          $merge:
            - metadata: {labels: "${baseLabels}", annotations: "${baseAnnotations}"}
            - "${service(podsOf12 ? serviceAs(workloads.first()) : self.spec, ownName)}"
            - {$if: "${isMultinode(svc)}", spec: {selector: {role: leader}}}

      - name: modelService
        when: ${has(svc.modelRef)}
        shared: true
        apply: ${modelService(svc, current)}

      - name: ingress
        apply: ${ingress(svc, ownName)}

      - name: virtualService
        when: ${needsVirtualService(svc)}
        apply: ${virtualService(svc, ownName)}

  # operon itself reports a step that fails, but not one that waits.
  - name: reportWait
    when: ${steps.reconcile.state == 'waiting'}
    event: {type: Warning, reason: ReconcileWaiting, message: "${steps.reconcile.message}"}

status:
  $if: ${!self.deleting() && !failed}
  observedGeneration: ${self.metadata.generation}
  service:
    $if: ${empty(workloads)}
    $then: null
    $else:
      componentKind: ${workloads[0].kind}
      componentName: ${workloads[0].metadata.name}
      componentNames: ${workloads.map(w, w.metadata.name).sort()}
      replicas: ${total('replicas')}
      updatedReplicas: ${total('updatedReplicas')}
      readyReplicas: ${total('readyReplicas')}
      availableReplicas: {$if: "${!onLWS}", $then: "${total('availableReplicas')}"}

conditions:
  Available:
    $if: ${!self.deleting()}
    $first:
      - {$if: "${failed}", status: false, reason: Reconciling, message: "${steps.reconcile.message}"}
      - status: ${empty(unready)}
        reason: "${empty(unready) ? reasons.ready : reasons.unready}"
        message: ${readiness}
  DynamoComponentReady:
    $if: ${!self.deleting()}
    $first:
      - $if: ${!failed}
        status: ${empty(unready)}
        reason: "${empty(unready) ? 'ComponentReady' : 'ComponentNotReady'}"
        message: ${readiness}
      - {$if: "${!self.condition('DynamoComponentReady').hasValue()}", status: Unknown, reason: Reconciling}
