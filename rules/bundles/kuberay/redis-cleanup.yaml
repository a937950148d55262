kind: Rule
name: redis-cleanup
description: Holds a fault-tolerant cluster until its data is removed from Redis. Other clusters get no finalizer.
watch: {apiVersion: ray.io/v1, kind: RayCluster}
exclude:
  - when: ${managedElsewhere || !(held || needsCleanup)}
finalizer: ray.io/gcs-ft-redis-cleanup-finalizer

let:
  held: ${'ray.io/gcs-ft-redis-cleanup-finalizer' in self.metadata.?finalizers.orValue([])}
  needsCleanup: ${params.redisCleanup && faultTolerant && empty(clusterProblems)}
  patience:
    $let: {given: "${self.annotation('ray.io/gcs-ft-deletion-timeout').orValue('')}"}
    $do: "${given.matches('^[0-9]{1,9}$') ? int(given) : 300}"
  overdue: ${reached(secondsAfter(self.metadata.deletionTimestamp, patience))}

  jobName: ${name}-redis-cleanup
  metadata:
    labels: {$merge: "${headTemplate.metadata.labels}", ray.io/node-type: redis-cleanup}
    annotations: ${headTemplate.metadata.annotations}
  container:
    $merge: ${withVariables(headTemplate.spec.containers[0], retries).omit(['livenessProbe', 'readinessProbe', 'startupProbe', 'resources'])}
    resources: ${fixedResources('200m', '256Mi')}
    command: ${shell('-c')}
    args:
      - |
        python - <<'END'
        import os, sys
        from urllib.parse import urlparse
        from ray._private.gcs_utils import cleanup_redis_storage

        first = os.environ.get("RAY_REDIS_ADDRESS", "").split(",")[0].strip()
        address = urlparse(first if "://" in first else "redis://" + first)
        user = {"username": os.environ["REDIS_USERNAME"]} if os.environ.get("REDIS_USERNAME") else {}
        removed = cleanup_redis_storage(
            host=address.hostname,
            port=address.port or 6379,
            use_ssl=address.scheme == "rediss",
            password=os.environ.get("REDIS_PASSWORD", address.password or ""),
            storage_namespace=os.environ.get("RAY_external_storage_namespace"),
            **user,
        )
        sys.exit(0 if removed else "The data is still in Redis.")
        END
  retries:
    - {name: RAY_redis_db_connect_retries, value: "120"}
    - {name: RAY_redis_db_connect_wait_milliseconds, value: "500"}

finalize:
  - name: giveUp
    when: ${needsCleanup && overdue}
    event:
      type: Warning
      reason: RedisCleanupTimedOut
      message: Redis was not cleaned within ${patience} s. Remove the storage namespace ${storageNamespace} yourself.
  - name: cleanup
    when: ${needsCleanup && !overdue}
    steps:
      - name: stopPods
        delete: ${podsOf(name).filter(pod, pod.label('ray.io/node-type').orValue('') != 'redis-cleanup')}
      - name: headGone
        require: ${empty(headsOf(name))}
        message: The head can write to Redis until it has ended.
      - name: job
        update: never
        keep: true
        apply:
          apiVersion: batch/v1
          kind: Job
          metadata:
            $merge: ${metadata}
            name: ${regex.replace(jobName.substring(math.greatest(jobName.size() - 63, 0)), '^-', 'r')}
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 300
            template:
              metadata: ${metadata}
              spec: {$merge: "${headTemplate.spec}", restartPolicy: Never, containers: ["${container}"]}
      - name: jobEnded
        require: ${['Complete', 'Failed', 'FailureTarget'].exists(ending, steps.job.object.isTrue(ending))}
        message: The clean-up Job has not ended.
