kind: Rule
name: chain
description: Copies a DPUServiceChain into every DPU cluster, as a ServiceChainSet.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceChain}
exclude:
  - when: ${leavesNetworkAlone}
finalizer: svc.dpu.nvidia.com/dpuservicechain
adopt:
  managers: [dpuservicechaincontroller]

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
      kind: ServiceChainSet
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
    delete: ${setIn(chainSets, dpuCluster)}
    wait: true
    crossNamespace: true

status:
  observedGeneration: ${self.metadata.generation}

conditions:
  ServiceChainSetReconciled: ${reconciledEverywhere([steps.namespaces, steps.copies], steps.deleteCopies)}
  ServiceChainSetReady: ${setsReady(chainSets)}
  Ready: ${summary(conditions)}
