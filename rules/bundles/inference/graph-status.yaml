kind: Library
description: What a graph reports. failed says that a step has failed or waits.
public: [replicaStatuses, stateOf, readyCondition, updateIsOpen, updateEnds, updateStatus, serviceIsReady]

let:
  unready: ${serviceNames.filter(name, !serviceIsReady(name))}
  replicaStatuses:
    $for:
      name: ${serviceNames}
    ${name}: ${serviceStatus(name)}

defs:
  stateOf(failed):
    $first:
      - {$if: "${failed}", $then: failed}
      - {$if: "${rolling || !empty(unready)}", $then: pending}
      - successful

  readyCondition(failed, why):
    $first:
      - {$if: "${failed}", status: false, reason: failed_to_reconcile_the_resources, message: "${why}"}
      - $if: ${rolling}
        status: false
        reason: rolling_update_in_progress
        message: "Still updating: ${workerNames.filter(name, !(name in updatedWorkers)).join(', ')}"
      - {$if: "${empty(unready)}", status: true, reason: all_resources_are_ready, message: Every service is ready}
      - {status: false, reason: some_resources_are_not_ready, message: "Not ready: ${unready.join(', ')}"}

  updateIsOpen(graph): ${graph.?status.?rollingUpdate.?phase.orValue('') in ['Pending', 'InProgress']}
  updateEnds(failed): ${pacesUpdates && (updateBegun || updateIsOpen(self)) && !rolling && !failed}

  # Absent while the last update's status stands.
  updateStatus(failed):
    $let:
      startTime: "${updateIsOpen(self) ? self.status.rollingUpdate.?startTime.orValue(now()) : now()}"
    $first:
      - {$if: "${!pacesUpdates}", $then: null}
      - $if: ${updateEnds(failed)}
        phase: Completed
        startTime: ${startTime}
        endTime: ${now()}
        updatedServices: ${nonEmpty(workerNames)}
      - {$if: "${updateBegun}", phase: InProgress, startTime: "${startTime}", updatedServices: "${nonEmpty(updatedWorkers)}"}

  # Whether a service runs its latest spec and is ready.
  serviceIsReady(name): "${onGrove ? cliqueIsReady(name) : componentIsReady(name)}"
  # Its replica status, as an optional.
  serviceStatus(name): "${onGrove ? cliqueStatus(name) : componentStatus(name)}"
