kind: Library
description: What a credential request's Secret holds.
public: [hostEndpoint, credentialKeys, otherTypesKeys, endpointOf, holdsCredentials, tokenIn, claimsOf, credentials]

let:
  hostEndpoint:
    name: incluster
    server: ${coalesce([params.hostAPIServer, operon.server]).orValue('')}
    ca: ${coalesce([params.hostCACert, operon.caCert]).orValue('')}

  keysByType:
    kubeconfig: [kubeconfig]
    tokenFile: [TOKEN_FILE, KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT, KUBERNETES_CA_DATA]
  credentialKeys: ${keysByType[self.spec.type]}
  otherTypesKeys: ${keysByType.values().flatten().filter(key, !(key in credentialKeys))}

defs:
  endpointOf(dpuCluster):
    $let:
      access: ${kubeconfig(dpuCluster)}
    name: ${access.name}
    server: ${access.cluster.server}
    ca: ${fromBase64(access.cluster[?'certificate-authority-data'].orValue(''))}

  # A server need not have a port or a CA.
  holdsCredentials(data): >-
    ${credentialKeys.all(key, key in ['KUBERNETES_SERVICE_PORT', 'KUBERNETES_CA_DATA'] || !empty(data[?key]))}

  tokenIn(data):
    $if: ${self.spec.type == 'kubeconfig'}
    $then: ${attempt(fromYAML(fromBase64(data.kubeconfig)).users[0].user.token)}
    $else: ${attempt(fromBase64(data.TOKEN_FILE))}

  # A token is a JWT. Its second part is JSON, in base64's alphabet for URLs.
  claimsOf(token):
    $let:
      claims: ${fromJSON(fromBase64(token.split('.')[1].replace('-', '+').replace('_', '/')))}
    accountUID: ${claims['kubernetes.io'].serviceaccount.uid}
    expiry: ${timestamp(int(claims.exp))}

  credentials(endpoint, account, token):
    $if: ${self.spec.type == 'kubeconfig'}
    $then:
      kubeconfig: ${toBase64(toYAML(kubeconfigFor(endpoint, account, token)))}
    $else:
      TOKEN_FILE: ${toBase64(token)}
      KUBERNETES_SERVICE_HOST: ${toBase64(url(endpoint.server).getHostname())}
      KUBERNETES_SERVICE_PORT: ${toBase64(url(endpoint.server).getPort())}
      KUBERNETES_CA_DATA: ${nonEmpty(toBase64(endpoint.ca))}

  kubeconfigFor(endpoint, account, token):
    apiVersion: v1
    kind: Config
    clusters:
      - name: ${endpoint.name}
        cluster:
          server: ${endpoint.server}
          certificate-authority-data: ${nonEmpty(toBase64(endpoint.ca))}
    users:
      - name: ${account.name}
        user:
          token: ${token}
    contexts:
      - name: ${account.name}
        context:
          cluster: ${endpoint.name}
          namespace: ${account.namespace}
          user: ${account.name}
    current-context: ${account.name}
