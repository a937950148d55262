kind: Library
description: The children that clusters of every kind have.
public: [serviceAccount, clientProxy, autoscaler, podSecurityGrant, mutualTLS]

let:
  serviceAccount:
    $if: ${empty(spec.?serviceAccount.name)}
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: "${prefix}", labels: "${commonLabels}"}
    automountServiceAccountToken: ${app in ['dask', 'mpi'] && spec.?serviceAccount.automountServiceAccountToken.orValue(false)}

  # Lets the cluster's pods call back to the client's pod.
  clientProxy:
    - $merge: ${service('proxy', labelsOf('proxy'), clientLabels)}
      spec:
        ports: ${proxyPorts}
    # A policy cuts the pods that it selects off from all else, and with no client labels it would select the whole
    # namespace. The former operator made this one even with policies off.
    - $if: ${!empty(clientLabels) && (spec.networkPolicy.enabled || (likeFormerOperator && app != 'mpi'))}
      $merge: ${policy('proxy', labelsOf('proxy'), clientLabels)}
      spec:
        ingress:
          - from: ["${peer(clusterSelector)}"]
            ports:
              - $for: {item: "${proxyPorts}"}
                protocol: ${nonEmpty(item.?protocol).orValue('TCP')}
                port: "${item.?targetPort.orValue(0) in [0, ''] ? item.port : item.targetPort}"
  proxyPorts: ${nonEmpty(spec.?additionalClientPorts).orValue([port('http-proxy', 8899)])}

  autoscaler:
    $if: ${has(spec.autoscaling)}
    $let:
      wanted: ${spec.autoscaling}
      utilization:
        cpu: ${wanted.?averageCPUUtilization}
        memory: ${wanted.?averageMemoryUtilization}
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: "${prefix}", labels: "${commonLabels}"}
    spec:
      scaleTargetRef: {apiVersion: "${api}", kind: "${self.kind}", name: "${self.metadata.name}"}
      minReplicas: ${wanted.?minReplicas}
      maxReplicas: ${wanted.maxReplicas}
      metrics:
        $if: ${!empty(utilization)}
        $do:
          - $for:
              resource, percent: ${utilization}
            type: Resource
            resource:
              name: ${resource}
              target: {type: Utilization, averageUtilization: "${percent}"}
      behavior:
        $if: ${has(wanted.scaleDownStabilizationWindowSeconds)}
        scaleDown:
          stabilizationWindowSeconds: ${wanted.scaleDownStabilizationWindowSeconds}

  # Kubernetes 1.25 removed PodSecurityPolicy, so the policy is never looked up and the Role grants nothing.
  podSecurityGrant:
    $if: ${!empty(spec.?podSecurityPolicy)}
    $do:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: "${prefix}", labels: "${commonLabels}"}
        rules:
          - {apiGroups: [policy], resources: [podsecuritypolicies], verbs: [use], resourceNames: ["${spec.podSecurityPolicy}"]}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: "${prefix}", labels: "${commonLabels}"}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "${prefix}"}
        subjects:
          - {kind: ServiceAccount, name: "${prefix}", namespace: "${self.metadata.namespace}"}

  mutualTLS:
    $if: ${params.istioEnabled && !empty(spec.?istioMutualTLSMode)}
    $then: ${peerAuthentication(prefix, podLabels, clusterSelector, spec.istioMutualTLSMode)}
