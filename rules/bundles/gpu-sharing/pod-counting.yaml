kind: Library
description: Grey release and host ports, the two things in admission that depend on other pods.
public: [greyRelease, counterKey, greyReleaseFull, firstHostPort, endOfHostPorts, wantsHostPort, portName, portNames, hostPort]

# Pods arrive back to back, faster than a cache learns of them.
sources:
  convertedPods: {apiVersion: v1, kind: Pod, labels: "tensor-fusion.ai/component in (client, worker)", live: true}
  hostPortPods: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/host-port=auto, live: true}

let:
  greyRelease: ${annotated('enabled-replicas').hasValue()}
  counterKey:
    $first:
      - ${asked('pod-counter-key')}
      - tensor-fusion.ai/tf-counter-${self.label('pod-template-hash').orValue(hash(self.controller().value().uid))}
  convertedSiblings: >-
    ${convertedPods.list(self.metadata.namespace).filter(p,
      !p.deleting() && p.controller().?uid == self.controller().?uid
      && p.annotation('tensor-fusion.ai/pod-counter-key').orValue('') == counterKey)}
  greyReleaseFull: ${greyRelease && convertedSiblings.size() >= int(annotated('enabled-replicas').value())}

  firstHostPort: ${int(params.clusterHostPortRange.split('-')[0])}
  endOfHostPorts: ${int(params.clusterHostPortRange.split('-')[1])}
  wantsHostPort: ${self.label('tensor-fusion.ai/host-port').orValue('') == 'auto'}
  portName: ${self.label('tensor-fusion.ai/port-name').orValue('')}
  portNames:
    - $for:
        container: ${self.spec.containers + [?mode.?containerPatch]}
        port: ${container.?ports}
      $do: ${port.?name}
  portHolders: ${hostPortPods.list('').groupBy(p, p.annotation('tensor-fusion.ai/port-number').orValue(''))}
  # With n ports held, one of the lowest n + 1 is free.
  lowestPorts: ${lists.range(portHolders.size() + 1).map(i, firstHostPort + i).filter(port, port < endOfHostPorts)}
  hostPort:
    $first:
      - ${([?earlier.?hostPort] + lowestPorts).filter(port, !(string(port) in portHolders)).first()}
      - ${fail('label tensor-fusion.ai/host-port cannot be met, since all of ' + params.clusterHostPortRange + ' is taken')}
