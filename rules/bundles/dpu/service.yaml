kind: Rule
name: service
description: Has Argo CD install a DPUService's Helm chart on every DPU cluster, or on the host.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUService}
exclude:
  - when: ${dpfIsNewer}
finalizer: dpu.nvidia.com/dpuservice
adopt:
  managers: [dpuservice-manager]

let:
  paused: ${self.?spec.?paused.orValue(false)}
  pauseAnnotation:
    metadata:
      annotations:
        argocd.argoproj.io/skip-reconcile: {$if: "${paused}", $then: "true", $else: null}
  originals: ${livePullSecrets.list(ns)}

defs:
  copiesIn(dpuCluster): ${livePullSecrets.on(inside(dpuCluster)).list(ns)}

  # A Secret's type never changes, nor does an immutable one's data. Such a copy has to be made anew.
  canFollow(copy, source): >-
    ${copy.metadata.name == source.metadata.name && copy.?type == source.?type &&
      (!copy.?immutable.orValue(false) || copy.pick(['data', 'immutable']) == source.pick(['data', 'immutable']))}

steps:
  - name: followPause
    patch: ${ownApplications}
    with: {$patch: "${pauseAnnotation}"}
    crossNamespace: true

  - name: active
    require: ${!paused && operatorConfigs.list('').size() == 1}
    message: "${paused ? 'The service is paused.' : 'The cluster needs exactly one DPFOperatorConfig.'}"

  - name: interfaceStage
    after: [active]
    steps:
      - name: releaseDropped
        patch: ${claimedInterfaces.filter(i, !(i.metadata.name in interfaceNames))}
        with: {$patch: "${claimBy(null)}"}
      - name: claim
        patch: ${claimableInterfaces}
        with: {$patch: "${claimBy(name)}"}
      - name: checkInterfaces
        require: ${empty(interfaceProblems)}
        message: ${interfaceProblems[0]}

  # What these steps make is shared by all services, and outlives them.
  - name: sharedStage
    after: [interfaceStage]
    steps:
      - name: namespaces
        when: ${!onHost}
        forEach:
          dpuCluster: ${allClusters}
        cluster: ${inside(dpuCluster)}
        apply:
          apiVersion: v1
          kind: Namespace
          metadata:
            name: ${ns}
        update: never
        shared: true
        keep: true
        crossNamespace: true
      - name: clusterSecrets
        forEach:
          dpuCluster: ${allClusters}
        apply: ${clusterSecret(dpuCluster)}
        shared: true
        keep: true
        crossNamespace: true
      - name: projects
        apply:
          - ${appProject('dpu', names(allClusters).distinct())}
          - ${appProject('host', ['in-cluster'])}
        shared: true
        keep: true
        crossNamespace: true

  # Neither of the next two waits for the other, so a cluster that fails the first holds up no other cluster's copies.
  - name: pruneCopies
    after: [sharedStage]
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    delete: ${copiesIn(dpuCluster).filter(copy, !originals.exists(source, canFollow(copy, source)))}
    crossNamespace: true

  - name: copyPullSecrets
    after: [sharedStage]
    forEach:
      dpuCluster: ${allClusters}
      source: ${pullSecrets.list(ns)}
    cluster: ${inside(dpuCluster)}
    apply:
      apiVersion: v1
      kind: Secret
      metadata: ${source.metadata.pick(['namespace', 'name', 'labels'])}
      type: ${source.?type}
      immutable: ${source.?immutable}
      data: ${source.?data}
    shared: true
    keep: true
    crossNamespace: true

  - name: applicationStage
    after: [pruneCopies, copyPullSecrets]
    steps:
      - name: applyApplications
        forEach:
          target: ${targets}
        apply:
          $if: ${belongsToAnother(current)}
          $then: ${fail('Application ' + applicationName(target) + ' belongs to another DPUService; rename one of the two')}
          $else: ${application(target)}
        adopt: true
        keep: true # they are found, and deleted, by their labels
        crossNamespace: true
      - name: pruneApplications
        delete: >-
          ${ownApplications.filter(a, !steps.applyApplications.objects.exists(wanted, wanted.metadata.uid == a.metadata.uid))}
        crossNamespace: true

finalize:
  # Argo CD would never finish deleting an Application that it is told to skip.
  - name: followLastPause
    patch: ${ownApplications}
    with: {$patch: "${pauseAnnotation}"}
    crossNamespace: true
  - name: awaitResume
    require: ${!paused}
    message: The service is paused.
  - name: deleteApplications
    delete: ${ownApplications}
    wait: true
    crossNamespace: true
  - name: releaseInterfaces
    patch: ${claimedInterfaces}
    with: {$patch: "${claimBy(null)}"}
  - name: deleteCopies
    when: ${services.list(ns).all(s, s.deleting())}
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    delete: ${copiesIn(dpuCluster)}
    crossNamespace: true

status:
  observedGeneration: ${self.metadata.generation}

conditions:
  DPUServiceInterfaceReconciled: ${stage('DPUServiceInterfaceReconciled', [steps.interfaceStage], 'Error')}
  ApplicationPrereqsReconciled: >-
    ${stage('ApplicationPrereqsReconciled', [steps.sharedStage, steps.pruneCopies, steps.copyPullSecrets], 'Error')}
  ApplicationsReconciled:
    $if: ${self.deleting() && !paused}
    $then: ${unmet('AwaitingDeletion', steps.deleteCopies.message)}
    $else: ${stage('ApplicationsReconciled', [steps.applicationStage], 'Error')}
  ApplicationsReady: ${readiness(laggingApplications)}
  Ready: ${summary(conditions)}
