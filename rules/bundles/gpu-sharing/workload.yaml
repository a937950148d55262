kind: Rule
name: workload
description: Keeps the workers of a workload that has replicas, and counts the workers of any.
watch: {apiVersion: tensor-fusion.ai/v1, kind: TensorFusionWorkload}
finalizer: tensor-fusion.ai/finalizer

let:
  hasPool: ${poolOf(self).hasValue()}
  wantedHash: ${workerHash(self)}
  workers: ${workersOf(self)}
  readyCount: ${workers.filter(p, serving(p)).size()}
  failedCount: ${workers.filter(p, p.?status.phase.orValue('') == 'Failed').size()}

  outdated: ${workers.filter(p, hashOf(p) != wantedHash)}
  bestFirst: >-
    ${workers.filter(p, hashOf(p) == wantedHash).sortBy(p,
      [empty(p.spec.?nodeName), !running(p), !serving(p), p.metadata.creationTimestamp])}
  surplus: ${bestFirst.transformList(i, p, i >= self.spec.replicas, p)}
  missingCount: ${math.greatest(self.spec.replicas - bestFirst.size(), 0)}

  # Workers take the lowest free numbers, so a pass that is repeated names the same pods and cannot overshoot.
  # A worker's name goes into a label of its connections, so it has to fit in one.
  prefix: ${fitted(self.metadata.name, 47)}-tf-worker-
  takenNames: ${(podsOf(self) + steps.workers.children).groupBy(p, p.metadata.name)}
  freeNames: ${lists.range(takenNames.size() + missingCount).map(i, prefix + string(i)).filter(n, !(n in takenNames))}
  template: ${workerTemplate(self)}

  state:
    $first:
      - $if: ${failedCount > 0}
        phase: Failed
        reason: WorkerFailed
        message: ${failedCount} of ${workers.size()} workers have failed
      - $if: ${!isFixed(self) || readyCount == self.spec.replicas}
        phase: Running
        reason: WorkloadReady
      - phase: Pending
        reason: WaitingForWorkers
        message: ${readyCount} of ${self.spec.replicas} workers are ready

steps:
  - name: explain
    when: ${(isFixed(self) && !canMakeWorkers(self)) || !empty(workloadRefusalsOf2x(self))}
    event: ${whyNoWorkers(self)}

  - name: scale
    when: ${isFixed(self) && canMakeWorkers(self)}
    steps:
      - name: retire
        delete: ${outdated + surplus}

      - name: workers
        forEach: {name: "${freeNames.slice(0, missingCount)}"}
        keep: true
        update: never
        apply:
          apiVersion: v1
          kind: Pod
          metadata:
            $merge: ${template.metadata}
            name: ${name}
          spec: ${template.spec}

finalize:
  - name: deleteWorkers
    when: ${isFixed(self)}
    delete: ${workers}

status:
  $if: ${hasPool}
  phase: ${state.phase}
  podTemplateHash: ${wantedHash}
  workerCount: ${workers.size()}
  readyWorkers: ${readyCount}

conditions:
  Ready:
    $if: ${hasPool}
    status: ${state.phase == 'Running'}
    reason: ${state.reason}
    message: ${state.?message}
