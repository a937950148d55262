kind: Library
description: What the usage polls share. They ask each node's monitor, and its kubelet if that gives no reading.
public: [gpu, diskRates, networkRates, reachable, monitorOf, monitorURL, usable, kubeletReading, figure, figures, inSnakeCase,
  millicores, percent]

sources:
  monitors:
    apiVersion: v1
    kind: Pod
    namespace: ${params.namespace}
    labels: app.kubernetes.io/name=zxporter-nodemon
    when: ${enabled('node') || enabled('container_resource') || enabled('pvc_metrics')}
  pods: {apiVersion: v1, kind: Pod, when: "${enabled('node') || enabled('container_resource')}"}

let:
  gpu: nvidia.com/gpu
  # These tables map a field of a record to its key in the monitor's answer.
  diskRates:
    fsReadBytes: disk_read_bytes_per_sec
    fsWriteBytes: disk_write_bytes_per_sec
    fsReads: disk_read_ops_per_sec
    fsWrites: disk_write_ops_per_sec
  networkRates:
    networkReceiveBytes: network_rx_bytes_per_sec
    networkReceivePackets: network_rx_packets_per_sec
    networkReceiveErrors: network_rx_errors_per_sec
    networkReceiveDropped: network_rx_drops_per_sec
    networkTransmitBytes: network_tx_bytes_per_sec
    networkTransmitPackets: network_tx_packets_per_sec
    networkTransmitErrors: network_tx_errors_per_sec
    networkTransmitDropped: network_tx_drops_per_sec

defs:
  reachable(monitorPods): ${monitorPods.filter(pod, pod.?status.phase.orValue('') == 'Running' && has(pod.status.podIP))}
  monitorOf(node): ${reachable(monitors.where('spec.nodeName', node.metadata.name)).first()}
  monitorURL(pod, path):
    $if: ${pod.status.podIP.contains(':')}
    $then: http://[${pod.status.podIP}]:${params.nodemonPort}${path}
    $else: http://${pod.status.podIP}:${params.nodemonPort}${path}

  # A part of the monitor's answer, if its section is in one of these states.
  usable(answer, part, section, states):
    $if: ${answer.at('schema_version').orValue(0) == 1 && answer.at(['sections', section, 'state']).orValue('') in states}
    $then: ${answer.at(part)}
  # The kubelet's figures for a node or a container, under the monitor's names.
  kubeletReading(stats):
    cpu_usage_nanocores: ${stats.at('cpu.usageNanoCores')}
    memory_working_set_bytes: ${stats.at('memory.workingSetBytes')}
    memory_usage_bytes: ${stats.at('memory.usageBytes')}
    memory_rss_bytes: ${stats.at('memory.rssBytes')}

  figure(reading, key): ${reading[?key].orValue(0)}
  figures(reading, table): ${table.transformMap(field, key, reading[?key].orValue(0))}
  inSnakeCase(fields): "${fields.transformMapEntry(i, field, {field: regex.replace(field, '([A-Z])', r'_\\1').lowerAscii()})}"
  millicores(reading): ${int(figure(reading, 'cpu_usage_nanocores')) / 1000000}
  percent(part, whole): "${whole > 0 ? 100.0 * double(part) / double(whole) : 0.0}"
