rules: ../../../rules/bundles/inventory
namespace: ml
params: {sinkFile: "-"}
given: usage-objects.yaml
replies:
  http://127.0.0.1:6061/v2/node/snapshot:
    schema_version: 1
    sections: {node: {state: stale}, gpu: {state: ready}}
    node_metrics: {cpu_usage_nanocores: 1500900000, memory_working_set_bytes: 1024, network_tx_drops_per_sec: 0.5}
    gpu_summary: {gpu_count: 2, gpu_memory_total_mb: 80000, gpu_pcie_tx_bytes_total: 7, gpu_uuids: [a, b]}
  http://127.0.0.1:6061/v2/container/snapshot:
    schema_version: 1
    sections: {containers: {state: ready}}
    container_metrics:
      - {namespace: ml, pod: train-0, container: trainer, cpu_usage_nanocores: 900400000, cpu_throttle_fraction: 1.25,
        memory_working_set_bytes: 500, memory_usage_bytes: 600, memory_cache_bytes: 300, cfs_throttled_usec: 9,
        network_rx_bytes: 1000, network_tx_bytes: 1000, network_rx_packets_per_sec: 3,
        gpu_utilization: 80, gpu_memory_used_mib: 100, gpu_memory_free_mib: 0.5}
      - {namespace: ml, pod: train-0, container: sync, memory_working_set_bytes: 10}
      - {namespace: ml, pod: train-0, container: not-in-the-spec}
      - {namespace: ml, pod: private, container: main, cpu_throttle_fraction: 0.5}
      - {namespace: ml, pod: gone, container: main}
  http://127.0.0.1:6061/pvc/metrics:
    - {namespace: ml, pvc_name: data, used_bytes: 500, capacity_bytes: 2000, available_bytes: 1500}
    - {namespace: ml, pvc_name: raw, used_bytes: 1}
  /api/v1/nodes/gpu-1/proxy/stats/summary:
    node: {cpu: {usageNanoCores: 2000000}, memory: {workingSetBytes: 2048}}
    pods:
      - podRef: {namespace: ml, name: train-0}
        containers: [{name: trainer, cpu: {usageNanoCores: 1000000}, memory: {rssBytes: 7}}]

x-from-the-kubelet: &fromKubelet
  - {type: node_resource, data: {cpuUsageMillis: 2, memoryUtilizationPercent: 50, gpuCount: null, gpuRequestCount: 2}}
  - {type: container_resource, key: ml/train-0/trainer, data: {cpuUsageMillis: 1, memoryRssBytes: 7, gpuUsage: null}}

stories:
  - name: the monitor's readings are joined with nodes, pods and claims
    steps:
      - records:
          $has:
            type: container_cpu_throttle_event
            key: cpu-throttle/ml/train-0/trainer
            data: {workload_kind: Deployment, workload_name: train, throttled_fraction: 1, cpu_usage_millicores: 900}
          $lacks: {name: private}
      - reload: {params: {disabledCollectors: [container_resource, pvc_metrics]}}
      - advance: 10s
        snapshot: {name: node-usage, of: records}
      - reload: {params: {disabledCollectors: [node, pvc_metrics]}}
      - advance: 10s
        snapshot: {name: container-usage, of: records}
      - reload: {params: {disabledCollectors: [node, container_resource]}}
      - advance: 10s
        snapshot: {name: volume-usage, of: records}

  - name: throttling is reported once in five minutes, on the minute
    time: "2030-01-01T00:00:30Z"
    params: {frequency: 150s}
    steps:
      - advance: 150s
        records: {$lacks: {type: container_cpu_throttle_event}}
      - advance: 150s
        records: {$has: {type: container_cpu_throttle_event, data: {timestamp: "2030-01-01T00:05:00Z"}}}

  - name: a pod's byte rates come from its counters, unless they have started again
    steps:
      - replies:
          http://127.0.0.1:6061/v2/container/snapshot:
            schema_version: 1
            sections: {containers: {state: stale}}
            container_metrics:
              - {namespace: ml, pod: train-0, container: trainer, network_rx_bytes: 1250, network_tx_bytes: 5}
              - {namespace: ml, pod: train-0, container: sync}
        advance: 10s
        records: {$has: {key: ml/train-0/sync, data: {networkReceiveBytes: 25, networkTransmitBytes: 0}}}

  - name: the kubelet stands in for a monitor that is unusable, fails or is gone
    steps:
      - replies:
          http://127.0.0.1:6061/v2/node/snapshot: {schema_version: 1, sections: {gpu: {state: stale}}, gpu_summary: {gpu_count: 2}}
          http://127.0.0.1:6061/v2/container/snapshot: not JSON
          http://127.0.0.1:6061/pvc/metrics: not JSON
        advance: 10s
        records: {$has: *fromKubelet}
      - replies:
          http://127.0.0.1:6061/v2/node/snapshot: {$error: connection refused}
          http://127.0.0.1:6061/v2/container/snapshot: {$error: connection refused}
          http://127.0.0.1:6061/pvc/metrics: {$error: connection refused}
        advance: 10s
        records: {$has: *fromKubelet}
      - records: {$has: {key: pvc/ml/data, data: {statsAvailable: false, statsSource: unknown, capacityBytes: 2048, usedBytes: 0}}}
      - delete: Pod/devzero-system/monitor
      - advance: 10s
        records: {$has: *fromKubelet}

  - name: a pod's requests are summed as the scheduler sums them
    given:
      - apiVersion: v1
        kind: Pod
        metadata: {name: meshed}
        spec:
          nodeName: gpu-1
          overhead: {cpu: 10m}
          initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]
          containers: [{name: main, resources: {requests: {cpu: 100m}}}]
          resources: {requests: {memory: 2Ki}}
        status: {phase: Running}
    steps:
      # The node's other pods ask for 350m and 1Ki.
      - records: {$has: {type: node_resource, data: {cpuRequestsMillis: 960, memoryRequestsBytes: 3072}}}

  - name: a node without a reading gets no record, and holds up no other
    given: {apiVersion: v1, kind: Node, metadata: {name: dark}}
    steps:
      - records: {$has: {type: node_resource, key: gpu-1}, $lacks: {type: node_resource, key: dark}}

  - name: the policy sets the period, drops GPU figures, and excludes a node without its pods
    steps:
      - patch: {CollectionPolicy/devzero-system/main: {spec: {policies: {frequency: 1m, disableGpuMetrics: true}}}}
      - advance: 59s
        records: []
      - advance: 1s
        records:
          $has:
            - {type: node_resource, data: {gpuCount: null, gpuRequestCount: 2, gpuLimitCount: 2}}
            - {key: ml/train-0/trainer, data: {gpuUsage: null, gpuRequestCount: null}}
      - patch:
          CollectionPolicy/devzero-system/main: {spec: {exclusions: {excludedNodes: [gpu-1], excludedPVCs: [{namespace: ml, name: data}]}}}
      - advance: 1m
        records: {$has: [{type: container_resource}, {key: pvc/ml/raw}], $lacks: [{type: node_resource}, {key: pvc/ml/data}]}
