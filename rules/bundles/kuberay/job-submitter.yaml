kind: Library
description: What hands a RayJob to Ray, be it a Job, a sidecar or a call.
public: [runtimeEnv, submission, submitterTemplate, sidecarSpec, submitter]

sources:
  jobs: {apiVersion: batch/v1, kind: Job, labels: ray.io/originated-from-crd=RayJob}

let:
  job: ${self.spec}
  runtimeEnv: "${job.?runtimeEnvYAML.orValue('').trim() == '' ? null : fromYAML(job.runtimeEnvYAML)}"
  entrypoint: ${job.?entrypoint.orValue('').trim()}
  cpus: {$if: "${job.?entrypointNumCpus.orValue(0) > 0}", $then: "${double(job.entrypointNumCpus)}"}
  gpus: {$if: "${job.?entrypointNumGpus.orValue(0) > 0}", $then: "${double(job.entrypointNumGpus)}"}
  resources: ${nonEmpty(job.?entrypointResources.orValue(''))}

  submission:
    entrypoint: ${job.?entrypoint.orValue('')}
    submission_id: ${jobId}
    runtime_env: ${nonEmpty(runtimeEnv)}
    metadata: ${coalesce([job.?metadata])}
    entrypoint_num_cpus: ${cpus}
    entrypoint_num_gpus: ${gpus}
    entrypoint_resources: ${resources.optMap(text, fromJSON(text))}

  options:
    - --runtime-env-json ${nonEmpty(runtimeEnv).optMap(value, quoted(toJSON(value)))}
    - --metadata-json ${coalesce([job.?metadata]).optMap(value, quoted(toJSON(value)))}
    - --submission-id ${shellQuote(jobId)}
    - --entrypoint-num-cpus ${cpus.optMap(number, '%.6f'.format([number]))}
    - --entrypoint-num-gpus ${gpus.optMap(number, '%.6f'.format([number]))}
    - --entrypoint-resources ${resources.optMap(text, quoted(text))}

  sidecarSpec:
    $let:
      base: http://127.0.0.1:${dashboardPort}
      script: ${awaitDashboard(base)} ; ray job submit --address ${base} ${options.join(' ')} -- ${entrypoint} ;
      cluster: {metadata: {name: "${clusterName}"}, spec: "${spec}"}
    headGroupSpec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - $splice: ${head.template.spec.containers}
            - ${submitting(usualContainer(cluster), cluster, '', script)}

  # When the submitter ended, and whether it failed. It has neither while it runs, and is absent if there is none.
  submitter:
    $first:
      - $if: ${mode == 'SidecarMode'}
        $let:
          ended: >-
            ${headsOf(clusterName).first().?status.containerStatuses.orValue([])
              .filter(container, container.name == 'ray-job-submitter').first().?state.terminated}
        endedAt: ${ended.optMap(state, state.?finishedAt.orValue(string(now())))}
        failed: ${ended.?exitCode.orValue(0) != 0}
      - $if: ${mode == 'K8sJobMode'}
        $then:
          $given: {made: "${jobs.get(name)}"}
          endedAt: >-
            ${['Failed', 'Complete'].filter(ending, made.isTrue(ending)).first()
              .optMap(ending, made.condition(ending).?lastTransitionTime.orValue(string(now())))}
          failed: ${made.isTrue('Failed')}

defs:
  # One word for the shell, in which nothing is expanded.
  quoted(text): >-
    "${regex.replace(text, r'([\\"$`])', r'\\\1')}"

  awaitDashboard(base): >-
    until python -c 'import sys, urllib.request as web; sys.exit(b"success" not in web.urlopen(sys.argv[1], timeout=10).read())'
    ${base}/api/gcs_healthz 2>/dev/null ; do echo Waiting for the dashboard. ; sleep 2 ; done

  usualContainer(cluster):
    name: ray-job-submitter
    image: ${rayContainerOf(headOf(cluster)).?image}
    resources:
      requests: {cpu: 500m, memory: 200Mi}
      limits: {cpu: "1", memory: 1Gi}

  submitting(container, cluster, address, script):
    $let:
      variables:
        - {name: PYTHONUNBUFFERED, value: "1"}
        - {name: RAY_DASHBOARD_ADDRESS, value: "${nonEmpty(address)}"}
        - {name: RAY_JOB_SUBMISSION_ID, value: "${jobId}"}
    $merge:
      - ${withToken(withVariables(container, variables), cluster)}
      - {$if: "${empty(container.?command)}", command: "${shell('-ce')}", args: ["${script}"]}

  # A Pod that is retried finds the job there, and only follows its log.
  submitterTemplate(cluster, address):
    $let:
      base: http://${address}
      id: ${shellQuote(jobId)}
      script: >-
        ${awaitDashboard(base)} ;
        if ! ray job status --address ${base} ${id} >/dev/null 2>&1 ; then
        ray job submit --address ${base} --no-wait ${options.join(' ')} -- ${entrypoint} ; fi ;
        ray job logs --address ${base} --follow ${id}
      given:
        $first:
          - ${job.?submitterPodTemplate.optMap(template, cleanTemplate(template))}
          - spec: {restartPolicy: Never, containers: ["${usualContainer(cluster)}"]}
      volumes: ${(given.spec.?volumes.orValue([]) + tokenVolumes(cluster)).distinctBy(volume, volume.name)}
    $merge: ${given}
    metadata: {labels: "${submitterLabels}"}
    spec:
      volumes: ${nonEmpty(volumes)}
      containers:
        - ${submitting(given.spec.containers[0], cluster, address, script)}
        - $splice: ${given.spec.containers.slice(1, given.spec.containers.size())}
