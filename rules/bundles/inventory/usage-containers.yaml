kind: Library
public: []
sources:
  replicaSets: {apiVersion: apps/v1, kind: ReplicaSet, when: "${enabled('container_resource')}"}

let:
  workloadKinds: [Deployment, StatefulSet, DaemonSet, CronJob, Rollout]
  containerFigures:
    $let:
      regular: [memoryRssBytes, memoryCacheBytes, memorySwapBytes, memoryEventsMax, cfsPeriods, cfsThrottledPeriods, cfsThrottledUsec,
        cpuPressureSomeUsec, memoryPressureSomeUsec, memoryPressureFullUsec]
    $merge: ["${inSnakeCase(regular)}", "${diskRates}"]
  containerGPUFigures:
    gpuUtilizationPercentage: gpu_utilization
    gpuMemoryUsedMb: gpu_memory_used_mib
    gpuMemoryFreeMb: gpu_memory_free_mib
    gpuPowerUsageWatts: gpu_power_watts
    gpuTemperatureCelsius: gpu_temperature_celsius

defs:
  workloadOf(pod):
    $given:
      owner: ${pod.controller()}
    $let:
      ownersOwner: ${replicaSets.get(pod.metadata.namespace, owner.name).controller()}
    $first:
      - {$if: "${owner.kind == 'ReplicaSet' && ownersOwner.?kind.orValue('') in workloadKinds}", $then: "${ownersOwner}"}
      - {$if: "${owner.kind == 'ReplicaSet' || owner.kind in workloadKinds}", $then: "${owner}"}
  throttledFraction(reading): ${math.least(1.0, math.greatest(0.0, double(figure(reading, 'cpu_throttle_fraction'))))}
---
kind: Rule
name: container_resource
description: Polls every node, since excluding a node does not exclude its pods.
watch: {apiVersion: v1, kind: Node}
when: ${enabled('container_resource')}
operations: [add, tick]
every: ${frequency}

let:
  monitor: ${monitorOf(self)}
  answer: ${steps.askMonitor.objects.first()}
  monitored: ${usable(answer, 'container_metrics', 'containers', ['ready', 'stale'])}
  fromKubelet:
    - $for:
        pod: ${steps.askKubelet.objects.first().at('pods')}
        container: ${pod.at('containers')}
      $merge: ${kubeletReading(container)}
      namespace: ${pod.podRef.namespace}
      pod: ${pod.podRef.name}
      container: ${container.name}
  readings: ${(monitored.orValue([]) + fromKubelet).filter(r, has(r.namespace) && has(r.pod) && has(r.container))}
  readingsByPod: ${readings.groupBy(r, r.namespace + '/' + r.pod)}

  # Each reading, joined with its pod. Containers share a network, so the pod's first reading speaks for it.
  samples:
    - $for:
        podKey, podReadings: ${readingsByPod}
        reading: ${podReadings}
      $given:
        pod: ${pods.get(reading.namespace, reading.pod)}
        container: ${named(reading.container, pod.spec.?containers, pod.spec.?initContainers)}
      $if: ${!excluded(collectors.pod, pod)}
      podKey: ${podKey}
      pod: ${pod}
      container: ${container}
      status: ${named(reading.container, pod.?status.containerStatuses, pod.?status.initContainerStatuses).orValue({})}
      reading: ${reading}
      network: ${podReadings[0]}

defs:
  named(name, regular, init): ${(regular.orValue([]) + init.orValue([])).filter(entry, entry.name == name).first()}

  # Absent in the first poll, and after the counter has started again.
  rate(sample, counter):
    $given:
      previous: ${last}
      before: ${previous.counters[?sample.podKey][?counter]}
    $let:
      grown: ${double(figure(sample.network, counter)) - double(before)}
      millis: ${(now() - timestamp(previous.time)).getMilliseconds()}
    $if: ${grown >= 0.0 && millis > 0}
    $then: ${grown * 1000.0 / double(millis)}

remember:
  time: ${string(now())}
  counters: ${readingsByPod.transformMap(podKey, podReadings, podReadings[0].pick(['network_rx_bytes', 'network_tx_bytes']))}

