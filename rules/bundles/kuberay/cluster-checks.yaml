kind: Library
description: What makes the spec of a cluster invalid.
public: [clusterProblems, specProblems, nameProblems]

let:
  clusterProblems:
    - $splice: ${nameProblems(53)}
    - $splice: ${specProblems}

  # The other checks read the Ray containers.
  specProblems:
    $if: ${([head] + groups).exists(group, empty(group.template.?spec.containers))}
    $then: [each template needs a container]
    $else: ${groupProblems + faultToleranceProblems + autoscalerProblems + tokenProblems + upgradeProblems + alphaProblems}

  groupProblems:
    - $if: ${groups.distinctBy(group, group.groupName).size() < groups.size()}
      $then: two worker groups have the same groupName
    - $for: {group: "${groups}"}
      $if: ${group.minReplicas < 0 || group.minReplicas > group.maxReplicas}
      $then: minReplicas of group ${group.groupName} must be from 0 to maxReplicas
    - $for: {holder: "${groups + [autoscaler]}"}
      $if: ${holder.?idleTimeoutSeconds.orValue(0) < 0}
      $then: idleTimeoutSeconds must not be negative
    - $for: {group: "${[head] + groups}"}
      $let: {title: "${group.?groupName.orValue('headgroup')}"}
      $splice:
        - $if: ${'labels' in startParamsOf(group)}
          $then: group ${title} must give its labels in the field labels, not in rayStartParams
        - $for:
            key, value: ${group.?labels}
          $if: ${format.qualifiedName().validate(key).hasValue() || format.labelValue().validate(value).hasValue()}
          $then: ${key}=${value} of group ${title} is no Kubernetes label
        - $for: {parameter: [num-cpus, num-gpus, memory, resources]}
          $if: ${!empty(group.?resources) && parameter in startParamsOf(group)}
          $then: group ${title} has both the field resources and the start parameter ${parameter}

  faultToleranceProblems:
    - $if: ${!faultTolerant && headHas('RAY_REDIS_ADDRESS')}
      $then: RAY_REDIS_ADDRESS needs fault tolerance; use gcsFaultToleranceOptions
    - $if: ${headHas('REDIS_USERNAME') || 'redis-username' in startParamsOf(head)}
      $then: give the Redis user in gcsFaultToleranceOptions.redisUsername only
    - $if: ${has(spec.gcsFaultToleranceOptions)}
      $splice:
        - $for: {key: [ray.io/ft-enabled, ray.io/external-storage-namespace]}
          $if: ${self.annotation(key).hasValue()}
          $then: gcsFaultToleranceOptions takes the place of the annotation ${key}
        - $for: {variable: [REDIS_PASSWORD, RAY_REDIS_ADDRESS]}
          $if: ${headHas(variable)}
          $then: gcsFaultToleranceOptions takes the place of the head's variable ${variable}
        - $if: ${'redis-password' in startParamsOf(head)}
          $then: gcsFaultToleranceOptions takes the place of the start parameter redis-password

  v2ByVariable: ${variableOf(rayContainerOf(head), 'RAY_enable_autoscaler_v2').?value.orValue('') in ['1', 'true']}
  v2ByVersion: ${autoscaler.?version.orValue('') == 'v2'}
  autoscalerProblems:
    - $if: ${!autoscaling && v2ByVariable}
      $then: RAY_enable_autoscaler_v2 needs enableInTreeAutoscaling
    - $if: ${autoscaling && groups.exists(group, group.?suspend.orValue(false))}
      $then: a group cannot be suspended under autoscaling
    - $if: ${autoscaling && has(autoscaler.version) && headHas('RAY_enable_autoscaler_v2')}
      $then: autoscalerOptions.version takes the place of the head's variable RAY_enable_autoscaler_v2
    - $if: ${autoscaling && v2ByVersion && ([head] + groups).exists(group, !(group.template.spec.?restartPolicy.orValue('') in ['', 'Never']))}
      $then: restartPolicy must be Never under autoscaler v2
    - $if: ${variableOf(autoscaler, 'KUBERAY_GEN_AUTOSCALER_START_CMD').hasValue()}
      $then: autoscalerOptions.env must not set KUBERAY_GEN_AUTOSCALER_START_CMD
    - $for: {group: "${groups}"}
      $let: {hasPriority: "${group.?priority.orValue(0) != 0}"}
      $first:
        - $if: ${(has(group.idleTimeoutSeconds) || hasPriority) && !v2ByVersion && !v2ByVariable}
          $then: idleTimeoutSeconds and priority of group ${group.groupName} need autoscaler v2
        - $if: ${hasPriority && !rayIsAtLeast('2.56.0')}
          $then: priority of group ${group.groupName} needs rayVersion 2.56.0 or later

  auth: ${spec.?authOptions.orValue({})}
  tokenMode: ${auth.?mode.orValue('') == 'token'}
  tokenProblems:
    - $if: ${tokenMode && !rayIsAtLeast('2.52.0')}
      $then: token mode needs rayVersion 2.52.0 or later
    - $if: ${auth.?enableK8sTokenAuth}
      $first:
        - {$if: "${self.kind != 'RayCluster'}", $then: "enableK8sTokenAuth is not for a ${self.kind}"}
        - {$if: "${!tokenMode || !rayIsAtLeast('2.55.0')}", $then: enableK8sTokenAuth needs token mode and rayVersion 2.55.0 or later}
        - {$if: "${!empty(auth.?secretName)}", $then: enableK8sTokenAuth takes no secretName}

  upgradeProblems:
    - $let: {maker: "${self.kind == 'RayCluster' ? origin : self.kind}"}
      $if: ${has(spec.?upgradeStrategy.type) && maker != 'RayCluster'}
      $then: upgradeStrategy.type is not for the cluster of a ${maker}

  alphaProblems:
    - $for: {path: [networkPolicy, tlsOptions, historyServerOptions, gcsFaultToleranceOptions.storage]}
      $if: ${spec.at(path).hasValue()}
      $then: ${path} is not supported
    - $if: ${spec.?gcsFaultToleranceOptions.backend.orValue('') == 'rocksdb'}
      $then: the backend rocksdb is not supported

defs:
  headHas(variable): ${variableOf(rayContainerOf(head), variable).hasValue()}

  nameProblems(longest):
    - $if: ${name.size() > longest || !name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')}
      $then: the name must be at most ${longest} lower-case letters, digits and dashes, and start with a letter
