kind: Library
description: How a DPU cluster is reached.
public: [allClusters, titleOf, kubeconfigSecret, kubeconfig, inside]

let:
  allClusters: ${dpuClusters.list('')}

defs:
  titleOf(dpuCluster): DPUCluster ${keyOf(dpuCluster)}

  kubeconfigSecret(dpuCluster): ${dpuCluster.?spec.?kubeconfig.optFlatMap(n, kubeconfigSecrets.get(dpuCluster.metadata.namespace, n))}

  # The one cluster and the one user of a DPUCluster's kubeconfig.
  kubeconfig(dpuCluster):
    $let:
      encoded: ${kubeconfigSecret(dpuCluster).optFlatMap(s, s.?data[?'admin.conf'])}
      file: ${tryYAML(fromBase64(encoded.value())).orValue({})}
    $first:
      - $if: ${!encoded.hasValue()}
        $then: ${fail(titleOf(dpuCluster) + ' needs spec.kubeconfig to name a Secret with the key admin.conf')}
      - $if: ${type(file) != map || ['clusters', 'users'].exists(k, size(file.at(k).orValue([])) != 1)}
        $then: ${fail(titleOf(dpuCluster) + ' needs a kubeconfig with exactly one cluster and one user')}
      - name: ${file.clusters[0].?name.orValue('')}
        cluster: ${file.clusters[0].?cluster.orValue({})}
        user: ${file.users[0].?user.orValue({})}

  # A step's `cluster`. It reads the kubeconfig first, so that a bad one is reported by the DPUCluster's name.
  inside(dpuCluster):
    $if: ${has(kubeconfig(dpuCluster).cluster.server)}
    $then:
      namespace: ${dpuCluster.metadata.namespace}
      name: ${dpuCluster.spec.kubeconfig}
      key: admin.conf
    $else: ${fail(titleOf(dpuCluster) + ' needs a kubeconfig with a server')}
