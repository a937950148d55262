kind: Library
description: What chains, interfaces and IPAMs share. Each is copied into every DPU cluster, and is ready when its copies are.
public: [leavesNetworkAlone, homeNamespace, reconciledEverywhere]

let:
  # For `exclude`. Under a `when`, switching network off would strip the finalizers that DPF's controllers go on with.
  leavesNetworkAlone: ${!params.network || dpfIsNewer}

  homeNamespace:
    apiVersion: v1
    kind: Namespace
    metadata:
      name: ${ns}

defs:
  # The condition of steps that each go through the DPU clusters. It names every cluster in which one has not finished.
  reconciledEverywhere(parts, deletion):
    $first:
      - $if: ${self.deleting()}
        $then: ${unmet('AwaitingDeletion', coalesce([faultsOf([deletion]), 'The copies are gone.']).value())}
      - $if: ${parts.exists(part, part.state != 'done')}
        $then: ${unmet('Error', faultsOf(parts))}
      - ${success}

  faultsOf(parts):
    $let:
      unfinished: ${parts.map(part, part.items).flatten().filter(item, item.state != 'done')}
      messages:
        $if: ${!empty(unfinished)}
        $then: ${unfinished.distinctBy(item, keyOf(item.each.dpuCluster)).map(item, faultIn(item.each.dpuCluster, item.message))}
        $else: ${parts.map(part, part.message).compact().distinct()}
    $do: ${messages.join('; ')}

  faultIn(dpuCluster, message):
    $if: ${message.startsWith(titleOf(dpuCluster))}
    $then: ${message}
    $else: "${titleOf(dpuCluster)}: ${message}"
