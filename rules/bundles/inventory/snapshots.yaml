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
  # The types that zxporter's snapshots lack go in a supplement. Events do not: they are a log, and expire by themselves.
  covered: ${collectors.values().filter(row, row.snapshot || (row.id != 'event' && running(row)))}
  # Each type is listed once, so that its parts fit together. The rows of one type have the same filter.
  listings:
    - $for: {item: "${steps.listable.items}"}
      $if: ${item.state == 'done'}
      row: ${item.each.rows[0]}
      objects: ${objectsOf(item.each.rows)}

defs:
  objectsOf(rows):
    $let:
      listed: ${rows.filter(row, sources[row.id].served).map(row, sources[row.id].list()).flatten()}
    $do: "${rows[0].type == 'karpenter' ? listed + karpenterDeployments.list() : listed}"
  lastPart(listing): ${math.greatest(0, listing.objects.size() - 1) / partSize}

  # A snapshot is narrower than the records in two ways: Namespaces must be targets too, and the pods of excluded nodes are left out.
  isMember(row, obj):
    $first:
      - {$if: "${excluded(row, obj)}", $then: false}
      - {$if: "${row.id == 'namespace'}", $then: "${isTarget(obj.metadata.name)}"}
      - {$if: "${row.id == 'pod'}", $then: "${!(obj.spec.?nodeName.orValue('') in excludedNodes)}"}
      - true

  record(isSupplement, data):
    type: "${isSupplement ? 'snapshot_supplement' : 'cluster_snapshot'}"
    event: "${isSupplement ? 'metadata' : 'cluster_snapshot'}"
    key: ${id}
    timestamp: ${string(now())}
    data:
      $merge: ${data}
      snapshotId: ${id}
      timestamp: ${string(now())}
      isFullSnapshot: true

steps:
  # A type that cannot be listed fails or waits here, alone, and so is never called complete.
  - name: listable
    forEach: {rows: "${covered.groupBy(row, row.type).values()}"}
    require: ${objectsOf(rows).size() >= 0}
    message: the type cannot be listed

  # One part at a time, since a type may have more objects than one tree can hold.
  - name: parts
    forEach:
      listing: ${listings}
      part: ${lists.range(lastPart(listing) + 1)}
    let:
      objects: ${listing.objects.slice(part * partSize, math.least(listing.objects.size(), (part + 1) * partSize))}
    export:
      $let:
        data:
          resourceType: ${listing.row.type}
          typeComplete: ${part == lastPart(listing)}
          entries:
            - $for: {obj: "${objects}"}
              $if: ${isMember(listing.row, obj)}
              uid: ${obj.metadata.uid}
              name: ${obj.metadata.name}
              namespace: ${obj.metadata.?namespace}
      $if: ${data.typeComplete || !empty(data.entries)}
      $then: ${record(!listing.row.snapshot, data)}

  - name: complete
    export: "${record(false, {'snapshotComplete': true})}"
