kind: Library
description: >-
  Restarts. A restart stamps its id on each service in turn, which rolls the service's pods.
  Its progress is read from the stamps, so it survives a lost status.
public: [restartID, lastRestart, restartPhase, restartStatus, withRestart]

let:
  restartID: ${self.?spec.?restart.?id.orValue('')}
  restartOrder: ${nonEmpty(self.spec.restart.?strategy.?order).orValue(serviceNames)}
  restartsInParallel: ${self.spec.restart.?strategy.?type.orValue('') == 'Parallel'}
  lastRestart: ${self.?status.?restart.orValue({})}
  lastRestartEnded: ${lastRestart.?phase.orValue('') in ['Completed', 'Superseded']}

  # As the pass begins; empty without a restart.
  restartPhase:
    $first:
      - {$if: "${restartID == ''}", $then: ""}
      - {$if: "${lastRestartEnded && lastRestart.?observedID.orValue('') == restartID}", $then: "${lastRestart.phase}"}
      - {$if: "${updateBegun}", $then: Superseded}
      - Restarting

  # The services that carry this restart's stamp once the pass is over.
  restartReached:
    $first:
      - {$if: "${restartPhase in ['', 'Superseded']}", $then: []}
      - {$if: "${restartPhase == 'Completed' || restartsInParallel}", $then: "${serviceNames}"}
      - ${restartOrder.transformList(i, name, i == 0 || isStamped(name) || restartIsDone(restartOrder[i - 1]), name)}

  restartStatus:
    $let:
      reachedAll: ${restartReached.size() == serviceNames.size()}
      # In a sequence only the last one that was reached can still be on its way.
      open: "${restartsInParallel ? restartReached : [?restartReached.last()]}"
      inProgress: ${open.filter(name, !restartIsDone(name))}
    $first:
      - {$if: "${restartID == '' && lastRestartEnded}", $then: "${lastRestart}"}
      - {$if: "${restartID == ''}", $then: null}
      - {$if: "${restartPhase != 'Restarting'}", observedID: "${restartID}", phase: "${restartPhase}"}
      - {$if: "${reachedAll && empty(inProgress)}", observedID: "${restartID}", phase: Completed}
      - {observedID: "${restartID}", phase: Restarting, inProgress: "${nonEmpty(inProgress)}"}

defs:
  # The stamp that a service runs with now. A new generation of workers takes that of the one before.
  stampOf(name):
    $if: ${onGrove}
    $then: ${annotationOf(liveCliqueTemplate(name), 'nvidia.com/restartAt')}
    $else: ${annotationOf(componentOf(name).or(oldWorkersOf(name).first()).?spec, 'nvidia.com/restartAt')}
  isStamped(name): ${stampOf(name) == restartID}
  restartIsDone(name): ${isStamped(name) && serviceIsReady(name) && (!onGrove || isObserved(liveCliqueSet))}

  # A stamp stays until a later restart reaches the service, or its pods would roll once more.
  withRestart(svc):
    $let:
      stamp:
        $first:
          - {$if: "${svc.serviceName in restartReached}", $then: "${restartID}"}
          - {$if: "${restartID == ''}", $then: "${svc.?annotations[?'nvidia.com/restartAt']}"}
          - ${stampOf(svc.serviceName)}
    $merge:
      - ${svc}
      - {$if: "${stamp != ''}", annotations: {nvidia.com/restartAt: "${stamp}"}}
