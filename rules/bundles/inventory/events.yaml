kind: Library
public: []
let:
  # What the scheduler says, as regular expressions in lower case. A tie goes to the earlier bucket.
  schedulingBuckets:
    - {name: InsufficientCPU, phrases: ['insufficient cpu\b']}
    - {name: InsufficientMemory, phrases: ['insufficient memory\b']}
    - {name: InsufficientGPU, phrases: ['insufficient \S*(gpu|nvidia\.com/mig-|habana\.ai/gaudi)']}
    - name: Taints
      phrases:
        - node\(s\) had untolerated taint
        - node\(s\) had taints that the pod didn't tolerate
    - name: NodeAffinity
      phrases:
        - node\(s\) didn't match (pod's )?node (affinity|selector)
        - node\(s\) didn't match pod (affinity|anti-affinity|affinity/anti-affinity) rules
        - node\(s\) didn't match the requested (node name|hostname)
    - name: TopologySpread
      phrases:
        - node\(s\) didn't match pod topology spread constraints
    - name: VolumeBinding
      phrases:
        - pod has unbound immediate persistentvolumeclaims
        - persistentvolumeclaim "[^"]*" (not found|bound to non-existent persistentvolume)
        - node\(s\) (didn't find available persistent volumes to bind|exceed max volume count|did not have enough free storage)
        - node\(s\) had (volume node affinity conflict|no available volume zone)
        - node\(s\) unavailable due to one or more pvc\(s\) bound to non-existent pv\(s\)
---
kind: Rule
name: event
description: Exports Events, and why the scheduler cannot place a pod.
watch: {apiVersion: v1, kind: Event}
when: ${enabled('event')}
exclude:
  - when: ${excluded(collectors.event, self)}
operations: [add, update, delete]

let:
  subject: ${self.involvedObject}
  reason: ${self.?reason.orValue('')}
  message: ${self.?message.orValue('')}
  podName: {$if: "${subject.?kind.orValue('') == 'Pod'}", $then: "${subject.?name}"}
  podNamespace: ${subject.?namespace.orValue(self.metadata.namespace)}
  times: [series.lastObservedTime, lastTimestamp, eventTime, firstTimestamp, metadata.creationTimestamp]
  seenAt: ${timestamp(coalesce(times.map(path, self.at(path))).value())}
  # What follows "preemption:" is about the pods that could have made room.
  verdict: ${message.lowerAscii().split('preemption:')[0]}
  leader: ${schedulingBuckets.sortBy(bucket, -score(bucket))[0]}

defs:
  # Each phrase scores the number of nodes in front of it.
  score(bucket):
    $let:
      matches: ${verdict.findAll('([0-9]+ )?(' + bucket.phrases.join('|') + ')')}
    $do: ${matches.map(match, int(coalesce([match.find('^[0-9]{1,9}'), 1]).value())).sum()}

steps:
  - name: object
    when: ${isNews(collectors.event, operation, oldObject)}
    # Every Event counts against a flood of like ones, but only an add is dropped, and with it what it says of a pod.
    limit:
      key: ${subject.?kind.orValue('')}/${self.?type.orValue('')}/${reason}
      count: "${operation == 'add' ? 10 : 1000000000}"
      per: 5m
    export:
      - ${objectRecord(collectors.event, operation)}
      - $if: ${reason == 'FailedScheduling' && podName.hasValue() && operation != 'delete'}
        type: pod_unschedulable_event
        event: ${operation}
        key: pod-unschedulable/${podNamespace}/${podName}/${unixNanos(seenAt)}
        namespace: ${podNamespace}
        name: ${podName}
        timestamp: ${string(now())}
        data:
          namespace: ${podNamespace}
          pod_name: ${podName}
          raw_message: ${message}
          reason_bucket: "${score(leader) > 0 ? leader.name : 'Other'}"
          retry_count: ${math.greatest([1, ?self.at('count'), ?self.at('series.count')])}
          timestamp: ${string(seenAt)}
