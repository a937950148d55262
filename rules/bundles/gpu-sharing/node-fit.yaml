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
  unboundByPin: ${clusterPods.where('spec.nodeName', '').groupBy(p, pinnedTo(p))}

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

  # The unbound are read first, so that a pod which is bound meanwhile is not missed.
  neighboursOn(name): >-
    ${(unboundByPin[?name].orValue([]) + clusterPods.where('spec.nodeName', name))
      .filter(p, !finished(p) && p.metadata.uid != self.metadata.uid).distinctBy(p, p.metadata.uid)}

  # What keeps the pod off a node, or ''.
  obstacleOn(node):
    $let:
      neighbours: ${neighboursOn(node.metadata.name)}
      allocatable: ${node.?status.allocatable.orValue({})}
      together: ${podResources(neighbours + [self]).requests}
      lacking: >-
        ${ownRequests.keys().filter(r,
          quantity(ownRequests[r]) > quantity(0) && quantity(together[r]) > quantity(allocatable[?r].orValue(0)))}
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
      - $if: ${neighbours.size() >= quantity(allocatable[?'pods'].orValue(0)).whole()}
        $then: has no room for another pod
      - $if: ${!empty(lacking)}
        $then: has too little ${lacking.join(' and ')}
      - $if: ${ownPorts.exists(own, neighbours.exists(p, hostPortsOf(p).exists(other, clash(own, other))))}
        $then: has a host port of the pod in use
      - ""
