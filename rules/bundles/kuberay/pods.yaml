kind: Library
description: What a RayCluster adds to the template of a head or a worker.
public: [headTemplate, workerTemplate, clusterVariables]

let:
  headTemplate:
    $let:
      made: ${template(head, true)}
    $merge: ${made}
    metadata:
      annotations:
        ray.io/ft-enabled: ${string(faultTolerant)}
        ray.io/external-storage-namespace: {$if: "${faultTolerant}", $then: "${storageNamespace}"}
    spec:
      $if: ${autoscaling}
      serviceAccountName: ${accountName}
      containers: ${made.spec.containers + [autoscalerContainer]}

  clusterVariables:
    - ${fieldVariable('RAY_CLUSTER_NAME', "metadata.labels['ray.io/cluster']")}
    - ${fieldVariable('RAY_CLUSTER_NAMESPACE', 'metadata.namespace')}
  headVariables:
    - {name: FQ_RAY_IP, value: "${headHost}"}
    - {name: RAY_IP, value: "${headServiceName}"}

  overwriteAnnotation: ray.io/overwrite-container-cmd
  overwritesCommands: ${self.annotation(overwriteAnnotation).orValue('').lowerAscii() == 'true'}

defs:
  workerTemplate(group): ${template(group, false)}

  template(group, isHead):
    $let:
      given: ${group.template.spec}
      parameters: ${startParams(group, isHead)}
      ray: ${rayContainer(group, isHead, parameters)}
      initContainers:
        - $splice: ${given.?initContainers}
        - {$if: "${!isHead && params.injectInitContainer}", $then: "${waitForHead(rayContainerOf(group))}"}
      volumes:
        - $if: ${needsSharedMemory(rayContainerOf(group), parameters)}
          name: shared-mem
          emptyDir: {medium: Memory, sizeLimit: "${ray.?resources.limits.memory.or(ray.?resources.requests.memory)}"}
        - $if: ${isHead && autoscaling && [ray, autoscalerContainer].exists(c, c.volumeMounts.exists(m, m.name == 'ray-logs'))}
          name: ray-logs
          emptyDir: {}
        - $splice: ${tokenVolumes(self)}
    metadata:
      $merge: ${group.template.?metadata.orValue({}).pick(['annotations', 'finalizers'])}
      labels: ${podLabels(group, isHead)}
      annotations: {$if: "${overwritesCommands}", "${overwriteAnnotation}": "true"}
    spec:
      $merge: ${given}
      containers: ${[ray] + given.containers.slice(1, given.containers.size())}
      initContainers: ${nonEmpty(initContainers.map(container, initContainer(container)))}
      volumes: ${nonEmpty((given.?volumes.orValue([]) + volumes).distinctBy(volume, volume.name))}
      restartPolicy: {$if: "${autoscaling && autoscaler.?version.orValue('') == 'v2'}", $then: Never}

  podLabels(group, isHead):
    $let:
      role: "${isHead ? 'head' : 'worker'}"
    $merge:
      - ${appLabels}
      - {ray.io/is-ray-node: "yes", ray.io/identifier: "${name}-${role}"}
      - ${group.template.?metadata.labels}
      - ${group.?labels}
    ray.io/cluster: ${name}
    ray.io/node-type: ${role}
    ray.io/group: "${isHead ? 'headgroup' : group.groupName}"
    ray.io/serve: {$if: "${origin == 'RayService'}", $then: "${string(!isHead)}"}

  rayContainer(group, isHead, parameters):
    $let:
      given: ${rayContainerOf(group)}
      start: ${startCommand(parameters, isHead)}
      ownCommand: ${(given.?command.orValue([]) + given.?args.orValue([])).join(' ')}
      keepsCommand: >-
        ${ownCommand.contains('ray start') || overwritesCommands
          || group.template.annotation(overwriteAnnotation).orValue('').lowerAscii() == 'true'}
    $pipe:
      - ${given}
      - $if: ${!keepsCommand}
        command: ${shell('-c')}
        args:
          - "${ownCommand == '' ? '' : ownCommand + ' && '}ulimit -n $${RAY_START_ULIMIT_OPEN_FILES:-65536}; ${start}"
      - $if: ${portOf(given, 'metrics', 0) == 0}
        ports: [{$splice: "${given.?ports}"}, {name: metrics, containerPort: 8080}]
      - $if: ${needsSharedMemory(given, parameters)}
        $then: "${withMount(it, {'name': 'shared-mem', 'mountPath': '/dev/shm'})}"
      - {$if: "${isHead && autoscaling}", $then: "${withMount(it, logsMount)}"}
      - ${withVariables(it, fixedVariables(isHead, start))}
      - ${withDefaults(it, defaultVariables(isHead))}
      - ${withToken(it, self)}
      - $if: ${params.injectProbes}
        $patch: ${missingProbes(given, isHead, parameters)}

  needsSharedMemory(container, parameters): ${!mounts(container, '/dev/shm') && !('plasma-directory' in parameters)}

  fixedVariables(isHead, start):
    - $splice: ${clusterVariables}
    - ${fieldVariable('RAY_CLOUD_INSTANCE_ID', 'metadata.name')}
    - ${fieldVariable('RAY_NODE_TYPE_NAME', "metadata.labels['ray.io/group']")}
    - {name: KUBERAY_GEN_RAY_START_CMD, value: "${start}"}
    - {$if: "${!isHead}", $splice: "${headVariables}"}
    - {$if: "${isHead}", name: RAY_USAGE_STATS_EXTRA_TAGS, value: "kuberay_version=v1.7.0;kuberay_crd=${origin}"}
    - {$if: "${isHead}", $splice: "${redisVariables}"}
    - $if: ${isHead && autoscaling && has(autoscaler.version)}
      name: RAY_enable_autoscaler_v2
      value: ${string(autoscaler.version == 'v2')}

  defaultVariables(isHead):
    - {name: RAY_PORT, value: "${gcsPort}"}
    - {name: RAY_ADDRESS, value: "${isHead ? '127.0.0.1' : headHost}:${gcsPort}"}
    - {name: RAY_USAGE_STATS_KUBERAY_IN_USE, value: "1"}
    - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: "1"}
    - $if: ${origin == 'RayService'}
      $splice:
        - {name: RAY_timeout_ms_task_wait_for_death_info, value: "0"}
        - {name: RAY_gcs_server_request_timeout_seconds, value: "5"}
        - {name: RAY_SERVE_KV_TIMEOUT_S, value: "5"}
    - {$if: "${faultTolerant}", $splice: "${faultToleranceDefaults(isHead)}"}

  # A template may bring a wait-gcs-ready of its own, which needs the token too.
  initContainer(container): "${withVariables(container.name == 'wait-gcs-ready' ? withToken(container, self) : container, headVariables)}"

  waitForHead(ray):
    $merge: ${ray.pick(['image', 'imagePullPolicy', 'securityContext', 'env', 'volumeMounts'])}
    name: wait-gcs-ready
    resources: ${fixedResources('200m', '256Mi')}
    command: ${shell('-c')}
    args:
      - |
        until report=$(ray health-check --address ${headHost}:${gcsPort} 2>&1); do
          echo "Waiting for the head since $SECONDS seconds."
          if (( SECONDS >= 120 )); then echo "$report"; fi
          sleep 5
        done
