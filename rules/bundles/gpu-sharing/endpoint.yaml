kind: Endpoint
name: connection
description: Tells a remote client where its worker is, as soon as that runs.
when: ${params.standalone}
path: /api/connection
timeout: 5m

let:
  space: ${request.query[?'namespace'].orValue('')}
  connection: {$if: "${space != ''}", $then: "${connections.get(space, request.query[?'name'].orValue(''))}"}
  callerPod: ${request.userInfo.extra[?'authentication.kubernetes.io/pod-uid'][?0]}

reply:
  $first:
    - $if: ${!connection.hasValue()}
      status: 404
      body: {error: connection not found}
    - $if: ${!callerPod.hasValue() || callerPod != connection.?metadata.ownerReferences[?0].uid}
      status: 401
      body: {error: unauthorized}
    - $if: ${running(connection)}
      body: ${connection.value().status.connectionURL}
