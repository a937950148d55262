kind: Library
public: [requested, limited, lastRanOutOfMemory]
defs:
  # 0 if the container does not name the resource.
  requested(container, resource): ${quantity(container.?resources.requests[?resource].orValue(0))}
  limited(container, resource): ${quantity(container.?resources.limits[?resource].orValue(0))}

  # A container that has no memory to start in is reported as a StartError.
  lastRanOutOfMemory(status):
    $let:
      ended: ${status.?lastState.terminated.orValue({})}
      reason: ${ended.?reason.orValue('')}
    $do: ${reason == 'OOMKilled' || reason == 'StartError' && ended.?message.orValue('').lowerAscii().contains('oom')}
---
kind: Rule
name: pod
description: Exports pods, and what happens to their containers.
watch: {apiVersion: v1, kind: Pod}
when: ${enabled('pod')}
exclude:
  - when: ${excluded(collectors.pod, self)}
operations: [add, update, delete]

let:
  podKey: ${self.metadata.namespace}/${self.metadata.name}
  statuses: ${self.at('status.containerStatuses').orValue([])}
  # Each container's status after an update, and before it: {} if it had none.
  changes:
    - $for: {status: "${statuses}"}
      $if: ${operation == 'update'}
      after: ${status}
      before: ${oldObject.at('status.containerStatuses').orValue([]).filter(old, old.name == status.name).first().orValue({})}
  owner: ${self.metadata.?ownerReferences[?0]}
  workload:
    $first:
      - $given: {set: "${owner}"}
        $if: ${set.kind == 'ReplicaSet' && set.name.contains('-')}
        kind: Deployment
        name: ${regex.replace(set.name, '-[^-]*$', '')}
      - ${owner}
      - {kind: Pod, name: "${self.metadata.name}"}

defs:
  isRunning(status): ${has(status.?state.running)}
  isUp(status): ${isRunning(status) && status.ready}
  isLooping(status): ${status.?state.waiting.reason.orValue('') == 'CrashLoopBackOff'}
  started(change): ${isRunning(change.after) && !isRunning(change.before)}
  stopped(change): ${isRunning(change.before) && !isRunning(change.after)}
  restarted(change): ${has(change.before.restartCount) && change.after.restartCount > change.before.restartCount}
  millisBetween(start, end): ${start.optFlatMap(a, end.optMap(b, (timestamp(b) - timestamp(a)).getMilliseconds()))}

  who(status):
    namespace: ${self.metadata.namespace}
    pod_name: ${self.metadata.name}
    container_name: ${status.name}
    workload_kind: ${workload.kind}
    workload_name: ${workload.name}
    restart_count: ${status.restartCount}
    timestamp: ${now()}

  containerRecord(status, event, eventNumber):
    $merge: ${about(self)}
    type: container
    event: ${event}
    key: ${podKey}/${status.name}
    data: {pod: "${cleaned(self)}", containerName: "${status.name}", status: "${status}", eventDetail: "${eventNumber}"}

  startupRecord(status, pendingAt, readyAt):
    $let:
      runningAt: ${status.state.running.at('startedAt')}
      isRestart: ${status.restartCount > 0}
    $merge: ${about(self)}
    type: container_startup_lifecycle
    event: add
    key: startup/${podKey}/${status.name}/${status.restartCount}
    data:
      $merge: ${who(status)}
      is_restart: ${isRestart}
      pending_at: ${pendingAt}
      running_at: ${runningAt}
      ready_at: ${readyAt}
      time_to_running_ms: {$if: "${!isRestart}", $then: "${millisBetween(pendingAt, runningAt)}"}
      time_to_ready_ms: "${millisBetween(isRestart ? runningAt : pendingAt, readyAt)}"

steps:
  - name: object
    export: ${objectRecord(collectors.pod, operation)}

  - name: containers
    forEach: {change: "${changes}"}
    export:
      - {$if: "${started(change)}", $then: "${containerRecord(change.after, 'container_started', 6)}"}
      - {$if: "${stopped(change)}", $then: "${containerRecord(change.after, 'container_stopped', 7)}"}
      - {$if: "${restarted(change)}", $then: "${containerRecord(change.after, 'container_restarted', 8)}"}

  - name: outOfMemory
    forEach: {change: "${changes}"}
    when: ${restarted(change) && lastRanOutOfMemory(change.after)}
    let:
      container: ${self.spec.containers.filter(c, c.name == change.after.name).first().orValue({})}
    export:
      $merge: ${about(self)}
      type: container_oom_event
      event: add
      key: oom/${podKey}/${change.after.name}
      data:
        $merge: ${who(change.after)}
        exit_code: ${change.after.lastState.terminated.exitCode}
        memory_request_bytes: ${requested(container, 'memory').whole()}
        memory_limit_bytes: ${limited(container, 'memory').whole()}
        memory_usage_bytes: ${limited(container, 'memory').whole()}

  - name: crashLoop
    forEach: {change: "${changes}"}
    when: ${isLooping(change.after) && !isLooping(change.before)}
    let:
      ended: ${change.after.?lastState.terminated}
    export:
      $merge: ${about(self)}
      type: container_crashloop_event
      event: add
      key: crashloop/${podKey}/${change.after.name}
      data:
        $merge: ${who(change.after)}
        exit_code: ${ended.?exitCode.orValue(0)}
        last_termination_reason: ${ended.?reason.orValue('')}
        is_oom_related: ${ended.?reason.orValue('') == 'OOMKilled'}

  - name: cameUp
    forEach: {change: "${changes}"}
    when: ${isUp(change.after) && !isUp(change.before) && change.before.?restartCount == change.after.?restartCount}
    let:
      scheduledAt: {$if: "${self.isTrue('PodScheduled')}", $then: "${self.condition('PodScheduled').at('lastTransitionTime')}"}
    export: ${startupRecord(change.after, scheduledAt, optional.of(now()))}

  - name: foundUp
    when: ${operation == 'add' && has(self.?status.startTime) && self.isTrue('ContainersReady')}
    let:
      readyAt: ${self.condition('ContainersReady').at('lastTransitionTime')}
    export: ${statuses.filter(status, isUp(status)).map(status, startupRecord(status, self.status.?startTime, readyAt))}
