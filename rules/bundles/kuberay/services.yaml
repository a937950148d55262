kind: Library
description: The Services that lead to a cluster.
public: [headServicesOf, headServiceOf, servePortsOf, frontHeadService, ownServices, movedTo, leadsElsewhere, immovable,
  dashboardPort, dashboardPortOf]

sources:
  headServices: {apiVersion: v1, kind: Service, labels: ray.io/node-type=head}
  frontServices: {apiVersion: v1, kind: Service, labels: ray.io/originated-from-crd}

let:
  usualPorts:
    - {name: client, port: 10001}
    - {name: gcs-server, port: 6379}
    - {name: dashboard, port: 8265}
    - {name: serve, port: 8000}
  dashboardPort: ${dashboardPortOf(head)}
  ownServices: ${frontServices.list(self.metadata.namespace, originLabels)}

defs:
  dashboardPortOf(group): ${portOf(rayContainerOf(group), 'dashboard', 8265)}

  headIdentity(clusterName):
    ray.io/cluster: ${clusterName}
    ray.io/node-type: head
    ray.io/identifier: ${clusterName}-head
  headServicesOf(clusterName): ${headServices.list(self.metadata.namespace, headIdentity(clusterName))}

  portsOf(cluster):
    $let:
      declared:
        - $for:
            port: ${rayContainerOf(headOf(cluster)).?ports}
          name: ${coalesce([port.?name, string(port.containerPort) + '-port'])}
          port: ${port.containerPort}
    $do: "${((empty(declared) ? usualPorts : declared) + [{'name': 'metrics', 'port': 8080}]).distinctBy(port, port.name)}"
  servePortsOf(cluster): ${portsOf(cluster).filter(port, port.name == 'serve' || port.name.startsWith('serve-'))}

  # The metadata and spec of a cluster's head Service, without its name and headServiceAnnotations.
  headServiceOf(cluster):
    $let:
      group: ${headOf(cluster)}
      own: ${group.?headService.orValue({})}
      ownPorts: ${own.?spec.ports.orValue([])}
      serviceType: ${coalesce([own.?spec.type, group.?serviceType])}
      selector:
        $merge: ["${appLabels}", "${headIdentity(cluster.metadata.name)}"]
        app.kubernetes.io/name: ${group.template.label('app.kubernetes.io/name')}
    metadata:
      labels: ${merge([own.?metadata.labels, selector])}
      annotations: ${own.?metadata.annotations}
    spec:
      $merge:
        - ${own.?spec.orValue({}).omit(['selector'])}
        - $if: ${!has(group.headService) && !params.headClusterIP && serviceType.orValue('ClusterIP') == 'ClusterIP'}
          clusterIP: None
          publishNotReadyAddresses: true
      type: ${serviceType}
      selector: ${selector}
      ports:
        - $splice: ${ownPorts}
        - $for:
            port: ${portsOf(cluster)}
          $if: ${!ownPorts.exists(taken, taken.?name.orValue('') == port.name || taken.port == port.port)}
          $merge: ${port}
          appProtocol: tcp

  # The head Service of a RayJob or a RayService, whose name outlasts its clusters.
  frontHeadService(cluster):
    $merge: ${headServiceOf(cluster).omit(['metadata.labels'])}
    metadata:
      name: ${name}-head-svc
      labels: {$merge: "${originLabels}", ray.io/node-type: head, ray.io/identifier: "${name}-head"}

  leadsElsewhere(service, wanted): ${service.spec.?selector[?'ray.io/cluster'].orValue('') != wanted.spec.selector['ray.io/cluster']}
  movedTo(service, wanted):
    $merge: ${service.omit(['spec'])}
    spec: ${merge(wanted.spec, service.spec.pick(['clusterIP', 'clusterIPs']))}

  # A Service keeps its cluster IP for life. So a headless one cannot move to a type that needs an IP, and has to be made anew.
  immovable(wanted):
    - $for: {service: "${ownServices}"}
      $if: ${service.metadata.name == wanted.metadata.name && leadsElsewhere(service, wanted) && isHeadless(service) && needsIP(wanted)}
      $then: ${service}
  isHeadless(service): ${service.spec.?clusterIP.orValue('') == 'None'}
  needsIP(service): ${!isHeadless(service) && service.spec.?type.orValue('') in ['NodePort', 'LoadBalancer']}
