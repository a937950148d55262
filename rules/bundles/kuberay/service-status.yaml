kind: Library
description: The conditions of a RayService, and the status of one of its clusters.
public: [serviceFindings, clusterEntry]

let:
  readyReason: ${self.condition('Ready').?reason.orValue('Initializing')}

  # Ready is taken off for one pass, so that its time, from which the timeout counts, starts again.
  startsAfresh: ${readyReason in ['ValidationFailed', 'SuspendInProgress', 'SuspendComplete']}
  readiness:
    $first:
      - {$if: "${endpointCount > 0}", $then: "${finding(true, 'NonZeroServeEndpoints')}"}
      - {$if: "${startsAfresh && activeName == ''}", $then: null}
      - {$if: "${readyReason == 'Initializing'}", $then: "${finding(false, 'Initializing')}"}
      - ${finding(false, 'ZeroServeEndpoints')}

  suspension:
    $let:
      gone: ${empty(ownClusters) && empty(ownServices)}
      reason: "${gone ? 'SuspendComplete' : 'SuspendInProgress'}"
    Ready: ${finding(false, reason)}
    UpgradeInProgress: ${finding(false, reason)}
    RollbackInProgress: ${finding(false, reason)}
    Suspending: ${finding(!gone, reason)}
    Suspended: {$if: "${gone}", $then: "${finding(true, reason)}"}

defs:
  finding(holds, reason): {status: "${holds ? 'True' : 'False'}", reason: "${reason}"}

  serviceFindings(hasActive, hasPending):
    $first:
      - {$if: "${self.deleting()}", $then: {}}
      - $if: ${timedOut}
        Ready: {status: "False", reason: InitializingTimeout, message: The service did not start in time. Delete it and create it again.}
        UpgradeInProgress: {$if: "${self.isTrue('UpgradeInProgress')}", $then: "${finding(false, 'InitializingTimeout')}"}
      - $if: ${!empty(serviceProblems)}
        Ready: {status: "False", reason: ValidationFailed, message: "${serviceProblems.join('; ')}"}
      - {$if: "${stopping}", $then: "${suspension}"}
      - Ready: ${readiness}
        UpgradeInProgress:
          $first:
            - {$if: "${hasActive && hasPending}", $then: "${finding(true, 'BothActivePendingClustersExist')}"}
            - {$if: "${hasActive}", $then: "${finding(false, 'NoPendingCluster')}"}
            - ${finding(false, 'Initializing')}
        Suspended: {$if: "${self.isTrue('Suspended')}", $then: "${finding(false, 'RayServiceResumed')}"}

  # What was known of the applications stays until there is news.
  clusterEntry(before, applications):
    $if: ${empty(before.?rayClusterName)}
    $then: null
    $else:
      rayClusterName: ${before.rayClusterName}
      rayClusterStatus: ${clusters.get(before.rayClusterName).?status}
      applicationStatuses: "${applications == null ? before.?applicationStatuses : nonEmpty(applications)}"
