kind: Library
description: Points the head at Redis.
public: [storageNamespace, redisParams, redisVariables, faultToleranceDefaults]

let:
  options: ${spec.?gcsFaultToleranceOptions.orValue({})}
  storageNamespace: >-
    ${coalesce([options.?externalStorageNamespace, self.annotation('ray.io/external-storage-namespace')]).orValue(self.metadata.uid)}

  redisParams:
    redis-username: {$if: "${has(options.redisUsername)}", $then: $REDIS_USERNAME}
    redis-password: {$if: "${has(options.redisPassword)}", $then: $REDIS_PASSWORD}
  redisVariables:
    - {$if: "${has(spec.gcsFaultToleranceOptions)}", name: RAY_REDIS_ADDRESS, value: "${options.?redisAddress}"}
    - {$if: "${has(options.redisUsername)}", $merge: "${options.redisUsername}", name: REDIS_USERNAME}
    - {$if: "${has(options.redisPassword)}", $merge: "${options.redisPassword}", name: REDIS_PASSWORD}

defs:
  faultToleranceDefaults(isHead):
    $if: ${isHead}
    $then:
      - {name: RAY_external_storage_namespace, value: "${storageNamespace}"}
      - $given: {password: "${startParamsOf(head)[?'redis-password']}"}
        name: REDIS_PASSWORD
        value: ${password}
    $else:
      - {name: RAY_gcs_rpc_server_reconnect_timeout_s, value: "600"}
