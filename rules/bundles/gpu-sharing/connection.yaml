kind: Rule
name: connection
description: Finds a worker for a remote client, and tells the client where it is.
watch: {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionConnection}

let:
  foundWorkload: ${nonEmpty(self.label('tensor-fusion.ai/workload')).optFlatMap(name, workloads.get(name))}
  workload: ${foundWorkload.value()}
  sharesWorker: ${foundWorkload.hasValue() && isFixed(workload)}
  ownsWorker: ${foundWorkload.hasValue() && !isFixed(workload)}

  ownPod: ${[?workerPods.get(self.metadata.name)].filter(p, controlledBy(p, self)).first()}
  template: ${workerTemplate(workload)}

  previous: ${nonEmpty(self.?status.workerName).optFlatMap(name, workerPods.get(name))}
  siblings: "${connections.list(self.metadata.namespace, {'tensor-fusion.ai/workload': workload.metadata.name})}"
  connectionsByWorker: ${siblings.groupBy(c, c.?status.workerName.orValue(''))}
  # The hash breaks ties, and spreads connections that choose at the same moment.
  leastUsed: >-
    ${workersOf(workload).filter(p, running(p)).sortBy(p,
      [connectionsByWorker[?p.metadata.name].orValue([]).size(), hash([self.metadata.name, p.metadata.name])]).first()}

  worker:
    $first:
      - {$if: "${ownsWorker && running(ownPod)}", $then: "${ownPod}"}
      - {$if: "${sharesWorker && running(previous)}", $then: "${previous}"}
      - {$if: "${sharesWorker}", $then: "${leastUsed}"}
  workerName: ${worker.?metadata.name.orValue('')}
  address: native+${worker.?status.podIP.orValue('')}+${workerPort}+${workerName}
  storedUrl: ${self.?status.connectionURL.orValue('')}
  # Clients reconnect when the URL changes, so only a new pod changes its end. TensorFusion's operator put a number there.
  url:
    $if: ${storedUrl.startsWith(address + '-') && storedUrl.matches('-[0-9]{1,15}$')}
    $then: ${storedUrl}
    $else: ${address}-${hash(worker.?metadata.uid.orValue(''))}

steps:
  - name: explain
    when: ${ownsWorker && !canMakeWorkers(workload)}
    event: ${whyNoWorkers(workload)}

  - name: dedicated
    when: ${ownsWorker && canMakeWorkers(workload)}
    steps:
      - name: retire
        when: ${ownPod.hasValue() && hashOf(ownPod) != workerHash(workload)}
        delete: ${ownPod}

      - name: worker
        keep: true
        update: never
        apply:
          apiVersion: v1
          kind: Pod
          metadata:
            $merge: ${template.metadata}
            name: ${self.metadata.name}
            annotations: {tensor-fusion.ai/dedicated-worker: "true"}
          spec: ${template.spec}

  - name: choose
    when: ${sharesWorker && worker.hasValue() && !running(previous)}
    steps:
      - name: label
        patch: ${self}
        with:
          metadata:
            labels: {tensor-fusion.ai/worker-name: "${workerName}"}
      - name: selected
        event: {type: Normal, reason: WorkerSelected, message: "Selected worker ${workerName}"}
      - name: connected
        event: {type: Normal, reason: ConnectionReady, message: "Ready at ${url}"}

  - name: noWorker
    when: ${sharesWorker && !worker.hasValue()}
    event: {type: Warning, reason: WorkerSelectionFailed, message: "Workload ${workload.metadata.name} has no running worker"}

status:
  $if: ${sharesWorker || ownsWorker && (canMakeWorkers(workload) || has(self.status))}
  workerName: ${workerName}
  connectionURL: "${worker.hasValue() ? url : ''}"
  phase:
    $first:
      - {$if: "${worker.hasValue()}", $then: Running}
      - {$if: "${self.?status.phase.orValue('') in ['Running', 'Failed']}", $then: Failed}
      - Pending
