rules: ../../../rules/bundles/kuberay
x-job: &job ../../../examples/samples/kuberay/job.yaml
x-start: &start
  patch: {Pod/count-*: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
x-complete: &complete {Job/count: {status: {conditions: [{type: Complete, status: "True", lastTransitionTime: "2030-01-01T00:00:00Z"}]}}}
x-succeeded: &succeeded {"http://*/api/jobs/count-*": {status: SUCCEEDED, start_time: 1893456000000, end_time: 1893456001000}}
replies:
  http://*/api/jobs/*: {$status: 404}
stories:
  - name: a job runs to its end, and its cluster goes a minute later
    steps:
      - apply: *job
        expect: {RayJob/count: {status: {jobDeploymentStatus: Initializing}}, RayCluster: {$count: 1}, Job: null}
      - {restart: true, writes: 0}
      - <<: *start
        expect:
          RayJob/count: {status: {jobDeploymentStatus: Running, jobStatusCheckFailureStartTime: null}}
          Job/count: {}
          Service/count-head-svc: {}
      - {restart: true, writes: 0}
      - name: the 404 from before the submitter's end is not the last word
        replies: *succeeded
        patch: *complete
        expect:
          RayJob/count: {status: {jobDeploymentStatus: Complete, succeeded: 1, failed: 0, rayJobInfo: {endTime: "2030-01-01T00:00:01Z"}}}
      - {advance: 59s, expect: {RayCluster: {$count: 1}}}
      - {advance: 1s, expect: {RayCluster: null, RayJob/count: {status: {succeeded: 1}}}}

  - name: a submitter that was made just before a crash, or was deleted, is not made again
    steps:
      - apply: *job
      - *start
      - stop: true
      - patch: {RayJob/count: {status: {jobDeploymentStatus: Initializing}}}
      - restart: true
        writes: {$each: {resource: rayjobs, subresource: status}}
      - delete: Job/count
        expect: {Job: null}

  - name: a job that ended while operon was down has not failed
    steps:
      - apply: *job
      - *start
      - stop: true
      - patch: *complete
      - advance: 10m
      - restart: true
        replies: *succeeded
        expect: {RayJob/count: {status: {jobDeploymentStatus: Complete}}}

  - name: HTTPMode submits only a job that Ray does not know
    replies: {"POST http://*/api/jobs/": {}}
    steps:
      - apply: {$file: *job, spec: {submissionMode: HTTPMode, jobId: my job, entrypointResources: '{"disk": 1}'}}
      - <<: *start
        outcomes: {RayJob/count: {submit: done}}
        expect: {Job: null, RayJob/count: {status: {jobStatusCheckFailureStartTime: null}}}
      - restart: true
        replies: {"http://*/api/jobs/my%20job": {status: RUNNING, start_time: 1893456000000, end_time: null}}
        outcomes: {RayJob/count: {submit: "off"}}
        expect: {RayJob/count: {status: {jobStatus: RUNNING}}}
      - advance: 3s
        replies: {"http://*/api/jobs/my%20job": {status: FAILED, message: out of memory}}
        expect: {RayJob/count: {status: {jobDeploymentStatus: Failed, reason: AppFailed, message: out of memory, failed: 1}}}

  - name: the shell expands nothing in the submitter's options
    steps:
      - apply: {$file: *job, spec: {metadata: {note: "$HOME `id`"}, entrypointNumCpus: 1}}
      - <<: *start
        expect:
          Job/count:
            spec:
              template:
                spec:
                  containers:
                    - args: [{$contains: ['--metadata-json "{\"note\":\"\$HOME \`id\`\"}"', --entrypoint-num-cpus 1.000000]}]

  - name: a failed job is retried on a new cluster, to which the Service moves
    steps:
      - apply: {$file: *job, spec: {backoffLimit: 1}}
      - *start
      - patch: &failed {Job/count: {status: {conditions: [{type: Failed, status: "True"}]}}}
        expect: {RayJob/count: {status: {jobDeploymentStatus: Initializing, failed: 1}}, Job: null, RayCluster: {$count: 1}}
      - <<: *start
        assert: object('Service/count-head-svc').spec.selector['ray.io/cluster'] == object('RayJob/count').status.rayClusterName
      - patch: *failed
        expect: {RayJob/count: {status: {jobDeploymentStatus: Failed, reason: SubmissionFailed, failed: 2}}}

  - name: a dashboard that is silent for five minutes fails the job
    replies: {"http://*/api/jobs/*": {$error: connection refused}}
    steps:
      - apply: {$file: *job, spec: {backoffLimit: 3}}
      - *start
      - {advance: 299s, expect: {RayJob/count: {status: {jobDeploymentStatus: Running}}}}
      - {advance: 1s, expect: {RayJob/count: {status: {jobDeploymentStatus: Failed, reason: JobStatusCheckTimeoutExceeded}}}}

  - name: a sidecar's job fails with its head, which is not made again
    steps:
      - apply: {$file: *job, spec: {submissionMode: SidecarMode}}
        expect: {Pod/count-*: {spec: {restartPolicy: Never, containers: [{name: ray}, {name: ray-job-submitter}]}}}
      - *start
      - delete: Pod/count-*
        expect: {Pod: null, RayJob/count: {status: {jobDeploymentStatus: Failed, reason: AppFailed}}}

  - name: an interactive job waits for its id, and is stopped when it is deleted
    replies: {"POST http://*/api/jobs/mine/stop": {stopped: true}}
    steps:
      - apply: {$file: *job, spec: {submissionMode: InteractiveMode}}
      - <<: *start
        expect: {RayJob/count: {status: {jobDeploymentStatus: Waiting, jobId: null}}}
      - patch: {RayJob/count: {spec: {jobId: mine}}}
        expect: {RayJob/count: {status: {jobDeploymentStatus: Running, jobId: mine}}}
      - delete: RayJob/count
        expect: {RayJob/count: null, RayCluster: null}

  - name: deletion rules take the workers, and then the job
    replies: *succeeded
    steps:
      - apply:
          $file: *job
          spec:
            shutdownAfterJobFinishes: false
            ttlSecondsAfterFinished: 0
            submissionMode: HTTPMode
            rayClusterSpec:
              workerGroupSpecs: [{groupName: small, replicas: 1, template: {spec: {containers: [{name: ray, image: "ray:1"}]}}}]
            deletionStrategy:
              deletionRules:
                - {policy: DeleteWorkers, condition: {jobStatus: SUCCEEDED}}
                - {policy: DeleteSelf, condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}}
                - {policy: DeleteCluster, condition: {jobStatus: FAILED}}
      - <<: *start
        expect: {Pod: {$count: 1}}
      - {advance: 30s, expect: {RayJob/count: null}}

  - name: an invalid job is final
    steps:
      - apply: {$file: *job, spec: {runtimeEnvYAML: "[a]"}}
        events: [{type: Warning, message: runtimeEnvYAML must be a YAML map}]
      - patch: {RayJob/count: {spec: {runtimeEnvYAML: null}}}
        expect: {RayJob/count: {status: {jobDeploymentStatus: ValidationFailed, endTime: null}}, RayCluster: null}

  - name: a borrowed cluster is never deleted
    given: ../../../examples/samples/kuberay/cluster.yaml
    steps:
      - apply: {$file: *job, spec: {submissionMode: HTTPMode, clusterSelector: {ray.io/cluster: demo}}}
      - patch: {Pod/demo-*: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
        replies: *succeeded
        expect: {RayJob/count: {status: {jobDeploymentStatus: Complete}}}
      - patch: {RayJob/count: {spec: {clusterSelector: null}}}
      - {advance: 2m, expect: {RayCluster/demo: {}}}

  - name: a sidecar that ends before its cluster is ready still ends the job
    replies: *succeeded
    steps:
      - apply: {$file: *job, spec: {submissionMode: SidecarMode}}
      - patch:
          Pod/count-*:
            status:
              phase: Running
              containerStatuses: [{name: ray-job-submitter, state: {terminated: {exitCode: 0, finishedAt: "2030-01-01T00:00:00Z"}}}]
        expect: {RayJob/count: {status: {jobDeploymentStatus: Complete}}}

  - name: names that the status has already are kept
    given: {$file: *job, status: {rayClusterName: count-first, jobId: count-once}}
    steps:
      - expect:
          RayJob/count: {status: {jobDeploymentStatus: Initializing, jobId: count-once}}
          RayCluster: {$count: 1, metadata: {name: count-first}}

  - name: the cluster of a job takes no upgradeStrategy
    steps:
      - apply: {$file: *job, spec: {rayClusterSpec: {upgradeStrategy: {type: Recreate}}}}
        events: [{type: Warning, message: upgradeStrategy.type is not for the cluster of a RayJob}]
        expect: {RayJob/count: {status: {jobDeploymentStatus: ValidationFailed}}, RayCluster: null}

  - name: a null in a template is a field that is not set
    x-bare: &bare {spec: {volumes: null, containers: [{name: ray, image: "ray:1", command: null, env: null, ports: null}]}}
    steps:
      - apply:
          apiVersion: ray.io/v1
          kind: RayJob
          metadata: {name: count}
          spec: {entrypoint: python count.py, submitterPodTemplate: *bare, rayClusterSpec: {headGroupSpec: {template: *bare}}}
      - <<: *start
        expect: {Job/count: {spec: {template: {spec: {containers: [{env: {$has: {name: RAY_JOB_SUBMISSION_ID}}}]}}}}}

  - name: the dashboard is found although the Service has another name for its port
    steps:
      - apply:
          $file: *job
          spec:
            rayClusterSpec:
              headGroupSpec:
                rayStartParams: {dashboard-port: "8266"}
                headService: {spec: {ports: [{name: ui, port: 8266}]}}
                template: {spec: {containers: [{name: ray, image: "ray:1", ports: [{name: dashboard, containerPort: 8266}]}]}}
      - <<: *start
        expect: {RayJob/count: {status: {dashboardURL: {$regex: ":8266$"}}}}

  - name: the dashboard is found behind another number of the Service
    steps:
      - apply:
          $file: *job
          spec:
            rayClusterSpec:
              headGroupSpec:
                headService: {spec: {ports: [{name: ui, port: 80, targetPort: 8265}]}}
                template: {spec: {containers: [{name: ray, image: "ray:1", ports: [{name: gcs-server, containerPort: 6379}]}]}}
      - <<: *start
        expect: {RayJob/count: {status: {dashboardURL: {$regex: ":80$"}}}}

  - name: a headless Service is made anew for a retry that wants a NodePort
    steps:
      - apply: {$file: *job, spec: {backoffLimit: 1}}
      - <<: *start
        expect: {Service/count-head-svc: {spec: {clusterIP: None}}}
      - patch: {RayJob/count: {spec: {rayClusterSpec: {headGroupSpec: {serviceType: NodePort}}}}}
      - patch: *failed
      - <<: *start
        expect: {Service/count-head-svc: {spec: {type: NodePort, clusterIP: null}}}
