kind: Library
description: Which optional APIs are in use, and which namespaces this installation serves.
public: [features, restricted, leaseIsLive, outOfScope, featureOn]

sources:
  groveAPI: {apiVersion: grove.io/*, kind: "*"}
  lwsAPI: {apiVersion: leaderworkerset.x-k8s.io/*, kind: "*"}
  volcanoAPI: {apiVersion: scheduling.volcano.sh/*, kind: "*"}
  kaiAPI: {apiVersion: scheduling.run.ai/*, kind: "*"}
  draAPI: {apiVersion: resource.k8s.io/*, kind: "*"}
  istioAPI: {apiVersion: networking.istio.io/*, kind: "*"}
  inferencePoolAPI: {apiVersion: inference.networking.k8s.io/*, kind: "*"}
  scopeLeases:
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    namespace: ${params.restrictedNamespace}
    name: ${scopeLeaseName}

let:
  features:
    grove: {mode: "${params.grove}", served: "${groveAPI.served}", needs: grove.io}
    kaiScheduler: {mode: "${params.kaiScheduler}", served: "${kaiAPI.served}", needs: scheduling.run.ai}
    dra: {mode: "${params.dra}", served: "${draAPI.served}", needs: resource.k8s.io}
    lws:
      mode: ${params.lws}
      served: ${lwsAPI.served && volcanoAPI.served}
      needs: both leaderworkerset.x-k8s.io and scheduling.volcano.sh

  restricted: ${params.restrictedNamespace != ''}
  scopeLeaseName: dynamo-operator-namespace-scope
  leaseIsLive:
    $let:
      lease: ${scopeLeases.get(scopeLeaseName).?spec.orValue({})}
    $do: >-
      ${has(lease.renewTime) && has(lease.leaseDurationSeconds)
        && !reached(timestamp(lease.renewTime) + seconds(lease.leaseDurationSeconds))}

  # A restricted installation acts only while its lease is live, and a cluster-wide one only while it is not,
  # so the two never work on one namespace at once.
  outOfScope: "${restricted ? !leaseIsLive : ns.contains('ephemeral') || leaseIsLive}"

defs:
  featureOn(name): ${features[name].mode != 'disabled' && features[name].served}
  seconds(count): ${duration(string(count) + 's')}
---
kind: Rule
name: scope-lease
description: Tells a cluster-wide installation that the restricted namespace is taken.
when: ${restricted}

let:
  # A Lease takes times with exactly six decimals.
  thisSecond: ${string(timestamp(int(now()))).replace('Z', '.000000Z')}

steps:
  - name: lease
    adopt: true
    apply:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      metadata:
        name: ${scopeLeaseName}
        namespace: ${params.restrictedNamespace}
      spec:
        holderIdentity: namespace-restricted-operator-${params.operatorVersion}
        leaseDurationSeconds: ${params.leaseDurationSeconds}
        acquireTime: ${current.?spec.?acquireTime.orValue(thisSecond)}
        renewTime:
          $let:
            renewed: ${current.?spec.?renewTime.orValue(thisSecond)}
          $if: ${reached(timestamp(renewed) + seconds(params.leaseRenewSeconds))}
          $then: ${thisSecond}
          $else: ${renewed}

finalize:
  - name: release
    delete: ${scopeLeases.get(scopeLeaseName)}
