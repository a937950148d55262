kind: Library
description: The nodes that a workload keeps away from, since the scheduler would not bind a pod of it there.
public: [workloadOf, avoidedBy]

let:
  # JSON: until when each node is avoided.
  avoidKey: operon.dev/avoid-nodes

defs:
  workloadOf(pod): ${workloads.get(pod.label('tensor-fusion.ai/workload').orValue(''))}
  avoidedBy(workload): >-
    ${attempt(fromJSON(workload.annotation(avoidKey).orValue('{}')).transformMap(node, until, !reached(until), until)).orValue({})}
---
kind: Rule
name: placed-worker
description: Frees the share of a pod that cannot be bound where it is pinned, if something will replace the pod.
when: ${params.standalone}
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/component=worker}

let:
  boundTo: ${self.spec.?nodeName.orValue('')}
  scheduled: ${self.condition('PodScheduled')}
  # The condition's own time is that of the pod's creation, however long it has waited at the gate.
  allocatedAt: ${attempt(timestamp(self.annotation(allocatedAtKey).value())).orValue(timestamp(self.metadata.creationTimestamp))}
  stuck: >-
    ${isHolder(self) && boundTo == '' && scheduled.?reason.orValue('') == 'Unschedulable'
      && empty(self.?status.nominatedNodeName) && reached(allocatedAt + duration('30s'))}
  replaceable: >-
    ${self.controller().?kind.orValue('') in ['ReplicaSet', 'StatefulSet', 'TensorFusionWorkload', 'TensorFusionConnection']}

steps:
  - name: replace
    when: ${stuck && replaceable}
    steps:
      - name: avoid
        when: ${pinnedTo(self) != ''}
        patch: ${workloadOf(self)}
        with:
          metadata:
            annotations:
              ${avoidKey}: "${toJSON(merge({pinnedTo(self): now() + duration('10m')}, avoidedBy(it)))}"
      - name: delete
        delete: ${self}

  - name: stays
    when: ${stuck && !replaceable}
    event:
      type: Warning
      reason: PinnedNodeUnavailable
      message: ${scheduled.?message.orValue('the scheduler cannot bind the pod to the node of its GPUs')}

  - name: withoutGpus
    when: ${empty(gpuIdsOf(self)) && !(gpuGate in gatesOf(self)) && !finished(self)}
    event:
      type: Warning
      reason: GPUDeviceAllocatedFailed
      message: The pod has no GPUs and will get none, as it is not behind the scheduling gate ${gpuGate}; create it anew
