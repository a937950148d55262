kind: Library
description: The pools into which a DPUServiceIPAM is copied.

sources:
  ipPools: {apiVersion: nv-ipam.nvidia.com/v1alpha1, kind: IPPool}
  cidrPools: {apiVersion: nv-ipam.nvidia.com/v1alpha1, kind: CIDRPool}
---
kind: Rule
name: ipam
description: Copies a DPUServiceIPAM into every DPU cluster, as an IPPool or a CIDRPool.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM}
exclude:
  - when: ${leavesNetworkAlone}
finalizer: svc.dpu.nvidia.com/dpuserviceipam
adopt:
  managers: [dpuserviceipamcontroller]

let:
  parentLabels:
    dpu.nvidia.com/dpuserviceipam-name: ${name}
    dpu.nvidia.com/dpuserviceipam-namespace: ${ns}

  poolMetadata:
    name: ${name}
    labels:
      $merge: ["${self.spec.?metadata.?labels}", "${parentLabels}"]
    annotations: ${nonEmpty(self.spec.?metadata.?annotations)}

  hasBlock: ${has(self.?spec.ipv4Subnet) || has(self.?spec.ipv4Network)}
  needsBlock: the DPUServiceIPAM needs spec.ipv4Subnet or spec.ipv4Network
  pool:
    $first:
      - ${self.?spec.?ipv4Subnet.optMap(block, ipPool(block))}
      - ${self.?spec.?ipv4Network.optMap(block, cidrPool(block))}
      - ${fail(needsBlock)}

  laggingClusters: ${allClusters.filter(c, !attempt(hasAllocated(c)).orValue(false))}

defs:
  ipPool(block):
    apiVersion: nv-ipam.nvidia.com/v1alpha1
    kind: IPPool
    metadata: ${poolMetadata}
    spec:
      $merge: ${commonSpec(block)}
      subnet: ${block.subnet}
      gateway: ${block.gateway}
      perNodeBlockSize: ${block.perNodeIPCount}

  cidrPool(block):
    $let:
      exclusions:
        - $for:
            address: ${block.?exclusions}
          startIP: ${address}
          endIP: ${address}
      allocations:
        - $for:
            node, prefix: ${block.?allocations}
          nodeName: ${node}
          prefix: ${prefix}
    apiVersion: nv-ipam.nvidia.com/v1alpha1
    kind: CIDRPool
    metadata: ${poolMetadata}
    spec:
      $merge: ${commonSpec(block)}
      cidr: ${block.network}
      perNodeNetworkPrefix: ${block.prefixSize}
      gatewayIndex: ${block.?gatewayIndex}
      exclusions: ${nonEmpty(exclusions)}
      staticAllocations: ${nonEmpty(allocations)}

  commonSpec(block):
    nodeSelector: ${self.spec.?nodeSelector}
    defaultGateway:
      $if: ${block.?defaultGateway}
      $then: true
    routes: ${nonEmpty(block.?routes)}

  poolsIn(dpuCluster): ${labelled(ipPools.on(inside(dpuCluster))) + labelled(cidrPools.on(inside(dpuCluster)))}

  # There are none in a cluster that does not serve the kind yet, and none of an IPAM whose name fits no label.
  labelled(pools):
    $if: ${pools.served && name.size() <= 63}
    $then: ${pools.list(ns, parentLabels)}
    $else: []

  hasAllocated(dpuCluster):
    $let:
      pools: ${poolsIn(dpuCluster)}
    $do: ${!empty(pools) && pools.all(p, !empty(p.?status.?allocations))}

# No step waits for another, so a cluster that fails holds up no other.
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
    apply: ${pool}
    shared: true # it is taken over whoever made it, and two DPUClusters may be one cluster
    keep: true # a removed DPUCluster is never waited for
    crossNamespace: true
  - name: deleteOtherKind
    forEach:
      dpuCluster: ${steps.copies.items.filter(item, item.state == 'done').map(item, item.each.dpuCluster)}
    cluster: ${inside(dpuCluster)}
    delete: ${poolsIn(dpuCluster).filter(p, p.kind != pool.kind)}
    crossNamespace: true

finalize:
  - name: deleteCopies
    forEach:
      dpuCluster: ${allClusters}
    cluster: ${inside(dpuCluster)}
    delete: ${poolsIn(dpuCluster)}
    wait: true
    crossNamespace: true

status:
  observedGeneration: ${self.metadata.generation}

conditions:
  DPUIPAMObjectReconciled:
    $if: ${hasBlock || self.deleting()}
    $then: ${reconciledEverywhere([steps.namespaces, steps.copies, steps.deleteOtherKind], steps.deleteCopies)}
    $else: ${unmet('Error', needsBlock)}
  DPUIPAMObjectReady: ${readiness(laggingClusters.map(c, titleOf(c)))}
  Ready: ${summary(conditions)}
