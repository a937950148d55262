kind: Library
description: Where a credential request's ServiceAccount and Secret are, and where they may be. A path is namespace/name.
public: [recorded, wantedPlace, wantedCluster, secretPath, recordedPlace, placeKey, lastPlace, lastCluster, lastAccount,
  lastSecret, mayReach, metadataAt]

let:
  recorded: ${self.?status.orValue({})}

  # With several DPFOperatorConfigs there is no telling which is the administrator's.
  inSystemNamespace: ${allOf(operatorConfigs).map(config, config.metadata.namespace) == [ns]}

  wantedPlace:
    serviceAccount: ${pathOf(self.spec.serviceAccount)}
    targetCluster: ${self.spec.?targetCluster.optMap(ref, pathOf(ref))}
  wantedCluster: ${wantedPlace.?targetCluster.optFlatMap(path, dpuClusterAt(path))}
  secretPath: ${pathOf(self.spec.secret)}

  # Where the ServiceAccount was last put. The status says so only once a token has been granted, so an annotation
  # notes it first. The UID keeps a copy of the request from deleting the original's ServiceAccount.
  recordedPlace: ${recorded.pick(['serviceAccount', 'targetCluster'])}
  placeKey: dpu.operon.dev/service-account
  lastPlace: ${tryJSON(self.annotation(placeKey)).orValue({}).at([self.metadata.uid]).orValue(recordedPlace)}
  lastCluster: ${lastPlace.?targetCluster.optFlatMap(path, dpuClusterAt(path))}

  # The annotation and the status may be edited, or date from a wider limit, so the limit holds for these two as well.
  lastAccount:
    $let:
      wentWithCluster: ${has(lastPlace.targetCluster) && !lastCluster.optFlatMap(c, kubeconfigSecret(c)).hasValue()}
    $if: ${has(lastPlace.serviceAccount) && mayReach(lastPlace.serviceAccount) && !wentWithCluster}
    $then: ${serviceAccountAt(lastPlace.serviceAccount)}
  lastSecret:
    $if: ${has(recorded.secret) && mayReach(recorded.secret)}
    $then: ${liveSecrets.get(metadataAt(recorded.secret).namespace, metadataAt(recorded.secret).name)}

defs:
  mayReach(path):
    $let:
      target: ${metadataAt(path).namespace}
    $do: ${target == ns || params.credentialNamespaces.exists(allowed, glob(allowed, target)) || inSystemNamespace}

  pathOf(ref): ${coalesce([ref.?namespace, 'default']).value()}/${ref.name}
  metadataAt(path):
    namespace: ${path.split('/', 2)[0]}
    name: ${path.split('/', 2)[1]}
  dpuClusterAt(path): ${dpuClusters.get(metadataAt(path).namespace, metadataAt(path).name)}
  serviceAccountAt(path):
    apiVersion: v1
    kind: ServiceAccount
    metadata: ${metadataAt(path)}
