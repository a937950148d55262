kind: Library
description: The sets into which chains and interfaces are copied.
public: [setMetadata, setIn, setsReady]

sources:
  chainSets: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: ServiceChainSet}
  interfaceSets: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: ServiceInterfaceSet}

let:
  setMetadata:
    name: ${name}
    labels: ${nonEmpty(self.spec.template.?metadata.?labels)}
    annotations: ${nonEmpty(self.spec.template.?metadata.?annotations)}

defs:
  # A DPU cluster serves these kinds only once DPF's own services are installed there. Until then it has no set.
  setIn(sets, dpuCluster):
    $let:
      there: ${sets.on(inside(dpuCluster))}
    $if: ${there.served}
    $then: ${there.get(name)}

  setsReady(sets):
    $let:
      lagging: ${allClusters.filter(c, !attempt(setIn(sets, c).isTrue('Ready')).orValue(false))}
    $do: ${readiness(lagging.map(c, titleOf(c)))}
