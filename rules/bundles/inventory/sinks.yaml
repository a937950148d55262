kind: Library
description: Every record goes to each sink that is configured. No address has a default.
public: [batchSize, buffer]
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
