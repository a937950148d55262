kind: Library
description: The conditions that all kinds share.
public: [success, unmet, outcome, stage, readiness, summary]

let:
  success: {status: true, reason: Success, message: ""}

defs:
  unmet(reason, message):
    status: false
    reason: ${reason}
    message: ${message}

  # The condition of a stage made of these steps. Absent while an earlier stage blocks it, so it keeps its value.
  outcome(parts, failureReason):
    $let:
      stopped: ${parts.filter(p, p.state != 'done' && p.state != 'off')}
    $first:
      - {$if: "${empty(stopped)}", $then: "${success}"}
      - {$if: "${stopped[0].state != 'blocked'}", $then: "${unmet(failureReason, stopped[0].message)}"}

  # The same, but a stage that has never run shows as Unknown.
  stage(conditionType, parts, failureReason):
    $first:
      - ${outcome(parts, failureReason)}
      - $if: ${!self.condition(conditionType).hasValue()}
        status: Unknown
        reason: Pending
        message: This stage has not run yet.

  # True unless something lags.
  readiness(lagging): "${empty(lagging) ? success : unmet('Pending', 'Not ready: ' + lagging.join(', '))}"

  summary(all):
    $let:
      lagging: ${all.keys().filter(t, t != 'Ready' && all[t].status != 'True')}
      reasons: ${lagging.map(t, all[t].?reason.orValue(''))}
    $merge: ${readiness(lagging)}
    reason: ${['AwaitingDeletion', 'Failure'].filter(r, r in reasons).first()}
