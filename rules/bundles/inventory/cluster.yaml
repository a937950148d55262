kind: Library
# Read twice an hour, which is not worth a watch that would outlive a disabled collector.
sources:
  liveNodes: {apiVersion: v1, kind: Node, live: true}
  systemNamespace: {apiVersion: v1, kind: Namespace, name: kube-system, live: true}
  systemPods: {apiVersion: v1, kind: Pod, namespace: kube-system, live: true}
  apiService: {apiVersion: v1, kind: Service, namespace: default, name: kubernetes, live: true}
---
kind: Rule
name: cluster
description: Says which cluster this is. It cannot be disabled.
operations: [tick]
every: 30m

let:
  context: ${option('kubeContextName')}
  name:
    $first:
      - {$if: "${context.startsWith('arn:')}", $then: "${context.split('/').last()}"}
      - {$if: "${context.startsWith('gke_')}", $then: "${context.split('_').last()}"}
      - {$if: "${context != ''}", $then: "${context}"}
      - cluster-${systemNamespace.get('kube-system').optMap(found, found.metadata.uid.substring(0, 8))}
      - cluster-unknown
  nodes: ${liveNodes.list()}
  providerIDs: ${nodes.map(node, node.at('spec.providerID')).compact()}
  idPrefixes: {aws: "aws://", gcp: "gce://", azure: "azure://", openstack: "openstack://", digitalocean: "digitalocean://", oci: oci}
  providers: ${idPrefixes.filter(provider, providerIDs.exists(id, id.startsWith(idPrefixes[provider])))}
  pluginSigns:
    calico: calico
    cilium: cilium
    flannel: flannel
    weave: weave
    aws-cni: aws-node|amazon-k8s-cni
    azure-cni: azure-cni
    gke-cni: gke-cni|gke-node
  systemPodWords: ${systemPods.list().map(pod, [pod.metadata.name] + pod.metadata.?labels.values()).flatten().join(' ')}
  service: ${apiService.get('kubernetes')}
  apiHost: ${service.at('spec.clusterIP').optMap(address, regex.replace(address, '^(.*:.*)$', r'[\1]'))}

steps:
  - name: metadata
    export:
      type: cluster
      event: metadata
      key: ${name}
      name: ${name}
      timestamp: ${string(now())}
      data:
        name: ${name}
        provider: ${providers.first().orValue('generic')}
        region: ${coalesce(nodes.map(node, node.label('topology.kubernetes.io/region')))}
        version: ${kubernetesVersion()}
        cluster_api: https://${apiHost}:${service.at('spec.ports.0.port')}
        cni_plugins: ${coalesce([pluginSigns.filter(plugin, systemPodWords.matches(pluginSigns[plugin])), ['unknown']])}
        zxporter_version: ${operon.version}
        zxporter_git_commit: ${operon.commit}
        zxporter_build_date: ${operon.buildDate}