steps:
  - name: askMonitor
    when: ${monitor.hasValue()}
    call:
      url: ${monitorURL(monitor.value(), '/v2/container/snapshot')}
      allow: ${params.nodemonNetworks}
      timeout: ${monitorTimeout}
      concurrency: ${nodesAtOnce}
      optional: true

  - name: askKubelet
    when: ${!monitored.hasValue()}
    call:
      object: ${self}
      subresource: proxy/stats/summary
      timeout: ${kubeletTimeout}
      concurrency: ${nodesAtOnce}
      optional: true

  - name: usage
    forEach: {sample: "${samples}"}
    let:
      workload: ${workloadOf(sample.pod)}
      ranOut: ${lastRanOutOfMemory(sample.status)}
      memoryLimit: ${limited(sample.container, 'memory').whole()}
      workingSet: ${int(figure(sample.reading, 'memory_working_set_bytes'))}
      inactiveCache: ${math.greatest(0, int(figure(sample.reading, 'memory_usage_bytes')) - workingSet)}
      gpuRequest: ${requested(sample.container, gpu).whole()}
      gpuUse: ${figures(sample.reading, containerGPUFigures)}
    export:
      type: container_resource
      event: metrics
      key: ${sample.podKey}/${sample.container.name}
      namespace: ${sample.pod.metadata.namespace}
      name: ${sample.pod.metadata.name}
      timestamp: ${string(now())}
      data:
        $merge:
          - ${figures(sample.reading, containerFigures)}
          - ${figures(sample.network, networkRates)}
          - $if: ${withGPUs}
            gpuRequestCount: ${gpuRequest}
            gpuLimitCount: ${limited(sample.container, gpu).whole()}
          - $if: ${withGPUs && figure(sample.reading, 'gpu_utilization') > 0}
            $merge: ${gpuUse}
            gpuUsage: ${double(gpuUse.gpuUtilizationPercentage) / 100.0}
            gpuTotalMemoryMb: ${double(gpuUse.gpuMemoryUsedMb) + double(gpuUse.gpuMemoryFreeMb)}
            gpuMetricsCount: ${math.greatest(1, gpuRequest)}
        namespace: ${sample.pod.metadata.namespace}
        podName: ${sample.pod.metadata.name}
        podUid: ${sample.pod.metadata.uid}
        podLabels: ${sample.pod.metadata.?labels}
        podContainerCount: ${sample.pod.spec.containers.size()}
        nodeName: ${sample.pod.spec.?nodeName}
        workloadKind: ${workload.?kind}
        workloadName: ${workload.?name}
        containerName: ${sample.container.name}
        containerImage: ${sample.container.?image}
        containerRunning: ${has(sample.status.?state.running)}
        restartCount: ${figure(sample.status, 'restartCount')}
        containerRestarts: ${figure(sample.status, 'restartCount') != 0}
        lastTerminationReason: {$if: "${ranOut}", $then: OOMKilled, $else: "${sample.status.?lastState.terminated.reason}"}
        cpuUsageMillis: ${millicores(sample.reading)}
        cpuRequestMillis: ${requested(sample.container, 'cpu').milli()}
        cpuLimitMillis: ${limited(sample.container, 'cpu').milli()}
        cpuThrottledFraction: ${throttledFraction(sample.reading)}
        # A container that was killed for its memory wanted at least its limit.
        memoryUsageBytes: "${ranOut ? math.greatest(workingSet, memoryLimit) : workingSet}"
        memoryRequestBytes: ${requested(sample.container, 'memory').whole()}
        memoryLimitBytes: ${memoryLimit}
        memoryInactiveCacheBytes: ${inactiveCache}
        memoryActiveCacheBytes: ${math.greatest(0, int(figure(sample.reading, 'memory_cache_bytes')) - inactiveCache)}
        networkMetricsArePodLevel: true
        networkReceiveBytes: ${rate(sample, 'network_rx_bytes').orValue(0)}
        networkTransmitBytes: ${rate(sample, 'network_tx_bytes').orValue(0)}

  - name: throttling
    forEach: {sample: "${samples}"}
    when: ${throttledFraction(sample.reading) > 0.1}
    let:
      workload: ${workloadOf(sample.pod)}
    limit: {key: "${sample.podKey}/${sample.container.name}", count: 1, per: 5m}
    export:
      $merge: ${about(sample.pod)}
      type: container_cpu_throttle_event
      event: add
      key: cpu-throttle/${sample.podKey}/${sample.container.name}
      data:
        namespace: ${sample.pod.metadata.namespace}
        pod_name: ${sample.pod.metadata.name}
        container_name: ${sample.container.name}
        workload_kind: ${workload.?kind.orValue('Pod')}
        workload_name: ${workload.?name.orValue(sample.pod.metadata.name)}
        timestamp: ${timestamp(int(now()) / 60 * 60)}
        throttled_fraction: ${throttledFraction(sample.reading)}
        cpu_usage_millicores: ${millicores(sample.reading)}
        cpu_request_millicores: ${requested(sample.container, 'cpu').milli()}
        cpu_limit_millicores: ${limited(sample.container, 'cpu').milli()}
