kind: Library
description: The objects through which Argo CD installs a DPUService.
public: [onHost, targets, ownApplications, laggingApplications, applicationName, belongsToAnother, application, appProject,
  clusterSecret]

let:
  operatorConfig: ${operatorConfigs.list('')[0]}
  onHost: ${self.?spec.?deployInCluster.orValue(false)}
  targets: "${onHost ? ['in-cluster'] : names(allClusters).distinct()}"

  componentLabel:
    dpu.nvidia.com/component: dpuservice-manager
  serviceLabels:
    dpu.nvidia.com/dpuservice-name: ${name}
    dpu.nvidia.com/dpuservice-namespace: ${ns}
  ownApplications: ${applications.list('', serviceLabels)}

  laggingApplications:
    - $if: ${ownApplications.size() != targets.size()}
      $then: each of ${targets.size()} targets needs an Application, and there are ${ownApplications.size()}
    - $for:
        app: ${ownApplications}
      $let:
        sync: ${app.at('status.sync.status').orValue('Unknown')}
        health: ${app.at('status.health.status').orValue('Unknown')}
      $if: ${sync != 'Synced' || health != 'Healthy'}
      $then: Application ${app.metadata.name} (sync ${sync}, health ${health})

  serviceDaemonSet:
    $merge:
      - ${self.spec.?serviceDaemonSet.orValue({}).transformMap(k, v, !(k in ['labels', 'annotations'] && empty(v)), v)}
      - $if: ${has(self.spec.serviceID)}
        labels:
          svc.dpu.nvidia.com/service: ${self.spec.serviceID}
      - $if: ${!empty(interfaceNames)}
        annotations:
          ${networksKey}: ${networksJSON}

defs:
  applicationName(target): ${target}-${name}
  clusterSecretName(dpuCluster): ${dpuCluster.metadata.namespace}-${dpuCluster.metadata.name}

  # Services of one name in two namespaces ask for the same Application.
  belongsToAnother(app): ${serviceLabels.exists(key, value, app.label(key).orValue(value) != value)}

  application(target):
    $let:
      source: ${self.spec.helmChart.source}
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      namespace: ${operatorConfig.metadata.namespace}
      name: ${applicationName(target)}
      labels:
        $merge: ["${componentLabel}", "${serviceLabels}"]
        dpu.nvidia.com/cluster: ${target}
      finalizers: [resources-finalizer.argocd.argoproj.io]
      ownerReferences: []
    spec:
      project: "doca-platform-project-${onHost ? 'host' : 'dpu'}"
      destination:
        name: ${target}
        namespace: ${ns}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
      source:
        repoURL: ${regex.replace(source.repoURL, '^oci://', '')}
        targetRevision: ${source.version}
        chart: ${nonEmpty(source.?chart)}
        path: ${nonEmpty(source.?path)}
        helm:
          releaseName: ${nonEmpty(source.?releaseName)}
          valuesObject: "${overlay(self.spec.helmChart.?values.orValue({}), {'serviceDaemonSet': serviceDaemonSet})}"

  sharedMetadata(objectName):
    namespace: ${operatorConfig.metadata.namespace}
    name: ${objectName}
    labels: ${componentLabel}
    ownerReferences: ["${controllerRef(operatorConfig)}"]

  appProject(suffix, clusterNames):
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: ${sharedMetadata('doca-platform-project-' + suffix)}
    spec:
      description: Installing DPU Services
      sourceRepos: ["*"]
      clusterResourceWhitelist: [{group: "*", kind: "*"}]
      orphanedResources: {}
      destinations: "${nonEmpty(clusterNames.map(n, {'name': n, 'namespace': '*'}))}"

  clusterSecret(dpuCluster):
    $let:
      access: ${kubeconfig(dpuCluster)}
      config:
        tlsClientConfig:
          caData: ${access.cluster[?'certificate-authority-data']}
          certData: ${access.user[?'client-certificate-data']}
          keyData: ${access.user[?'client-key-data']}
    apiVersion: v1
    kind: Secret
    metadata:
      $merge: ${sharedMetadata(clusterSecretName(dpuCluster))}
      labels:
        argocd.argoproj.io/secret-type: cluster
        dpu.nvidia.com/cluster: ${clusterSecretName(dpuCluster)}
    type: Opaque
    data:
      name: ${toBase64(dpuCluster.metadata.name)} # what Applications call it, whatever its kubeconfig does
      server: ${toBase64(access.cluster.server)}
      config: ${toBase64(toJSON(config))}
---
kind: Rule
name: removed-clusters
description: Takes a removed DPUCluster's credentials away from Argo CD, even when no service is left to notice.
watch: {apiVersion: operator.dpu.nvidia.com/v1alpha1, kind: DPFOperatorConfig}
exclude:
  - when: ${dpfIsNewer}
steps:
  - name: pruneClusterSecrets
    delete: ${clusterSecrets.list(ns).filter(s, !allClusters.exists(c, clusterSecretName(c) == s.metadata.name))}
