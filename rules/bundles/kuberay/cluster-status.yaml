kind: Library
description: The status of a RayCluster. It is read after the steps, and so shows what they did.
public: [clusterReport, clusterFindings, differs]

let:
  observed: ${podsOf(name)}
  observedHead: ${withRole(observed, 'head').first()}
  observedWorkers: ${withRole(observed, 'worker')}
  service: ${headServicesOf(name).first()}
  activeGroups: ${groups.filter(group, !group.?suspend.orValue(false))}
  desiredWorkers: ${total(activeGroups.map(group, wantedReplicas(group) * group.numOfHosts))}

  state:
    $first:
      - {$if: "${observed.size() == desiredWorkers + 1 && observed.all(pod, isReady(pod))}", $then: ready}
      - {$if: "${spec.?suspend.orValue(false) && empty(observed)}", $then: suspended}
      - ${stored.?state.orValue('')}

  # Each container's requests, else limits, with the number of Pods that have it.
  demands:
    - $for:
        group: ${[head] + activeGroups}
        container: ${group.template.spec.containers}
        resource, amount: ${merge([container.?resources.limits, container.?resources.requests])}
      resource: ${resource}
      amount: ${quantity(amount) * (group.?replicas.orValue(1) * group.?numOfHosts.orValue(1))}

  clusterReport:
    observedGeneration: ${self.metadata.generation}
    desiredWorkerReplicas: ${desiredWorkers}
    minWorkerReplicas: ${total(activeGroups.map(group, group.minReplicas * group.numOfHosts))}
    maxWorkerReplicas: ${total(activeGroups.map(group, group.maxReplicas * group.numOfHosts))}
    availableWorkerReplicas: ${observedWorkers.filter(pod, isRunning(pod)).size()}
    readyWorkerReplicas: ${observedWorkers.filter(pod, isReady(pod)).size()}
    desiredCPU: ${sum(demands.filter(demand, demand.resource == 'cpu'))}
    desiredMemory: ${sum(demands.filter(demand, demand.resource == 'memory'))}
    desiredGPU: ${sum(demands.filter(demand, isGPU(demand.resource)))}
    desiredTPU: ${sum(demands.filter(demand, demand.resource == 'google.com/tpu'))}
    state: ${nonEmpty(state)}
    stateTransitionTimes:
      $if: ${state != stored.?state.orValue('')}
      $merge: ${stored.?stateTransitionTimes}
      ${state}: ${now()}
    head:
      podName: ${observedHead.?metadata.name}
      podIP: ${observedHead.?status.podIP}
      serviceName: ${service.?metadata.name}
      serviceIP: "${service.?spec.clusterIP.orValue('') == 'None' ? observedHead.?status.podIP : service.?spec.clusterIP}"
    endpoints:
      $if: ${service.hasValue()}
      $do:
        $for: {port: "${service.?spec.ports}"}
        ${port.?name}: ${string(port.?nodePort.or(port.?targetPort).orValue(port.port))}

  suspended: ${suspending && (empty(observed) || self.isTrue('RayClusterSuspended'))}
  allWantedReady: >-
    ${observedHead.hasValue() && isReady(observedHead.value()) && groups.all(group,
      observedWorkers.filter(pod, isReady(pod) && pod.label('ray.io/group').orValue('') == group.groupName).size()
        >= wantedReplicas(group) * group.numOfHosts)}

  clusterFindings:
    HeadPodReady:
      $first:
        - $given: {pod: "${observedHead}"}
          $do: ${readinessOf(pod)}
        - {status: "False", reason: HeadPodNotFound, message: There is no head Pod.}
    RayClusterProvisioned:
      $if: ${!suspended && (self.isTrue('RayClusterProvisioned') || allWantedReady)}
      $then: {status: "True", reason: AllPodRunningAndReadyFirstTime}
      $else: {status: "False", reason: RayClusterPodsProvisioning}
    RayClusterSuspending: {status: "${suspending && !suspended ? 'True' : 'False'}", reason: RayClusterSuspending}
    RayClusterSuspended: {status: "${suspended ? 'True' : 'False'}", reason: RayClusterSuspended}

defs:
  isRunning(pod): ${pod.?status.phase.orValue('') == 'Running'}
  isReady(pod): ${isRunning(pod) && pod.isTrue('Ready')}
  total(counts): ${math.least(([0] + counts.map(count, math.least(count, 2147483647))).sum(), 2147483647)}
  sum(some): ${string(sumQuantities(some.map(demand, demand.amount)))}

  readinessOf(pod):
    $let:
      ready: ${pod.condition('Ready').orValue({})}
      troubles: ${pod.?status.containerStatuses.orValue([]).map(c, c.?state.waiting.or(c.?state.terminated).orValue({})).compact()}
      cause: "${ready.?reason.orValue('') == 'ContainersNotReady' && !empty(troubles[?0].?reason) ? troubles[0] : ready}"
    status: ${ready.?status.orValue('False')}
    reason: "${coalesce([cause.?reason, pod.isTrue('Ready') ? 'HeadPodRunningAndReady' : 'Unknown'])}"
    message: ${cause.?message.orValue('')}

  # Whether these fields and conditions would change the stored status. As in a status, null stands for a removal.
  differs(fields, findings): >-
    ${fields.exists(key, fields[key] != stored[?key].orValue(null)) || findings.exists(key,
      findings[key] == null ? self.condition(key).hasValue()
        : findings[key].exists(part, findings[key][part] != self.condition(key).orValue({})[?part].orValue('')))}
