kind: Library
sources:
  poolsWithStatus: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool, when: "${params.standalone}"}
---
kind: Rule
name: cluster
description: Keeps the pools that a cluster lists, and sums them up.
when: ${params.standalone}
watch: {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionCluster}
finalizer: tensor-fusion.ai/finalizer
adopt:
  managers: [manager]
  labels: tensor-fusion.ai/managed-by

let:
  entries: ${self.?spec.gpuPools.orValue([])}
  names: ${entries.map(entry, nameOf(entry))}
  ownPools: ${poolsWithStatus.list().filter(p, controlledBy(p, self))}
  readyNames: ${names.filter(name, ownPools.exists(p, p.metadata.name == name && running(p)))}
  notReadyNames: ${names.filter(name, !(name in readyNames))}
  check:
    status: ${empty(notReadyNames)}
    reason: "${empty(notReadyNames) ? 'CheckPassed' : 'StillChecking'}"
    message: {$if: "${!empty(notReadyNames)}", $then: "Waiting for ${notReadyNames.join(', ')}"}
  ignored:
    - {$if: "${!empty(self.?spec.computingVendor)}", $then: computingVendor}
    - $for: {entry: "${entries}"}
      $if: ${!(entry.?specTemplate.nodeManagerConfig.provisioningMode.orValue('') in ['', 'AutoSelect'])}
      $then: provisioningMode of ${entry.name}

defs:
  nameOf(entry): ${self.metadata.name}-${entry.name}

steps:
  - name: pools
    forEach: {entry: "${entries}"}
    adopt: true
    apply:
      apiVersion: tensor-fusion.ai/v1
      kind: GPUPool
      metadata:
        name: ${nameOf(entry)}
        labels:
          $merge: ${self.metadata.?labels}
          tensor-fusion.ai/managed-by: ${self.metadata.name}
        annotations:
          tensor-fusion.ai/is-default-pool: ${string(entry.?isDefault.orValue(false))}
      spec: ${entry.specTemplate}

  - name: notSupported
    when: ${!empty(ignored)}
    event: {type: Warning, reason: NotSupported, message: "Without effect: ${ignored.join(', ')}. No nodes are provisioned"}

finalize:
  - name: deletePools
    delete: ${ownPools}
    wait: true

status:
  $merge: ${sumsOf(ownPools)}
  totalPools: ${ownPools.size()}
  totalNodes: ${ownPools.map(p, int(p.?status.totalNodes.orValue(0))).sum()}
  readyGPUPools: ${readyNames}
  notReadyGPUPools: ${notReadyNames}
  retryCount: 0
  phase:
    $first:
      - {$if: "${self.deleting()}", $then: Destroying}
      - {$if: "${empty(notReadyNames)}", $then: Running}
      - Updating

conditions:
  Ready: ${check}
  GPUPoolReady: ${check}
