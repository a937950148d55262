kind: Library
description: Whether the scheduler would bind self, a pod, to a node. A pin cannot be undone, so this is asked first.
public: [obstacleOn, requiredNodes]

sources:
  claims: {apiVersion: v1, kind: PersistentVolumeClaim, when: "${params.standalone}"}
  volumes: {apiVersion: v1, kind: PersistentVolume, when: "${params.standalone}"}

let:
  requiredNodes: ${self.spec.?affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution}
  claimNames:
    - $for: {volume: "${self.spec.?volumes}"}
      $first:
        - ${volume.?persistentVolumeClaim.claimName}
        - {$if: "${has(volume.ephemeral)}", $then: "${self.metadata.name}-${volume.name}"}
  volumeAffinities:
    - $for: {name: "${claimNames}"}
      $do: ${volumes.get(claims.get(name).?spec.volumeName.orValue('')).?spec.nodeAffinity.required}

  ownRequests: ${podResources(self).requests}
  ownPorts: ${hostPortsOf(self)}
  pinPath: spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.matchFields.values

memos:
  # What an unfinished pod takes of the node that it is bound or pinned to. One that waits for GPUs takes nothing, whatever node it names.
  takenBy(space, name):
    $given: {pod: "${clusterPods.get(space, name)}"}
    $if: ${!finished(pod) && !(gpuGate in gatesOf(pod))}
    node: ${nonEmpty(pod.spec.?nodeName).orValue(pinnedTo(pod))}
    requests: ${podResources(pod).requests}
    ports: ${hostPortsOf(pod)}

  # What the pods of a node take.
  takenOn(name):
    $let:
      pods: ${(clusterPods.where(pinPath, name) + clusterPods.where('spec.nodeName', name)).distinctBy(p, p.metadata.uid)}
      each: ${pods.map(p, takenBy(p.metadata.namespace, p.metadata.name)).unwrapOpt().filter(taken, taken.node == name)}
    pods: ${each.size()}
    requests:
      $for: {resource: "${each.map(taken, taken.requests.keys()).flatten().distinct()}"}
      ${resource}: ${sumQuantities(each.map(taken, taken.requests[?resource]))}
    ports: ${each.map(taken, taken.ports).flatten()}

defs:
  tolerates(toleration, taint): >-
    ${toleration.?effect.orValue('') in ['', taint.effect] && toleration.?key.orValue('') in ['', taint.key]
      && (toleration.?operator.orValue('') == 'Exists' || toleration.?value.orValue('') == taint.?value.orValue(''))}
  repels(taint): >-
    ${taint.effect in ['NoSchedule', 'NoExecute'] && !self.spec.?tolerations.orValue([]).exists(t, tolerates(t, taint))}

  hostPortsOf(pod):
    - $for:
        container: ${pod.spec.containers + pod.spec.?initContainers.orValue([]).filter(c, has(c.restartPolicy))}
        port: ${container.?ports}
      $if: ${port.?hostPort.orValue(0) > 0}
      number: ${port.hostPort}
      protocol: ${port.?protocol.orValue('TCP')}
      address: ${nonEmpty(port.?hostIP).orValue('0.0.0.0')}
  clash(a, b): ${a.number == b.number && a.protocol == b.protocol && (a.address == b.address || '0.0.0.0' in [a.address, b.address])}

  # What keeps the pod off a node, or ''.
  obstacleOn(node):
    $let:
      taken: ${takenOn(node.metadata.name)}
      allocatable: ${node.?status.allocatable.orValue({})}
      lacking: >-
        ${ownRequests.keys().filter(r,
          quantity(ownRequests[r]) > quantity(0) && quantity(ownRequests[r]) + taken.requests[?r].orValue(0) > allocatable[?r].orValue(0))}
    $first:
      - $if: ${node.?spec.unschedulable.orValue(false)}
        $then: is cordoned
      - $if: ${node.?spec.taints.orValue([]).exists(taint, repels(taint))}
        $then: has a taint that the pod does not tolerate
      - $if: ${!self.spec.?nodeSelector.orValue({}).all(key, value, node.label(key) == optional.of(value))}
        $then: does not match the pod's nodeSelector
      - $if: ${requiredNodes.hasValue() && !matchNode(requiredNodes.value(), node)}
        $then: does not match the pod's node affinity
      - $if: ${!volumeAffinities.all(affinity, matchNode(affinity, node))}
        $then: cannot reach a volume of the pod
      - $if: ${taken.pods >= quantity(allocatable[?'pods'].orValue(0)).whole()}
        $then: has no room for another pod
      - $if: ${!empty(lacking)}
        $then: has too little ${lacking.join(' and ')}
      - $if: ${ownPorts.exists(own, taken.ports.exists(other, clash(own, other)))}
        $then: has a host port of the pod in use
      - ""
