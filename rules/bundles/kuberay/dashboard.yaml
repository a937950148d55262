kind: Library
description: How to reach a cluster's dashboard.
public: [dashboardHosts, dashboardOf, dashboardURL, dashboardHeaders, pathSegment]

let:
  dashboardHosts:
    $if: ${params.dashboardAddress == ''}
    $then: ["*.svc.${params.clusterDomain}"]
    $else: ["${url('http://' + params.dashboardAddress).getHostname()}"]

defs:
  # HOST:PORT, or absent while the cluster has no head Service.
  dashboardOf(cluster):
    $given:
      service: ${headServicesOf(cluster.metadata.name).first()}
    $let:
      ports: ${service.spec.?ports.orValue([])}
      podPort: ${dashboardPortOf(headOf(cluster))}
      named: ${ports.filter(port, port.?name.orValue('') == 'dashboard')}
      leadingThere: ${ports.filter(port, port.?targetPort.orValue(port.port) in [podPort, 'dashboard'])}
      port: ${(named + leadingThere).first().?port.orValue(podPort)}
    $do: ${service.metadata.name}.${self.metadata.namespace}.svc.${params.clusterDomain}:${port}

  dashboardURL(address, path): "http://${params.dashboardAddress == '' ? address : params.dashboardAddress}${path}"

  # Without its cluster or its Secret, a call goes out with no token and fails like any other.
  dashboardHeaders(address, clusterName):
    Host: ${address}
    x-ray-authorization:
      $given:
        cluster: ${clusters.get(clusterName)}
        secret: ${tokenSecretOf(cluster)}
        token: ${secrets.get(secret).?data.auth_token}
      $do: Bearer ${fromBase64(token).trim()}

  pathSegment(text): ${text.replace('%', '%25').replace('/', '%2F').replace('?', '%3F').replace('#', '%23').replace(' ', '%20')}
