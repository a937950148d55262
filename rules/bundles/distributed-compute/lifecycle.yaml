kind: Library
description: What status, pausing, deletion and taking over have in common.
public: [anyCluster, lastApplied, paused, clusterPods, orphaning, claimsToDelete, podNames, exitCodesOfDown, phaseOf,
  runningSince]

sources:
  pods: {apiVersion: v1, kind: Pod, labels: "${anyCluster}"}
  claims: {apiVersion: v1, kind: PersistentVolumeClaim, labels: "${anyCluster}"}
  # Read only at a deletion, where a cache may still show an owner reference that the garbage collector has taken off.
  statefulSets: {apiVersion: apps/v1, kind: StatefulSet, live: true}
  services: {apiVersion: v1, kind: Service, live: true}

let:
  anyCluster: app.kubernetes.io/name in (ray, spark, dask, mpi)
  lastApplied: ${group}/last-applied # marks what the former operator wrote
  paused: ${self.annotation('controller.dominodatalab.com/skip-reconcile').orValue('') == 'true'}

  clusterPods:
    $let:
      labelSets: ${[podLabels] + components.map(component, podLabelsOf(component))}
    $do: >-
      ${pods.list(self.metadata.namespace, clusterSelector)
        .filter(pod, labelSets.exists(labels, matchLabels(labels, pod.metadata.labels)))}

  # Whether the cluster goes by `--cascade=orphan`. The garbage collector takes its finalizer off once it has disowned
  # the children, and that can be before operon looks.
  orphaning:
    $let:
      children:
        - $for: {component: "${components}"}
          $do: ${statefulSets.get(prefix + '-' + component)}
        - ${services.get(prefix + '-worker')}
    $do: ${'orphan' in self.metadata.?finalizers.orValue([]) || children.exists(child, !isOurs(child))}

  # The StatefulSet controller made these, so no owner reference takes them away. Pods that stay keep theirs.
  claimsToDelete:
    $if: ${!orphaning}
    $then: ${claims.list(self.metadata.namespace, clusterSelector).filter(claim, !claim.deleting())}

  # In a status, null removes a field and absent leaves it.
  podNames:
    $if: ${!self.deleting()}
    $then: {$if: "${empty(clusterPods)}", $then: null, $else: "${clusterPods.map(pod, pod.metadata.name)}"}

defs:
  isOurs(child): ${child.controller().?uid.orValue('') == self.metadata.uid}

  podsOf(component): ${clusterPods.filter(pod, matchLabels(selectorOf(component), pod.metadata.labels))}

  # How the containers of a component last ended, if none of its pods is ready. While one is, the list is empty.
  exitCodesOfDown(component):
    $let:
      isDown: ${!podsOf(component).exists(pod, pod.isTrue('Ready'))}
    $do:
      - $for:
          pod: ${podsOf(component)}
          container: ${pod.?status.containerStatuses}
        $if: ${isDown && !container.?ready.orValue(false)}
        $do: ${container.?lastState.terminated.exitCode}

  # Workers do not count: a cluster is as far along as its head, master or scheduler.
  phaseOf(component):
    $let:
      leads: ${podsOf(component)}
    $first:
      - {$if: "${self.deleting()}", $then: Stopping}
      - {$if: "${empty(leads)}", $then: Pending}
      - {$if: "${leads.exists(pod, pod.isTrue('Ready'))}", $then: Running}
      - Starting

  runningSince(phase):
    $if: ${phase == 'Running'}
    $then: {$first: ["${self.?status.startTime}", "${now()}"]}
    $else: null
