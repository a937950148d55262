kind: Rule
name: allocate
description: Gives a waiting worker its GPUs, pins it to their node, and lets the cluster's scheduler bind it.
when: ${params.standalone}
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/component=worker, fields: spec.nodeName=}
# One line for all pools, since a quota spans pools and a GPU can change pools.
serial: true
priority: ${self.spec.?priority.orValue(0)}

let:
  waiting: ${gatesOf(self) == [gpuGate]}
  allowed: ${empty(quotaBreaches)}
  chosen: ${placement.value()}
  pin: {key: metadata.name, operator: In, values: ["${chosen.node}"]}

steps:
  - name: place
    when: ${waiting && allowed && placement.hasValue()}
    steps:
      # One write, so that no crash can leave a pod half placed.
      - name: allocate
        patch: ${self}
        with:
          $merge: ${it}
          metadata:
            annotations:
              tensor-fusion.ai/gpu-ids: ${chosen.gpus.join(',')}
              ${allocatedAtKey}: ${now()}
          spec:
            schedulingGates: null
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - $for: {term: "${nonEmpty(requiredNodes.?nodeSelectorTerms).orValue([{}])}"}
                      $merge: ${term}
                      matchFields:
                        - $splice: ${term.?matchFields}
                        - ${pin}
      - name: allocated
        event:
          type: Normal
          reason: GPUDeviceAllocated
          message: Allocated ${chosen.gpus.join(', ')} on ${chosen.node}

  - name: explain
    when: ${waiting && !(allowed && placement.hasValue())}
    event:
      type: Warning
      reason: GPUQuotaOrCapacityNotEnough
      message: "${allowed ? whyNoPlacement : quotaBreaches.join('; ')}"
