kind: Library
description: DevZero's receiver is a Connect server, which takes plain JSON as well as gRPC.
public: []
let:
  configured:
    $first:
      # Otherwise whoever may edit the policy could have the token sent to them.
      - $if: ${params.clusterToken != '' && params.dakrURL == '' && dakrURL != ''}
        $then: ${fail('clusterToken is a parameter, so it is not sent to the dakrURL of a policy; make dakrURL a parameter too')}
      - ${dakrURL != '' && clusterToken != ''}
  beating: ${configured && enabled('heartbeat')}
  headers:
    Authorization: Bearer ${clusterToken}
    Connect-Protocol-Version: "1"
    X-Client: zxporter/${operon.version}
    X-Operator-Type: zxporter
    X-Operator-Version: ${operon.version}
    X-Operator-Git-SHA: ${operon.commit}
defs:
  procedure(name): ${regex.replace(dakrURL, '/+$', '')}/api.v1.${name}
  resourceType(name): RESOURCE_TYPE_${name.upperAscii()}
---
kind: Sink
name: devzero
when: ${configured}
url: ${procedure('MetricsCollectorService/SendResourceBatch')}
headers: ${headers}
timeout: 2m
batchSize: ${batchSize}
buffer: ${buffer}
senders: ${senders}
body:
  resources:
    - $for: {record: "${records}"}
      key: ${record.key}
      timestamp: ${record.timestamp}
      eventType: EVENT_TYPE_${record.event.upperAscii()}
      resourceType: ${resourceType(record.type)}
      data: ${record.data}
snapshotStream:
  url: ${procedure('MetricsCollectorService/SendClusterSnapshotBatched')}
  message:
    $if: ${record.type == 'cluster_snapshot'}
    $merge: ${record.data}
    resourceType: ${record.data.?resourceType.optMap(name, resourceType(name))}
  missing: ${reply.at('missingResources.uid')}
---
kind: Sink
name: devzero-health
when: ${beating}
optIn: true
retry: false
url: ${procedure('OperatorHealthService/ReportHealth')}
headers: ${headers}
timeout: 10s
batchSize: 1
body: ${records[0]}
---
kind: Rule
name: heartbeat
description: Tells the receiver that the exporter runs, so that silence means that nothing has changed.
when: ${beating}
operations: [tick]
every: 15s
let:
  started: ${last.orValue(string(now()))}
remember: ${started}
steps:
  - name: report
    sink: devzero-health
    export:
      operatorType: OPERATOR_TYPE_READ
      version: ${operon.version}
      commit: ${operon.commit}
      uptimeSince: ${started}
      overallStatus: HEALTH_STATUS_HEALTHY
      components:
        - name: collector_manager
          status: HEALTH_STATUS_HEALTHY
          message: ${activeCollectors.size()} collectors are running
          metadata: {collectors: "${activeCollectors.join(',')}"}
