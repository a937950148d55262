kind: Library
description: >-
  The life of a RayJob. A pass acts on the stored state and makes at most one move, so names are stored before anything is
  made under them. A move is the fields of the status that it sets.
public: [mode, borrows, phase, clusterName, jobId, jobCluster, submitterLabels, isFinal, interruption, opening, cleared, newsIn,
  ending, counted, duePolicies]

let:
  job: ${self.spec}
  mode: ${job.?submissionMode.orValue('K8sJobMode')}
  borrows: ${!empty(job.?clusterSelector)}
  phase: ${stored.?jobDeploymentStatus.orValue('')}
  clusterName: ${stored.?rayClusterName.orValue('')}
  jobId: ${stored.?jobId.orValue('')}
  jobCluster: {$if: "${clusterName != ''}", $then: "${clusters.get(clusterName)}"}
  submitterLabels: {$merge: "${originLabels}", app.kubernetes.io/created-by: kuberay-operator}
  graceExceeded: JobDeploymentStatusTransitionGracePeriodExceeded

  # The moves that come before any work.
  interruption:
    $first:
      - {$if: "${phase == 'ValidationFailed'}", $then: {}}
      - $if: ${!empty(jobProblems)}
        jobDeploymentStatus: ValidationFailed
        reason: ValidationFailed
        message: ${jobProblems.join('; ')}
      - $if: ${phase in ['Initializing', 'Running'] && job.?suspend.orValue(false)}
        jobDeploymentStatus: Suspending
      - $if: ${phase in ['Initializing', 'Running'] && isPast(stored.?startTime, job.?activeDeadlineSeconds)}
        $then: ${failure('DeadlineExceeded', 'The job has passed activeDeadlineSeconds.')}
      - $if: ${phase in ['Initializing', 'Waiting'] && isPast(stored.?startTime, job.?preRunningDeadlineSeconds)}
        $then: ${failure('PreRunningDeadlineExceeded', 'The job did not start within preRunningDeadlineSeconds.')}
      - $if: ${mode == 'SidecarMode' && hadHead && empty(headsOf(clusterName))}
        $then: ${failure('AppFailed', 'The head Pod is gone, and the submitter with it.')}
  hadHead: ${phase == 'Running' || (phase == 'Initializing' && jobCluster.isTrue('RayClusterProvisioned'))}

  # Names that the status has already stay, since things may have been made under them.
  opening:
    jobDeploymentStatus: Initializing
    startTime: ${now()}
    rayClusterName: ${coalesce([clusterName, job.?clusterSelector[?'ray.io/cluster'], name + '-' + tag(['cluster', self.metadata.resourceVersion])])}
    jobId:
      $if: ${mode != 'InteractiveMode'}
      $then: ${coalesce([jobId, job.?jobId, name + '-' + tag(['job', self.metadata.resourceVersion])])}

  cleared:
    jobDeploymentStatus: "${phase == 'Suspending' ? dyn('Suspended') : null}"
    rayClusterName: null
    rayClusterStatus: null
    dashboardURL: null
    jobId: null
    jobStatus: null
    rayJobInfo: null
    jobStatusCheckFailureStartTime: null
    endTime: null
    reason: null
    message: null

  deletionRules:
    $let:
      strategy: ${job.?deletionStrategy.orValue({})}
      jobStatus: ${stored.?jobStatus.orValue('')}
      delay: ${job.?ttlSecondsAfterFinished.orValue(0)}
    $first:
      - $if: ${has(strategy.deletionRules)}
        $then:
          - $for: {rule: "${strategy.deletionRules}"}
            $if: ${rule.condition.?jobStatus.orValue('-') == jobStatus || rule.condition.?jobDeploymentStatus.orValue('-') == phase}
            policy: ${rule.policy}
            delay: ${rule.condition.ttlSeconds}
      - $if: ${!empty(strategy)}
        $then:
          - {$if: "${jobStatus == 'SUCCEEDED'}", policy: "${strategy.?onSuccess.policy.orValue('')}", delay: "${delay}"}
          - {$if: "${jobStatus == 'FAILED'}", policy: "${strategy.?onFailure.policy.orValue('')}", delay: "${delay}"}
      - $if: ${job.?shutdownAfterJobFinishes}
        $then: [{policy: "${params.deleteFinishedJobs ? 'DeleteSelf' : 'DeleteCluster'}", delay: "${delay}"}]
      - []
  duePolicies:
    $if: ${phase in ['Complete', 'Failed'] && !borrows && !interruption.hasValue()}
    $then: ${deletionRules.filter(rule, isPast(stored.?endTime, rule.delay)).map(rule, rule.policy)}
    $else: []

