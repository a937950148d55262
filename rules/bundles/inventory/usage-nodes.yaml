kind: Rule
name: node_resource
watch: {apiVersion: v1, kind: Node}
when: ${enabled('node')}
exclude:
  - when: ${excluded(collectors.node, self)}
operations: [add, tick]
every: ${frequency}

let:
  monitor: ${monitorOf(self)}
  answer: ${steps.askMonitor.objects.first()}
  monitored: ${usable(answer, 'node_metrics', 'node', ['ready', 'stale'])}
  gpuFigures:
    $let:
      regular: [gpuCount, gpuInstanceCount, gpuUsage, gpuUtilizationAvg, gpuUtilizationMax, gpuMemoryUsedTotal, gpuMemoryFreeTotal,
        gpuMemoryTotalMb, gpuPowerUsageTotal, gpuTemperatureAvg, gpuTemperatureMax, gpuMemoryTemperatureAvg, gpuMemoryTemperatureMax,
        gpuTensorUtilizationAvg, gpuDramUtilizationAvg, gpuGraphicsUtilizationAvg]
    $merge: ${inSnakeCase(regular)}
    gpuPCIeTxBytesTotal: gpu_pcie_tx_bytes_total
    gpuPCIeRxBytesTotal: gpu_pcie_rx_bytes_total
  # Excluded pods take up room too, and a sum names none of them.
  activePods: ${pods.where('spec.nodeName', self.metadata.name).filter(pod, pod.?status.phase.orValue('') in ['Running', 'Pending'])}
  reserved: ${podResources(activePods)}

defs:
  allocatable(resource): ${quantity(self.?status.allocatable[?resource].orValue(0))}
  capacity(resource): ${quantity(self.?status.capacity[?resource].orValue(0))}
  requests(resource): ${quantity(reserved.requests[?resource].orValue(0))}
  limits(resource): ${quantity(reserved.limits[?resource].orValue(0))}

steps:
  - name: askMonitor
    when: ${monitor.hasValue()}
    call:
      url: ${monitorURL(monitor.value(), '/v2/node/snapshot')}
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
    let:
      fromKubelet: ${steps.askKubelet.objects.first().at('node').optMap(stats, kubeletReading(stats))}
    export:
      # A node that gave no reading gets no record: zeros would say that it is idle.
      $given: {reading: "${nonEmpty(monitored.or(fromKubelet))}"}
      $merge: ${about(self)}
      type: node_resource
      event: metrics
      key: ${self.metadata.name}
      data:
        $merge:
          - ${figures(reading, networkRates)}
          - ${figures(reading, diskRates)}
          - ${self.at('status.nodeInfo').pick(['kubeletVersion', 'osImage', 'kernelVersion', 'containerRuntimeVersion'])}
          - $given: {gpus: "${usable(answer, 'gpu_summary', 'gpu', ['ready'])}"}
            $if: ${withGPUs}
            $merge: ${figures(gpus, gpuFigures)}
            gpuModels: ${gpus.at('gpu_models')}
            gpuUUIDs: ${gpus.at('gpu_uuids')}
            gpuMigInstances: ${gpus.at('gpu_mig_instances')}
        nodeName: ${self.metadata.name}
        node: ${cleaned(self)}
        labels: ${self.metadata.?labels}
        taints: ${self.at('spec.taints')}
        conditions: ${self.at('status.conditions')}
        cpuUsageMillis: ${millicores(reading)}
        cpuUtilizationPercent: ${percent(millicores(reading), allocatable('cpu').milli())}
        cpuAllocatableMillis: ${allocatable('cpu').milli()}
        cpuCapacityMillis: ${capacity('cpu').milli()}
        cpuRequestsMillis: ${requests('cpu').milli()}
        cpuLimitsMillis: ${limits('cpu').milli()}
        memoryUsageBytes: ${figure(reading, 'memory_working_set_bytes')}
        memoryUtilizationPercent: ${percent(figure(reading, 'memory_working_set_bytes'), allocatable('memory').whole())}
        memoryAllocatableBytes: ${allocatable('memory').whole()}
        memoryCapacityBytes: ${capacity('memory').whole()}
        memoryRequestsBytes: ${requests('memory').whole()}
        memoryLimitsBytes: ${limits('memory').whole()}
        gpuRequestCount: ${requests(gpu).whole()}
        gpuLimitCount: ${limits(gpu).whole()}
