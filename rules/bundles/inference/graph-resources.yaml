kind: Library
description: A graph's claims and adapters, and what its multinode services need.
public: [claims, keyNamespace, waitScriptConfigMap, claimExists, canHaveClaim, volumeClaim, adapter, keySecret]

sources:
  volumeClaims: {apiVersion: v1, kind: PersistentVolumeClaim, namespace: "${params.restrictedNamespace}"}

let:
  claims: ${self.?spec.?pvcs.orValue([])}
  keyNamespace: ${nonEmpty(params.mpiSecretNamespace).orValue(operon.namespace)}

  waitScriptConfigMap:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: ${waitScriptName}
      labels: {nvidia.com/dynamo-graph-deployment-name: "${graphName}"}
    data:
      wait-for-leader.py: ${waitScript}

defs:
  claimExists(pvc): ${volumeClaims.get(pvc.name).hasValue()}
  canHaveClaim(pvc): ${pvc.?create.orValue(false) || claimExists(pvc)}

  volumeClaim(pvc):
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: ${pvc.name}
    spec:
      storageClassName: ${pvc.storageClass}
      accessModes: ["${pvc.volumeAccessMode}"]
      resources:
        requests: {storage: "${quantity(pvc.size)}"}

  adapter(svc):
    apiVersion: nvidia.com/v1alpha1
    kind: DynamoGraphDeploymentScalingAdapter
    metadata:
      name: ${childName(svc.serviceName)}
      labels:
        nvidia.com/dynamo-graph-deployment-name: ${graphName}
        nvidia.com/dynamo-component: ${svc.serviceName}
    spec:
      replicas: ${replicasOf(svc)}
      dgdRef: {name: "${graphName}", serviceName: "${svc.serviceName}"}

  keySecret(home):
    apiVersion: v1
    kind: Secret
    metadata:
      name: ${params.mpiSecretName}
      namespace: ${home}
      labels: {app.kubernetes.io/managed-by: dynamo-operator}
