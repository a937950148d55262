kind: Library
description: What makes a RayJob invalid.
public: [jobProblems]

let:
  job: ${self.spec}
  shutsDown: ${job.?shutdownAfterJobFinishes.orValue(false)}
  retries: ${job.?backoffLimit.orValue(0) > 0}
  deletionRules: ${job.?deletionStrategy.deletionRules.orValue([])}
  policies: ${deletionRules.map(rule, rule.policy) + [?job.?deletionStrategy.onSuccess.policy, ?job.?deletionStrategy.onFailure.policy]}

  jobProblems:
    - $splice: ${nameProblems(47)}
    - $if: ${has(job.rayClusterSpec)}
      $splice: ${specProblems}
    - $if: ${!has(job.rayClusterSpec) && !borrows}
      $then: give rayClusterSpec or clusterSelector
    - $if: ${!attempt(runtimeEnv == null || type(runtimeEnv) == map).orValue(false)}
      $then: runtimeEnvYAML must be a YAML map
    - $if: ${job.?activeDeadlineSeconds.orValue(1) < 1}
      $then: activeDeadlineSeconds must be at least 1
    - $for: {field: [backoffLimit, ttlSecondsAfterFinished]}
      $if: ${job[?field].orValue(0) < 0}
      $then: ${field} must not be negative
    - $if: ${!shutsDown && (job.?suspend.orValue(false) || job.?ttlSecondsAfterFinished.orValue(0) > 0)}
      $then: suspend and ttlSecondsAfterFinished need shutdownAfterJobFinishes
    - $if: ${mode == 'InteractiveMode' && retries}
      $then: InteractiveMode cannot be retried; remove backoffLimit
    - {$if: "${borrows}", $splice: "${selectorProblems}"}
    - {$if: "${mode == 'SidecarMode'}", $splice: "${sidecarProblems}"}
    - $splice: ${deletionProblems}

  selectorProblems:
    - $if: ${empty(job.clusterSelector[?'ray.io/cluster'])}
      $then: clusterSelector needs the key ray.io/cluster
    - $if: ${job.?suspend.orValue(false) || mode == 'SidecarMode' || retries}
      $then: clusterSelector does not go with suspend, SidecarMode or backoffLimit
    - $if: ${'DeleteCluster' in policies || 'DeleteWorkers' in policies}
      $then: clusterSelector does not go with DeleteCluster or DeleteWorkers

  sidecarProblems:
    - $if: ${has(job.submitterPodTemplate) || has(job.submitterConfig)}
      $then: SidecarMode takes no submitterPodTemplate or submitterConfig
    - $if: ${!(spec.?headGroupSpec.template.spec.restartPolicy.orValue('') in ['', 'Never'])}
      $then: in SidecarMode the head's restartPolicy must be Never

  deletionProblems:
    - $if: ${shutsDown && (!empty(deletionRules) || 'DeleteNone' in policies)}
      $then: shutdownAfterJobFinishes does not go with deletionRules or DeleteNone
    - $if: ${autoscaling && 'DeleteWorkers' in policies}
      $then: DeleteWorkers does not go with autoscaling
    - $for:
        ending, rules: ${deletionRules.groupBy(rule, rule.condition.?jobStatus.or(rule.condition.?jobDeploymentStatus).orValue(''))}
      $let:
        delays: >-
          ${['DeleteWorkers', 'DeleteCluster', 'DeleteSelf']
            .map(policy, rules.filter(rule, rule.policy == policy).map(rule, int(rule.condition.ttlSeconds))).flatten()}
      $first:
        - $if: ${rules.distinctBy(rule, rule.policy).size() < rules.size()}
          $then: the deletion rules for ${ending} repeat a policy
        - $if: ${delays != delays.sort()}
          $then: ttlSeconds for ${ending} must not fall from DeleteWorkers to DeleteCluster to DeleteSelf
