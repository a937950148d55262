kind: Rule
name: graph
description: Turns a graph into components or a PodCliqueSet, with the accounts, claims and keys that they need.
watch:
  apiVersion: nvidia.com/v1alpha1
  kind: DynamoGraphDeployment
  namespace: ${params.restrictedNamespace}
exclude:
  - when: ${outOfScope}
finalizer: nvidia.com/finalizer
announce: true
adopt:
  annotations: [nvidia.com/last-applied-hash, nvidia.com/last-applied-generation]

let:
  frontends: ${services.filter(svc, typeOf(svc) == 'frontend')}
  failed: ${steps.reconcile.state != 'done'}

steps:
  - name: recordGeneration
    when: ${!onGrove}
    patch: ${self}
    with:
      - $given: {annotations: "${takeoverAnnotations}"}
        metadata: {annotations: "${annotations}"}
      - $if: ${pacesUpdates && !honouredHash.hasValue()}
        metadata:
          annotations: {nvidia.com/current-worker-hash: "${generationInService}"}

  - name: reconcile
    after: [recordGeneration]
    steps:
      - name: supported
        forEach:
          svc: ${services}
        let:
          faults: ${faultsOf(svc) + configFaults(svc)}
        require: ${empty(faults)}
        message: Service ${svc.serviceName} ${faults.join(', and ')}

      # The graphs of a namespace share these accounts, which outlive them. A restricted installation brings its own.
      - name: plannerRole
        when: ${!restricted}
        require: ${clusterRoles.get(params.plannerClusterRole).hasValue()}
        message: The ClusterRole ${params.plannerClusterRole} is missing; install it, or set plannerClusterRole

      - name: plannerAccount
        when: ${!restricted}
        shared: true
        keep: true
        update: recreate
        apply:
          - ${serviceAccount('planner-serviceaccount')}
          - ${roleBinding('planner-serviceaccount', 'ClusterRole', params.plannerClusterRole)}

      - name: pickerRole
        when: ${!restricted && hasPicker}
        require: ${clusterRoles.get(params.eppClusterRole).hasValue()}
        message: The ClusterRole ${params.eppClusterRole} is missing; install it, or set eppClusterRole

      - name: pickerAccount
        when: ${!restricted && hasPicker}
        shared: true
        keep: true
        update: recreate
        apply:
          - ${serviceAccount('epp-serviceaccount')}
          - ${roleBinding('epp-serviceaccount', 'ClusterRole', params.eppClusterRole)}

      # Claims are taken in order, up to one that is missing. They hold data, so they stay for as long as the graph does.
      - name: newClaims
        forEach:
          i, pvc: ${claims}
        when: ${!claimExists(pvc) && claims.slice(0, i + 1).all(claim, canHaveClaim(claim))}
        keep: true
        retain: false
        update: never
        apply: ${volumeClaim(pvc)}

      - name: givenClaims
        forEach:
          pvc: ${claims}
        require: ${canHaveClaim(pvc)}
        message: The PersistentVolumeClaim ${pvc.name} is missing; create it, or set create in spec.pvcs

      - name: adapters
        initial: [spec.replicas]
        apply: ${services.filter(svc, hasAdapter(svc)).map(svc, adapter(svc))}

      - name: discoveryAccount
        when: ${discoversNatively(self.metadata)}
        apply:
          - ${serviceAccount(discoveryAccount)}
          - ${discoveryRole}
          - ${roleBinding(discoveryAccount, 'Role', discoveryRole.metadata.name)}

      - name: endpointPicker
        when: ${hasPicker}
        steps:
          - name: pickerConfig
            when: ${picker.?eppConfig.?config.hasValue()}
            apply: ${pickerConfigMap}

          - name: inferencePool
            apply: ${inferencePool}

          - name: destinationRule
            when: ${params.serviceMeshProvider == 'istio' && istioAPI.served}
            apply: ${destinationRule}

      - name: multinode
        when: ${spansNodes}
        steps:
          - name: waitScript
            apply: ${waitScriptConfigMap}

          - name: sshKey
            crossNamespace: true
            shared: true
            keep: true
            update: never
            let:
              key: ${keyPair()}
            apply:
              $merge: ${keySecret(keyNamespace)}
              type: Opaque
              data:
                private.key: ${toBase64(key.private)}
                private.key.pub: ${toBase64(key.public)}

          - name: sshKeyCopy
            when: ${ns != keyNamespace}
            shared: true
            keep: true
            update: never
            apply:
              $merge: ${keySecret(ns)}
              type: ${steps.sshKey.object.?type}
              data: ${steps.sshKey.object.?data}

          - name: orchestrator
            require: ${onGrove || featureOn('lws')}
            message: A multinode service needs Grove, or LeaderWorkerSet with Volcano

      - name: componentPath
        when: ${!onGrove}
        steps:
          - name: oneBackend
            when: ${podsOf12 && empty(self.spec.?backendFramework)}
            require: ${workersBackends.size() <= 1}
            message: The workers run ${workersBackends.join(' and ')}; a graph has one backend

          # An old generation must outlive its template, so the steps below say when a component goes.
          - name: components
            keep: true
            apply: ${services.map(svc, component(svc))}

          - name: drainOldWorkers
            forEach:
              name: "${rolling ? workerNames : []}"
              i, old: ${oldWorkersOf(name)}
            patch: ${old}
            with:
              spec:
                replicas: ${oldShare(oldWorkersOf(name), i, pace[name].old)}

          - name: deleteOldWorkers
            when: ${!rolling}
            delete: ${oldWorkers.filter(c, pacesUpdates || isReplaced(c))}

          - name: deleteStrayComponents
            delete: ${strayComponents}

          - name: advanceGeneration
            when: ${updateBegun && !rolling}
            patch: ${self}
            with:
              metadata:
                annotations: {nvidia.com/current-worker-hash: "${workerHash}"}

      - name: grovePath
        when: ${onGrove}
        steps:
          - name: deviceClasses
            forEach:
              svc: ${services.filter(svc, usesMemoryService(svc))}
            require: ${memoryServiceLacks(svc) == ''}
            message: The GPU memory service of ${svc.serviceName} needs ${memoryServiceLacks(svc)}

          - name: claimTemplates
            update: recreate
            apply: ${services.filter(svc, usesMemoryService(svc) && !sharesMemoryAcrossPods(svc)).map(svc, claimTemplate(svc))}

          - name: queue
            when: ${featureOn('kaiScheduler')}
            require: ${queues.get(queueName).hasValue()}
            message: The Kai Queue ${queueName} is missing; create it, or name another in nvidia.com/kai-scheduler-queue

          - name: cliqueSet
            apply: ${cliqueSet(current)}

          - name: deleteComponents
            delete: ${ownComponents}

          # Grove reads replicas from the PodCliqueSet only when it first makes a clique or a group.
          - name: scale
            forEach:
              name, svc: ${declaredServices}
            when: ${scalableOf(name).hasValue() && scalableOf(name).?spec.?replicas.orValue(0) != replicasOf(svc)}
            call:
              object: ${scalableOf(name)}
              subresource: scale
              body:
                spec: {replicas: "${replicasOf(svc)}"}

          - name: modelServices
            forEach:
              svc: ${services.filter(svc, has(svc.modelRef)).distinctBy(svc, svc.modelRef.name)}
            shared: true
            apply: ${modelService(svc, current)}

          - name: services
            forEach:
              svc: ${groveServices.filter(svc, needsService(svc))}
            apply:
              $merge:
                - metadata: {labels: "${svc.?labels}"}
                - ${service(svc, childName(svc.serviceName))}

          - name: ingresses
            forEach:
              svc: ${frontends}
            apply: ${ingress(svc, childName(svc.serviceName))}

          - name: virtualServices
            forEach:
              svc: ${frontends}
            when: ${needsVirtualService(svc)}
            apply: ${virtualService(svc, childName(svc.serviceName))}

  # operon itself reports a step that fails, but not one that waits.
  - name: reportWait
    when: ${steps.reconcile.state == 'waiting'}
    event: {type: Warning, reason: ReconcileWaiting, message: "${steps.reconcile.message}"}

  - name: reportUpdateStart
    when: ${updateBegun && !updateIsOpen(self)}
    event: {type: Normal, reason: RollingUpdateStarted, message: "Moving the workers to generation ${workerHash}"}

  - name: reportUpdateEnd
    when: ${updateEnds(failed)}
    event: {type: Normal, reason: RollingUpdateCompleted, message: "The workers run generation ${workerHash}"}

  - name: reportSupersededRestart
    when: ${restartPhase == 'Superseded' && lastRestart != restartStatus}
    event: {type: Warning, reason: RestartSuperseded, message: "A rolling update ended the restart ${restartID}"}

status:
  $if: ${!self.deleting()}
  state: ${stateOf(failed)}
  observedGeneration: {$if: "${!failed}", $then: "${self.metadata.generation}"}
  services: "${failed || empty(replicaStatuses) ? null : replicaStatuses}"
  restart: "${failed ? null : restartStatus}"
  rollingUpdate: ${updateStatus(failed)}

conditions:
  Ready: {$if: "${!self.deleting()}", $then: "${readyCondition(failed, steps.reconcile.message)}"}
  TopologyLevelsAvailable: {$if: "${!self.deleting()}", $then: "${topologyCondition}"}
