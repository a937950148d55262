kind: Library
description: What a row of collectors.yaml means.
public: [running, excluded, isNews, cleaned, objectRecord, about, unixNanos]

sources:
  ${row.id}:
    $for:
      row: ${collectors.values()}
    apiVersion: ${row.apiVersion}
    kind: ${row.kind}
    name: ${row.?name.orValue('')}
    when: ${running(row)}

let:
  lastApplied: kubectl.kubernetes.io/last-applied-configuration
  bookkeeping:
    - $for:
        metadata: [metadata, spec.template.metadata, spec.jobTemplate.metadata, spec.jobTemplate.spec.template.metadata,
          spec.volumeClaimTemplates.metadata, spec.jobTargetRef.template.metadata, spec.tasks.template.metadata]
      $splice: ["${metadata}.managedFields", "${metadata}.annotations.${lastApplied}"]
  envValues:
    - $for:
        podSpec: [spec, spec.template.spec, spec.jobTemplate.spec.template.spec, spec.jobTargetRef.template.spec,
          spec.tasks.template.spec, spec.driver.template.spec, spec.executor.template.spec,
          spec.template.driver.template.spec, spec.template.executor.template.spec]
        containers: [containers, initContainers, ephemeralContainers]
      $do: ${podSpec}.${containers}.env.value
    # Spark and CloudNativePG describe their pods in their own way.
    - $for:
        pod: [spec, spec.driver, spec.executor, spec.template.driver, spec.template.executor]
      $splice: ["${pod}.env.value", "${pod}.sidecars.env.value", "${pod}.initContainers.env.value"]

defs:
  running(row): ${enabled(row.collector) && (row.collector != 'karpenter' || karpenterStarted)}
  excluded(row, obj):
    $first:
      - {$if: "${!has(row.excludedBy)}", $then: "${outOfScope(obj)}"}
      - {$if: "${row.id == 'custom_resource_definition' && obj.spec.group in exclusions('excludedCRDGroups')}", $then: true}
      - ${filteredOut(obj, row.excludedBy)}

  # Whether an event is worth a record. Any other write is noise.
  isNews(row, operation, before):
    $first:
      - {$if: "${operation != 'update'}", $then: true}
      - {$if: "${row.type == 'kyverno_policy_report'}", $then: "${policyReportSummary(self) != policyReportSummary(before)}"}
      - {$if: "${has(row.changes)}", $then: "${fingerprint(row, self) != fingerprint(row, before)}"}
      - true
  fingerprint(row, obj):
    uid: ${obj.metadata.uid}
    labels: ${obj.metadata.?labels.orValue({})}
    annotations: ${obj.metadata.?annotations.orValue({}).omit([lastApplied])}
    fields: ${obj.pick(row.changes)}
    conditions:
      $if: ${row.?conditions}
      $then: ${obj.at('status.conditions').orValue([]).pick(['type', 'status', 'reason', 'message']).sortBy(c, c.type)}

  # An object as it may leave the cluster.
  cleaned(obj):
    $if: ${option('maskSecretData')}
    $then: ${obj.omit(bookkeeping).replaceAt(envValues, '***')}
    $else: ${obj.omit(bookkeeping)}

  objectRecord(row, event):
    type: ${row.type}
    event: ${event}
    key:
      $first:
        - ${row.?keyPrefix}/${self.metadata.name}
        - {$if: "${row.type == 'gatekeeper_constraint'}", $then: "${self.kind.lowerAscii()}/${self.metadata.name}"}
        - ${self.metadata.?namespace}/${self.metadata.name}
        - ${self.metadata.name}
    namespace: ${self.metadata.?namespace}
    name: ${self.metadata.name}
    timestamp: ${string(now())}
    data: ${summary(row.type, cleaned(self))}

  # The start of a record that is worked out from an object.
  about(obj):
    namespace: ${obj.metadata.?namespace}
    name: ${obj.metadata.name}
    timestamp: ${string(now())}
  unixNanos(time): ${int(time - timestamp(0))}
---
kind: Rule
$for:
  row: ${collectors.values().filter(row, !row.ownRule)}
name: ${row.id}
watch:
  apiVersion: ${row.apiVersion}
  kind: ${row.kind}
  name: ${row.?name.orValue('')}
when: ${running(row)}
exclude:
  - when: ${excluded(row, self)}
operations: [add, update, delete]
steps:
  - name: object
    when: ${isNews(row, operation, oldObject)}
    export: ${objectRecord(row, operation)}
