kind: Library
description: The interfaces that a DPUService claims, and the networks that they give its pods.
public: [networksKey, interfaceNames, claimedInterfaces, claimableInterfaces, interfaceProblems, networksJSON, claimBy]

let:
  claimKey: dpu.nvidia.com/consumed-by
  networksKey: k8s.v1.cni.cncf.io/networks

  interfaceNames: ${self.spec.?interfaces.orValue([])}
  claimedInterfaces: ${interfaces.list(ns).filter(i, i.annotation(claimKey).orValue('') == name)}

  # Interfaces are claimed in order, up to the first that has a problem.
  claimableNames: ${interfaceNames.takeWhile(n, !interfaceProblem(n).hasValue())}
  claimableInterfaces: ${claimableNames.distinct().map(n, interfaces.get(n).value())}
  interfaceProblems:
    - $splice: ${interfaceNames.map(n, interfaceProblem(n)).compact()}
    - $if: ${!empty(interfaceNames) && !(type(userNetworks) == list && userNetworks.all(n, type(n) == map))}
      $then: the annotation ${networksKey} in spec.serviceDaemonSet must be a JSON list of objects

  userNetworks: ${tryJSON(self.spec.?serviceDaemonSet.?annotations[?networksKey].orValue('[]')).orValue(null)}
  interfaceNetworks:
    - $for:
        interface: ${claimableInterfaces}
      $let:
        wiring: ${interface.spec.template.spec.template.spec.service}
        path: ${wiring.network.split('/', 2)}
      name: ${path.last()}
      namespace: {$if: "${path.size() == 2}", $then: "${path[0]}"}
      interface: ${wiring.interfaceName}
  # The user's entry for one of those interfaces is laid over it. Their other entries are kept.
  networks:
    - $for:
        network: ${interfaceNetworks}
      $do: ${merge([network] + userNetworks.filter(n, n.?interface == network.?interface).map(n, n.compact()))}
    - $splice: ${userNetworks.filter(n, !interfaceNetworks.exists(network, n.?interface == network.?interface))}
  networksJSON: ${toJSON(networks.sortBy(n, [n.?name.orValue(''), n.?interface.orValue('')]))}

defs:
  claimBy(claimant):
    metadata:
      annotations:
        ${claimKey}: ${claimant}

  interfaceProblem(interfaceName):
    $let:
      found: ${interfaces.get(interfaceName)}
      wiring: ${found.value().at('spec.template.spec.template.spec').orValue({})}
      claimant: ${coalesce([found.annotation(claimKey), name]).value()}
    $first:
      - $if: ${!found.hasValue()}
        $then: DPUServiceInterface ${interfaceName} does not exist
      - $if: ${wiring.?interfaceType.orValue('') != 'service' || !has(wiring.service)}
        $then: DPUServiceInterface ${interfaceName} is not of type service
      - $if: ${wiring.service.serviceID != self.spec.serviceID}
        $then: DPUServiceInterface ${interfaceName} is for the service ID ${wiring.service.serviceID}, not ${self.spec.serviceID}
      - $if: ${claimant != name}
        $then: DPUServiceInterface ${interfaceName} is claimed by DPUService ${claimant}
