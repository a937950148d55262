kind: Rule
name: deployment
description: Turns a DPUDeployment into interfaces, services, a chain and DPUSets.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUDeployment}
exclude:
  - when: ${dpfIsNewer}
finalizer: dpu.nvidia.com/dpudeployment
adopt:
  managers: [dpudeploymentcontroller]
  labels: svc.dpu.nvidia.com/owned-by-dpudeployment

defs:
  # Whatever has the owner label counts as a child, with or without an owner reference.
  surplus(existing, wanted): ${existing.filter(o, !(o.metadata.name in names(wanted)))}

  childStage(conditionType, part):
    $if: ${self.deleting()}
    $then: ${unmet('AwaitingDeletion', coalesce([steps.deleteDPUSets.message, 'Releasing the dependencies.']).value())}
    $else: ${stage(conditionType, [part], 'Error')}

  allReady(children): ${readiness(names(children.filter(c, !c.isTrue('Ready'))))}

steps:
  - name: prerequisites
    steps:
      - name: findDependencies
        require: ${empty(dependencyProblems)}
        message: ${dependencyProblems.join('; ')}
      - name: markDependencies
        patch: ${dependencies}
        with: {$patch: "${markOrRelease(it)}"}

  - name: fitting
    after: [prerequisites]
    require: ${empty(shortfalls)}
    message: DPUFlavor ${self.spec.dpus.flavor} lacks ${shortfalls.join(', ')}

  - name: interfaceStage
    after: [fitting]
    steps:
      - name: applyInterfaces
        forEach:
          service: ${self.spec.services.keys()}
          interface: ${configurationOf(service).?interfaces}
        apply: ${dpuServiceInterface(service, interface)}
        adopt: true
      - name: pruneInterfaces
        delete: ${surplus(ownInterfaces, steps.applyInterfaces.objects)}

  - name: serviceStage
    after: [interfaceStage]
    steps:
      - name: applyServices
        apply: ${self.spec.services.keys().map(service, dpuService(service))}
        adopt: true
      - name: pruneServices
        delete: ${surplus(ownServices, steps.applyServices.objects)}

  - name: chainStage
    after: [serviceStage]
    steps:
      - name: applyChain
        apply: ${dpuServiceChain}
        adopt: true
      - name: pruneChains
        delete: ${surplus(ownChains, steps.applyChain.objects)}

  - name: dpuSetStage
    after: [chainStage]
    steps:
      - name: applyDPUSets
        apply: ${self.spec.dpus.?dpuSets.orValue([]).map(entry, dpuSet(entry))}
        adopt: true
      - name: pruneDPUSets
        delete: ${surplus(ownDPUSets, steps.applyDPUSets.objects)}

# The DPUSets go last: without the DPUs, nothing would take the finalizers off the chains, interfaces and services.
finalize:
  - name: deleteWorkloads
    delete: ${ownChains + ownInterfaces + ownServices}
    wait: true
  - name: deleteDPUSets
    delete: ${ownDPUSets}
    wait: true
  - name: releaseDependencies
    patch: ${dependencies.filter(o, isMarked(o))}
    with: {$patch: "${markOrRelease(it)}"}

status:
  observedGeneration: ${self.metadata.generation}

conditions:
  PrerequisitesReady: ${stage('PrerequisitesReady', [steps.prerequisites], 'Pending')}
  ResourceFittingReady: ${stage('ResourceFittingReady', [steps.fitting], 'Failure')}
  DPUServiceInterfacesReconciled: ${childStage('DPUServiceInterfacesReconciled', steps.interfaceStage)}
  DPUServicesReconciled: ${childStage('DPUServicesReconciled', steps.serviceStage)}
  DPUServiceChainsReconciled: ${childStage('DPUServiceChainsReconciled', steps.chainStage)}
  DPUSetsReconciled: ${childStage('DPUSetsReconciled', steps.dpuSetStage)}
  DPUServiceInterfacesReady: ${allReady(ownInterfaces)}
  DPUServicesReady: ${allReady(ownServices)}
  DPUServiceChainsReady: ${allReady(ownChains)}
  DPUSetsReady: ${success} # a DPUSet has no conditions
  Ready: ${summary(conditions)}
