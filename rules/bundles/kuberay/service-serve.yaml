kind: Library
description: A RayService's applications, and the Services and endpoints through which they are reached.
public: [serveTarget, serveConfigID, applicationsIn, frontServicesFor, frontedClusters, frontHeads, proxyURL, endpointCount]

sources:
  endpointSlices: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, onDemand: true}

let:
  # The cluster that is sent the config, and its dashboard.
  serveTarget:
    $if: ${runs && !needsCluster && newest.isTrue('HeadPodReady') && !newest.deleting()}
    $then:
      $given:
        cluster: ${newest}
        address: ${dashboardOf(cluster)}
      cluster: ${cluster}
      address: ${address}
      headers: ${dashboardHeaders(address, cluster.metadata.name)}
  serveConfigID: ${hash([newest.?metadata.uid, self.spec.?serveConfigV2])}

  ownService: ${withoutNulls(self.spec.?serveService.orValue({}))}
  serveServiceName: ${coalesce([ownService.?metadata.name]).orValue(name + '-serve-svc')}
  frontedClusters:
    - $for: {service: "${ownServices}"}
      $if: ${service.metadata.name in [name + '-head-svc', serveServiceName]}
      $do: ${service.spec.?selector[?'ray.io/cluster']}
  frontHeads: ${[activeName, pendingName].compact().map(cluster, headsOf(cluster)).flatten().filter(pod, !pod.deleting())}

  endpointUIDs:
    - $for:
        slice: "${endpointSlices.list(self.metadata.namespace, {'kubernetes.io/service-name': serveServiceName})}"
        endpoint: ${coalesce([slice.?endpoints])}
      $if: ${endpoint.?conditions.ready}
      $do: ${endpoint.?targetRef.uid}
  endpointCount: ${endpointUIDs.distinctBy(uid, uid).size()}

defs:
  applicationsIn(reply):
    $for:
      key, application: ${coalesce([reply.?applications])}
    "${key == '' ? 'default' : key}":
      $merge: ${application.pick(['status', 'message']).compact()}
      serveDeploymentStatuses: >-
        ${nonEmpty(coalesce([application.?deployments]).orValue({})
          .transformMap(deployment, state, state.pick(['status', 'message']).compact()))}

  proxyURL(pod):
    $given: {address: "${coalesce([pod.?status.podIP])}"}
    $if: ${!self.spec.?excludeHeadPodFromServeSvc.orValue(false)}
    $then: "http://${address.contains(':') ? '[' + address + ']' : address}:${portOf(pod.spec.containers[0], 'serve', 8000)}/-/healthz"

  frontServicesFor(cluster): ["${frontHeadService(cluster)}", "${serveService(cluster)}"]

  serveService(cluster):
    $let:
      ownPorts: ${ownService.?spec.ports.orValue([])}
      declared: ${servePortsOf(cluster).map(port, ownPorts.filter(own, own.?name.orValue('') == port.name).first().orValue(port))}
    metadata:
      name: ${serveServiceName}
      labels:
        $merge: ["${ownService.?metadata.labels}", "${originLabels}"]
        ray.io/serve: ${name}-serve
      annotations: ${ownService.?metadata.annotations}
    spec:
      $merge: ${ownService.?spec.orValue({}).omit(['selector'])}
      type: ${coalesce([ownService.?spec.type, cluster.spec.headGroupSpec.?serviceType])}
      selector: {ray.io/cluster: "${cluster.metadata.name}", ray.io/serve: "true"}
      ports:
        $first:
          - ${coalesce([declared, ownPorts])}
          - ${fail('name a port of the head container serve, or give serveService a port')}
