kind: Library
description: >-
  The labels of children and pods. A StatefulSet's selector is immutable and its other labels reach the pods, so these
  are the former operator's, exactly. A user's label replaces one of ours unless a selector needs that one.
public: [clusterSelector, baseLabels, commonLabels, podLabels, clientLabels, selectorOf, baseLabelsOf, labelsOf, podLabelsOf]

let:
  clusterSelector:
    app.kubernetes.io/name: ${app}
    app.kubernetes.io/instance: ${self.metadata.name}
  baseLabels:
    $merge: ${clusterSelector}
    app.kubernetes.io/version: ${versionLabel}
    app.kubernetes.io/managed-by: distributed-compute-operator
  commonLabels: ${merge([baseLabels, spec.?globalLabels, clusterSelector])}
  # What all pods of the cluster have, unless the user's labels replace some of it.
  podLabels: "${app in ['ray', 'spark'] ? baseLabels : commonLabels}"
  clientLabels: ${spec.networkPolicy.?clientLabels.orValue({})}

  # As much of the tag as a label can hold: no digest, 63 characters, and a letter or a digit at each end.
  versionLabel: ${spec.image.tag.split('@')[0].find('[A-Za-z0-9](?:.{0,61}[A-Za-z0-9])?')}

defs:
  selectorOf(component):
    $merge: ${clusterSelector}
    app.kubernetes.io/component: ${component}
  baseLabelsOf(component): ${merge(baseLabels, selectorOf(component))}
  labelsOf(component): ${merge(commonLabels, selectorOf(component))}

  # Spark's pods have never had globalLabels. Adding them would restart every running cluster.
  podLabelsOf(component):
    $merge:
      - ${baseLabels}
      - {$if: "${app in ['dask', 'mpi']}", $then: "${spec.?globalLabels}"}
      - ${block(component).?labels}
      - {$if: "${app == 'ray'}", $then: "${spec.?globalLabels}"}
      - ${spec.?envoyFilterLabels}
      - ${selectorOf(component)}
