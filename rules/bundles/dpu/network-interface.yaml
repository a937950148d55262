kind: Rule
name: interface
description: Copies a DPUServiceInterface into every DPU cluster, as a ServiceInterfaceSet.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceInterface}
exclude:
  - when: ${leavesNetworkAlone}
finalizer: svc.dpu.nvidia.com/dpuserviceinterface
adopt:
  managers: [dpuserviceinterfacecontroller]

# Neither step waits for the other, so a cluster that fails the first holds up no other cluster's copy.
steps:
  - name: namespaces
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    apply: ${homeNamespace}
    update: never
    shared: true
    keep: true
    crossNamespace: true
  - name: copies
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    apply:
      apiVersion: svc.dpu.nvidia.com/v1alpha1
      kind: ServiceInterfaceSet
      metadata: ${setMetadata}
      spec: ${self.spec.template.spec}
    shared: true # it is taken over whoever made it, and two DPUClusters may be one cluster
    keep: true # a removed DPUCluster is never waited for
    crossNamespace: true

finalize:
  - name: deleteCopies
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    delete: ${setIn(interfaceSets, dpuCluster)}
    wait: true
    crossNamespace: true

status:
  observedGeneration: ${self.metadata.generation}

conditions:
  ServiceInterfaceSetReconciled: ${reconciledEverywhere([steps.namespaces, steps.copies], steps.deleteCopies)}
  ServiceInterfaceSetReady: ${setsReady(interfaceSets)}
  Ready: ${summary(conditions)}
