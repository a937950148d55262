kind: Rule
name: cluster_snapshot
description: Lists every exported object, so that a receiver can find the adds and deletes that it missed.
when: ${enabled('cluster_snapshot')}
operations: [snapshot]
every: ${snapshotInterval}

let:
  id: snapshot-${unixNanos(now())}
  partSize: 2000
  excludedNodes: ${exclusions('excludedNodes')}
  # The types that zxporter's snapshots lack. Events are left out: they are a log, and expire by themselves.
  furtherRows: ${collectors.values().filter(row, !row.snapshot && row.id != 'event' && running(row))}

defs:
  # The filter of the records, asked once for each namespace and list, since there may be very many objects.
  exported(row):
    $let:
      byNamespace: ${sources[row.id].list().groupBy(obj, obj.metadata.?namespace.orValue(''))}
      scoped: ${byNamespace.filter(name, name == '' || inScope(name)).map(name, byNamespace[name]).flatten()}
      entries: ${row.?excludedBy.optMap(name, exclusions(name)).orValue([])}
    $first:
      - {$if: "${!sources[row.id].served}", $then: []}
      - {$if: "${row.id == 'custom_resource_definition'}", $then: "${scoped.filter(obj, !excluded(row, obj))}"}
      - {$if: "${empty(entries)}", $then: "${scoped}"}
      - ${scoped.filter(obj, !isListed(obj, entries))}
  # A snapshot is narrower in two ways: Namespaces must be targets too, and the pods of excluded nodes are left out.
  members(row):
    $first:
      - {$if: "${row.id == 'namespace'}", $then: "${exported(row).filter(obj, isTarget(obj.metadata.name))}"}
      - {$if: "${row.id == 'pod'}", $then: "${exported(row).filter(pod, !(pod.spec.?nodeName.orValue('') in excludedNodes))}"}
      - ${exported(row)}

  parts(resourceType, objects):
    $let:
      lastPart: ${math.greatest(0, objects.size() - 1) / partSize}
    $do:
      - $for: {part: "${lists.range(lastPart + 1)}"}
        resourceType: ${resourceType}
        typeComplete: ${part == lastPart}
        entries:
          - $for: {obj: "${objects.slice(part * partSize, math.least(objects.size(), (part + 1) * partSize))}"}
            uid: ${obj.metadata.uid}
            name: ${obj.metadata.name}
            namespace: ${obj.metadata.?namespace}
  record(recordType, event, data):
    type: ${recordType}
    event: ${event}
    key: ${id}
    timestamp: ${string(now())}
    data:
      $merge: ${data}
      snapshotId: ${id}
      timestamp: ${string(now())}
      isFullSnapshot: true

steps:
  # A type that cannot be listed fails alone, and so is never called complete.
  - name: types
    forEach: {row: "${collectors.values().filter(row, row.snapshot)}"}
    export: ${parts(row.type, members(row)).map(part, record('cluster_snapshot', 'cluster_snapshot', part))}

  - name: furtherTypes
    forEach:
      resourceType, rows: ${furtherRows.groupBy(row, row.type)}
    let:
      objects:
        - $splice: ${rows.map(row, members(row)).flatten()}
        - {$if: "${resourceType == 'karpenter'}", $splice: "${karpenterDeployments.list().filter(obj, !outOfScope(obj))}"}
    export: ${parts(resourceType, objects).map(part, record('snapshot_supplement', 'metadata', part))}

  - name: complete
    export: "${record('cluster_snapshot', 'cluster_snapshot', {'snapshotComplete': true})}"
