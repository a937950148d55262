kind: Library
description: The data of the types that send a summary instead of the whole object.
public: [summary, karpenterSummary, policyReportSummary]

defs:
  summary(recordType, obj):
    $first:
      - $if: ${recordType in ['kubeflow_notebook', 'volcano_job', 'spark_application', 'scheduled_spark_application']}
        $then: ${head(obj)}
      - {$if: "${recordType == 'csi_node'}", $then: "${csiNodeSummary(obj)}"}
      - {$if: "${recordType == 'argo_rollouts'}", $then: "${rolloutSummary(obj)}"}
      - {$if: "${recordType == 'karpenter'}", $then: "${karpenterSummary(obj)}"}
      - {$if: "${recordType == 'kyverno_policy'}", $then: "${kyvernoPolicySummary(obj)}"}
      - {$if: "${recordType == 'kyverno_policy_report'}", $then: "${policyReportSummary(obj)}"}
      - {$if: "${recordType == 'gatekeeper_constraint_template'}", $then: "${constraintTemplateSummary(obj)}"}
      - {$if: "${recordType == 'gatekeeper_constraint'}", $then: "${constraintSummary(obj)}"}
      - {$if: "${recordType == 'mig_parted_config'}", $then: "${migConfigSummary(obj)}"}
      - ${obj}

  head(obj):
    $merge: ${obj.metadata.pick(['name', 'namespace', 'resourceVersion'])}
    creationTimestamp: ${int(timestamp(obj.metadata.creationTimestamp))}
    raw: ${obj}
  identity(obj): ${obj.metadata.pick(['name', 'namespace', 'uid', 'labels', 'annotations', 'creationTimestamp'])}
  firstOf(items, count): ${items.slice(0, math.least(count, items.size()))}

  csiNodeSummary(obj):
    $let:
      drivers: ${obj.at('spec.drivers').orValue([])}
    $merge: ["${head(obj)}", "${obj.metadata.pick(['uid', 'labels', 'annotations'])}"]
    driver_count: ${drivers.size()}
    drivers:
      - $for: {driver: "${drivers}"}
        name: ${driver.name}
        node_id: ${driver.nodeID}
        available: ${has(driver.allocatable)}
        max_volumes: ${driver.at('allocatable.count')}
        topology_keys: ${driver.at('topologyKeys').orValue([])}
        volume_plugin_dir: ""

  rolloutSummary(obj):
    $merge:
      - ${head(obj)}
      - ${obj.metadata.pick(['uid', 'labels', 'annotations', 'ownerReferences'])}
      - ${obj.?spec.pick(['strategy', 'replicas', 'selector', 'template'])}
      - ${obj.?status.pick(['phase', 'currentStep', 'message', 'canary', 'blueGreen'])}
      - ${obj.?status.pick(['availableReplicas', 'updatedReplicas', 'conditions'])}
    strategyType: ${['canary', 'blueGreen'].filter(name, name in obj.at('spec.strategy').keys()).first()}

  karpenterSummary(obj):
    $merge:
      - ${head(obj)}
      - ${obj.pick(['apiVersion', 'kind', 'spec', 'status'])}
      - ${obj.metadata.pick(['uid', 'labels', 'annotations', 'ownerReferences', 'finalizers'])}
      - ${obj.?spec.pick(['limits', 'disruption', 'template', 'requirements', 'resources', 'role', 'instanceTypes'])}
      - ${obj.?spec.pick(obj.?spec.keys().filter(key, key.matches('Selector(Terms)?$')))}
      - ${obj.?status.pick(['nodeName', 'phase'])}
    hasUserData: {$if: "${!empty(obj.at('spec.userData'))}", $then: true}
    karpenterVersion: ${karpenterVersion}

  kyvernoPolicySummary(obj):
    $let:
      ruleList: ${obj.at('spec.rules').orValue([])}
      ruleActions: ${ruleList.map(rule, rule.at('validate.failureAction')).compact()}
    $merge: ${identity(obj)}
    kind: ${obj.kind}
    raw: ${obj}
    background: ${obj.at('spec.background').orValue(true)}
    ruleNames: ${ruleList.at('name')}
    ruleCount: ${ruleList.size()}
    validationFailureAction: ${ruleActions.last().or(obj.at('spec.validationFailureAction'))}

  policyReportSummary(obj):
    $let:
      results: ${obj.at('results').orValue([])}
    $merge: ["${identity(obj).omit(['annotations'])}", "${obj.pick(['kind', 'scope', 'summary'])}"]
    totalResults: ${results.size()}
    results: ${firstOf(results, 50).pick(['policy', 'rule', 'result', 'severity', 'message', 'timestamp', 'resources'])}

  constraintTemplateSummary(obj):
    $merge: ${identity(obj)}
    raw: ${obj}
    crdKind: ${obj.at('spec.crd.spec.names.kind')}
    targets: ${obj.at('spec.targets.target')}
    created: ${obj.at('status.created').orValue(false)}

  constraintSummary(obj):
    $merge:
      - ${identity(obj)}
      - ${obj.?spec.pick(['match', 'parameters'])}
      - ${obj.?status.pick(['totalViolations', 'auditTimestamp'])}
    kind: ${obj.kind}
    enforcementAction: ${coalesce([obj.at('spec.enforcementAction'), 'deny'])}
    violations: ${obj.at('status.violations').optMap(violations, firstOf(violations, 20))}

  migConfigSummary(obj):
    $let:
      keys: ${obj.?data.keys()}
      key: ${(keys.filter(k, k == 'config.yaml') + keys.filter(k, k.matches('[.]ya?ml$')) + keys).first()}
      text: ${key.optMap(k, obj.data[k])}
      config: ${tryYAML(text)}
    $merge: ${identity(obj)}
    configKey: ${key}
    raw: ${text}
    version: ${config.at('version')}
    migConfigs: ${config.at('mig-configs')}
    parseError:
      $if: ${text.orValue('').trim() != '' && type(config.orValue(null)) != map}
      $then: the text is not a YAML map
