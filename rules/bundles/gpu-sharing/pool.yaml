kind: Library
description: What pools and clusters add up.
public: [sumsOf]

defs:
  sumsOf(parts):
    $merge:
      $for:
        field: [totalTFlops, totalVRAM, virtualTFlops, virtualVRAM, availableTFlops, availableVRAM]
      ${field}: ${sumQuantities(parts.map(part, part.?status[?field]))}
    totalGPUs: ${parts.map(part, int(part.?status.totalGPUs.orValue(0))).sum()}
---
kind: Rule
name: pool
description: Sums up a pool's nodes, and takes them along when it goes.
when: ${params.standalone}
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool}
finalizer: tensor-fusion.ai/finalizer
# Every placement changes the sums.
minInterval: 2s

let:
  members: "${gpuNodes.list({'tensor-fusion.ai/managed-by': self.metadata.name})}"
  readyCount: ${members.filter(n, running(n)).size()}
  apps: ${members.map(n, n.?status.allocationInfo.orValue([])).flatten()}
  minimum: ${self.?spec.capacityConfig.minResources.orValue({})}
  needsNodes: ${minimum.values().exists(amount, isQuantity(amount) && quantity(amount) != quantity(0))}

finalize:
  - name: deleteGpuNodes
    delete: ${members}
    wait: true

status:
  $merge: ${sumsOf(members)}
  totalNodes: ${members.size()}
  readyNodes: ${readyCount}
  notReadyNodes: ${members.size() - readyCount}
  runningAppsCnt: ${apps.distinctBy(a, [a.?namespace.orValue(''), a.?name.orValue('')]).size()}
  componentStatus: ${self.?status.componentStatus.orValue({})}
  phase:
    $first:
      - {$if: "${self.deleting()}", $then: Destroying}
      - {$if: "${readyCount < members.size() || (empty(members) && needsNodes)}", $then: Updating}
      - Running
---
kind: Rule
name: pool-settings
description: Says which of a pool's settings have no effect.
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool}

let:
  ignored:
    - $if: ${params.standalone && !(setting('provisioningMode').orValue('') in ['', 'AutoSelect'])}
      $then: provisioningMode
    - $if: ${!(setting('defaultIsolationMode').orValue('') in ['', 'soft'])}
      $then: defaultIsolationMode
    - $if: ${setting('isolationModeRules').orValue([]).exists(rule, rule.?mode.or(rule.?isolationMode).orValue('') != 'soft')}
      $then: isolationModeRules
    - $if: ${!(setting('defaultVendor').orValue('') in ['', 'NVIDIA'])}
      $then: defaultVendor
    - $if: ${setting('multiVendorNodeSelector').keys().exists(vendor, vendor != 'NVIDIA')}
      $then: multiVendorNodeSelector

defs:
  setting(key): ${self.at(['spec', 'nodeManagerConfig', key]).or(self.at(['spec', key]))}

steps:
  - name: notSupported
    when: ${!empty(ignored)}
    event:
      type: Warning
      reason: NotSupported
      message: "Without effect: ${ignored.join(', ')}. The pool has the NVIDIA nodes that its nodeSelector matches, with soft isolation"
