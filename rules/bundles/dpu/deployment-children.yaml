kind: Library
description: The objects that a DPUDeployment is made of.
public: [ownInterfaces, ownServices, ownChains, ownDPUSets, dpuServiceChain, ownerLabelOf, dpuServiceInterface, dpuService,
  dpuSet]

let:
  ownerLabel: ${ownerLabelOf(self)}
  ownInterfaces: ${interfaces.list(ns, ownerLabel)}
  ownServices: ${services.list(ns, ownerLabel)}
  ownChains: ${chains.list(ns, ownerLabel)}
  ownDPUSets: ${dpuSets.list(ns, ownerLabel)}

  # DPUSets put these labels on their nodes, and everything else selects nodes by them. The API has one version so far.
  version: placeholder-for-version
  chainVersionKey: svc.dpu.nvidia.com/dpuservicechain-version
  nodeLabels:
    $merge:
      - ${ownerLabel}
      - ${chainVersionKey}: ${version}
      - $for:
          service: ${self.spec.services.keys().filter(s, !runsOnHost(s))}
        ${versionKey(service)}: ${version}

  dpuServiceChain:
    apiVersion: svc.dpu.nvidia.com/v1alpha1
    kind: DPUServiceChain
    metadata:
      name: ${name}
      labels: ${ownerLabel}
      annotations:
        dpuservicechain.nvidia.com/version: ${version}
    spec:
      template:
        spec:
          nodeSelector: ${nodesWith(chainVersionKey)}
          template:
            spec:
              switches:
                - $for:
                    switch: ${self.spec.serviceChains}
                  ports: ${switch.ports.map(port, chainPort(port))}

defs:
  ownerLabelOf(deployment):
    svc.dpu.nvidia.com/owned-by-dpudeployment: ${deployment.metadata.namespace}_${deployment.metadata.name}
  serviceID(service): dpudeployment_${name}_${service}
  versionKey(service): svc.dpu.nvidia.com/dpuservice-${service}-version
  interfaceObjectName(service, interface): ${name}-${service}-${interface.name.replace('_', '-')}
  runsOnHost(service): ${configurationOf(service).?serviceConfiguration.?deployInCluster.orValue(false)}

  nodesWith(key):
    matchExpressions:
      - {key: "${key}", operator: In, values: ["${version}"]}
      - {key: "${ownerLabel.keys()[0]}", operator: In, values: "${ownerLabel.values()}"}

  # These labels join a chain's port to its interface.
  interfaceLabels(service, interfaceName):
    svc.dpu.nvidia.com/service: ${serviceID(service)}
    svc.dpu.nvidia.com/interface: ${interfaceName}

  chainPort(port):
    serviceInterface:
      $first:
        - ${port.?serviceInterface}
        - matchLabels: ${interfaceLabels(port.service.name, port.service.interface)}
          ipam: ${port.service.?ipam}

  dpuServiceInterface(service, interface):
    apiVersion: svc.dpu.nvidia.com/v1alpha1
    kind: DPUServiceInterface
    metadata:
      name: ${interfaceObjectName(service, interface)}
      labels: ${ownerLabel}
    spec:
      template:
        spec:
          nodeSelector: ${nodesWith(versionKey(service))}
          template:
            metadata:
              labels: ${interfaceLabels(service, interface.name)}
            spec:
              interfaceType: service
              service:
                serviceID: ${serviceID(service)}
                network: ${interface.network}
                interfaceName: ${interface.name}

  dpuService(service):
    $let:
      chart: ${templateOf(service).helmChart}
      settings: ${configurationOf(service).?serviceConfiguration.orValue({})}
      daemonSet:
        $merge: ${settings.?serviceDaemonSet.orValue({}).compact()}
        nodeSelector:
          $if: ${!runsOnHost(service)}
          nodeSelectorTerms: ["${nodesWith(versionKey(service))}"]
    apiVersion: svc.dpu.nvidia.com/v1alpha1
    kind: DPUService
    metadata:
      name: ${name}-${service}
      labels: ${ownerLabel}
      annotations:
        dpuservice.nvidia.com/version: ${version}
    spec:
      helmChart:
        source: ${chart.source}
        values:
          $if: ${has(chart.values) || has(settings.?helmChart.values)}
          $then: ${overlay(chart.?values.orValue({}), settings.?helmChart.?values.orValue({}))}
      serviceID: ${serviceID(service)}
      deployInCluster: ${settings.?deployInCluster}
      interfaces: ${configurationOf(service).?interfaces.optMap(all, all.map(i, interfaceObjectName(service, i)))}
      serviceDaemonSet: ${nonEmpty(daemonSet)}

  dpuSet(entry):
    apiVersion: provisioning.dpu.nvidia.com/v1alpha1
    kind: DPUSet
    metadata:
      name: ${name}-${entry.nameSuffix}
      labels: ${ownerLabel}
    spec:
      nodeSelector: ${entry.?nodeSelector}
      dpuSelector: ${nonEmpty(entry.?dpuSelector)}
      strategy: {type: RollingUpdate}
      dpuTemplate:
        annotations: ${nonEmpty(entry.?dpuAnnotations)}
        spec:
          bfb:
            name: ${self.spec.dpus.bfb}
          dpuFlavor: ${self.spec.dpus.flavor}
          cluster:
            nodeLabels: ${nodeLabels}
