kind: Library
description: Every record goes to each sink that is configured. No address has a default.
public: []
let:
  batchSize: 500
  # bufferSize counts batches, and a sink counts records.
  buffer: ${math.least(bufferSize, 1000000) * batchSize}
---
kind: Sink
name: file
when: ${params.sinkFile != ''}
file: ${params.sinkFile}
batchSize: ${batchSize}
buffer: ${buffer}
---
kind: Sink
name: http
when: ${params.sinkURL != ''}
url: ${params.sinkURL}
headers:
  Authorization: {$if: "${params.sinkToken != ''}", $then: "Bearer ${params.sinkToken}"}
batchSize: ${batchSize}
buffer: ${buffer}
senders: ${senders}
---
kind: Sink
name: devzero
description: DevZero's receiver is a Connect server, which takes plain JSON as well as gRPC.
when: ${dakrURL != '' && clusterToken != ''}
url: ${regex.replace(dakrURL, '/+$', '')}/api.v1.MetricsCollectorService/SendResourceBatch
headers:
  Authorization: Bearer ${clusterToken}
  Connect-Protocol-Version: "1"
  X-Client: zxporter/${operon.version}
  X-Operator-Type: zxporter
  X-Operator-Version: ${operon.version}
  X-Operator-Git-SHA: ${operon.commit}
timeout: 2m
batchSize: ${batchSize}
buffer: ${buffer}
senders: ${senders}
body:
  # It takes snapshots only as a framed stream.
  $let:
    resources: ${records.filter(record, record.type != 'cluster_snapshot')}
  $if: ${!empty(resources)}
  resources:
    - $for: {record: "${resources}"}
      key: ${record.key}
      timestamp: ${record.timestamp}
      eventType: EVENT_TYPE_${record.event.upperAscii()}
      resourceType: RESOURCE_TYPE_${record.type.upperAscii()}
      data: ${record.data}