defs:
  isFinal(jobStatus): ${jobStatus in ['SUCCEEDED', 'FAILED', 'STOPPED']}
  isPast(time, seconds): ${!empty(time) && !empty(seconds) && reached(secondsAfter(coalesce([time]).value(), coalesce([seconds]).value()))}
  failure(reason, message): {jobDeploymentStatus: Failed, reason: "${reason}", message: "${message}"}
  timeOf(milliseconds): {$if: "${!empty(milliseconds)}", $then: "${string(timestamp(int(milliseconds) / 1000))}"}

  # What the status learns from the dashboard's reply. A 404 has none, but shows that the dashboard is up.
  newsIn(reply, failed):
    $first:
      - $if: ${failed}
        jobStatusCheckFailureStartTime: ${stored.?jobStatusCheckFailureStartTime.orValue(string(now()))}
      - {$if: "${empty(reply)}", jobStatusCheckFailureStartTime: null}
      - jobStatusCheckFailureStartTime: null
        jobStatus: ${reply.status}
        message: ${coalesce([reply.?message]).orValue(null)}
        rayJobInfo:
          startTime: ${timeOf(reply.?start_time.orValue(null))}
          endTime: ${timeOf(reply.?end_time.orValue(null))}

  # The move that ends a running job, if there is one. `known` is the status with the news in it.
  ending(known, notFound):
    $let:
      jobStatus: ${known.?jobStatus.orValue('')}
      outcome: "${jobStatus == 'FAILED' ? 'Failed' : 'Complete'}"
      submitterEnded: ${submitter.?endedAt.hasValue()}
    $first:
      - $if: ${submitter.?failed}
        $then:
          $if: ${jobStatus == 'FAILED'}
          $then: {jobDeploymentStatus: Failed, reason: AppFailed}
          $else: ${failure('SubmissionFailed', 'The submitter has failed; see its log.')}
      - $if: ${isFinal(jobStatus) && (submitterEnded || !submitter.hasValue())}
        jobDeploymentStatus: ${outcome}
        reason: {$if: "${jobStatus == 'FAILED'}", $then: AppFailed}
      - $if: ${isFinal(jobStatus) && isPast(known.?rayJobInfo.endTime, 300)}
        jobDeploymentStatus: ${outcome}
        reason: ${graceExceeded}
        message: The job ended 300 s ago, and its submitter has not.
      - $if: ${submitterEnded && notFound}
        $then: ${failure('AppFailed', 'The submitter has ended, and Ray does not know the job.')}
      - $if: ${isPast(submitter.?endedAt, 30)}
        $merge: ${failure(graceExceeded, 'The submitter ended 30 s ago, and the job has not.')}
        jobStatus: FAILED
      - $if: ${isPast(known.?jobStatusCheckFailureStartTime, 300)}
        $then: ${failure('JobStatusCheckTimeoutExceeded', 'The dashboard has not answered for 300 s.')}

  # A move with what follows from it: the counts, the end time and a retry.
  counted(move):
    $let:
      next: ${move.?jobDeploymentStatus.orValue('')}
      failures: ${stored.?failed.orValue(0) + 1}
      retried: >-
        ${failures <= job.?backoffLimit.orValue(0)
          && !(move.?reason.orValue('') in ['DeadlineExceeded', 'JobStatusCheckTimeoutExceeded'])}
      succeeded: ${move.?jobStatus.or(stored.?jobStatus).orValue('') == 'SUCCEEDED'}
      consequences:
        $first:
          - {$if: "${next == 'Failed' && retried}", jobDeploymentStatus: Retrying, failed: "${failures}"}
          - {$if: "${next == 'Failed'}", endTime: "${now()}", failed: "${failures}"}
          - {$if: "${next == 'Complete'}", endTime: "${now()}", succeeded: "${stored.?succeeded.orValue(0) + (succeeded ? 1 : 0)}"}
          - {}
    $do: ${overlay(move, consequences)}
