kind: Library
description: The shapes that children are made from. A rule lays its own fields over them with $merge.
public: [dashboardUsers, matching, peer, tcp, port, portTo, containerPort, variable, environment, service, headlessService,
  policy, described, keytabConfigMap, peerAuthentication, statefulSet, mainContainer]

let:
  # Who may open a dashboard. Without namespace labels, that is in every namespace.
  dashboardUsers:
    podSelector: ${matching(spec.networkPolicy.?dashboardLabels)}
    namespaceSelector: ${matching(spec.networkPolicy.?dashboardNamespaceLabels)}

defs:
  matching(labels):
    matchLabels: ${nonEmpty(labels)}
  peer(labels):
    podSelector: ${matching(labels)}
  tcp(number): {protocol: TCP, port: "${number}"}
  port(name, number): ${portTo(name, number, number)}
  portTo(name, number, target): {name: "${name}", port: "${number}", targetPort: "${target}"}
  containerPort(name, number): {name: "${name}", containerPort: "${number}"}
  variable(name, value): {name: "${name}", value: "${string(value)}"}

  # The user's envVars, between our own. Server-side apply refuses a repeated name, so only the last stays: it is the one that counts.
  environment(before, after): ${(before + spec.?envVars.orValue([]) + after).reverse().distinctBy(v, v.name).reverse()}

  service(suffix, labels, selector):
    apiVersion: v1
    kind: Service
    metadata: {name: "${prefix}-${suffix}", labels: "${labels}"}
    spec:
      type: ClusterIP
      selector: ${nonEmpty(selector)}

  headlessService(suffix, labels, selector):
    $merge: ${service(suffix, labels, selector)}
    spec: {clusterIP: None}

  policy(suffix, labels, selector):
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: "${prefix}-${suffix}", labels: "${labels}"}
    spec:
      podSelector: ${matching(selector)}
      policyTypes: [Ingress]

  described(text):
    annotations:
      ${group}/description: ${text}

  keytabConfigMap(name):
    $if: ${has(spec.kerberosKeytab)}
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "${name}", labels: "${commonLabels}"}
    binaryData:
      keytab: ${spec.kerberosKeytab.contents}

  peerAuthentication(name, labels, selector, mode):
    apiVersion: security.istio.io/v1beta1
    kind: PeerAuthentication
    metadata: {name: "${name}", labels: "${labels}"}
    spec:
      selector: ${matching(selector)}
      mtls:
        mode: {$if: "${mode != 'UNSET'}", $then: "${mode}"}

  # Everything but the containers and volumes. Keep the order of every list in a pod template: a new order restarts the pods.
  statefulSet(component):
    $let:
      labels: ${podLabelsOf(component)}
      node: ${block(component)}
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: "${prefix}-${component}", labels: "${labels}"}
    spec:
      serviceName: ${prefix}-${component}
      selector: ${matching(selectorOf(component))}
      # Also under autoscaling: the autoscaler scales the cluster resource, not this set.
      replicas: "${component == 'worker' ? node.replicas : 1}"
      podManagementPolicy: Parallel
      updateStrategy: {$if: "${app != 'mpi'}", type: RollingUpdate}
      template:
        metadata:
          labels: ${labels}
          annotations: ${node.?annotations}
        spec:
          serviceAccountName: ${nonEmpty(spec.?serviceAccount.name).orValue(prefix)}
          imagePullSecrets: ${spec.?imagePullSecrets}
          securityContext: ${spec.?podSecurityContext}
          nodeSelector: ${node.?nodeSelector}
          affinity: ${node.?affinity}
          tolerations: ${node.?tolerations}
          initContainers: ${node.?initContainers}
      volumeClaimTemplates:
        $if: ${!empty(node.?volumeClaimTemplates)}
        $do:
          - $for: {claim: "${node.volumeClaimTemplates}"}
            metadata:
              name: ${claim.name}
              labels: {$if: "${app in ['ray', 'spark']}", $then: "${nonEmpty(spec.?globalLabels)}"}
            spec: ${claim.spec}

  mainContainer(component):
    image: ${imageName}
    imagePullPolicy: ${nonEmpty(spec.image.?pullPolicy)}
    resources: ${block(component).?resources}
    securityContext: ${block(component).?securityContext}
