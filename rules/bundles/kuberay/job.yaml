kind: Rule
name: job
description: Runs one Ray job on a cluster that it makes or borrows, and cleans up.
watch: {apiVersion: ray.io/v1, kind: RayJob}
exclude:
  - when: ${managedElsewhere}
finalizer: ray.io/rayjob-finalizer

let:
  # The state whose work this pass does.
  working: "${self.deleting() || interruption.hasValue() ? 'nothing' : phase}"
  # By its owner, since a clusterSelector that is removed later must not make a borrowed cluster ours.
  ownCluster: {$if: "${!borrows && jobCluster.controller().?uid.orValue('') == self.metadata.uid}", $then: "${jobCluster}"}
  # A head whose sidecar has ended is never ready again.
  sidecarEnded: ${mode == 'SidecarMode' && submitter.?endedAt.hasValue()}
  readyAt:
    $given: {cluster: "${jobCluster}"}
    $if: ${(cluster.?status.state.orValue('') == 'ready' || sidecarEnded) && !cluster.deleting()}
    $then: ${dashboardOf(cluster)}
  address: ${stored.?dashboardURL.orValue('')}
  jobPath: /api/jobs/${pathSegment(jobId)}

  answer: ${steps.poll.items.first().orValue({})}
  notFound: ${answer.?code.orValue(0) == 404}
  reply: ${attempt(answer.object.pick(['status', 'message', 'start_time', 'end_time'])).orValue({})}
  news: ${newsIn(reply, (!notFound && !has(reply.status)) || steps.submit.items.exists(item, item.state == 'failed'))}

  move:
    $first:
      - {$if: "${self.deleting()}", $then: {}}
      - ${interruption}
      - {$if: "${phase == ''}", $then: "${opening}"}
      - $if: ${phase == 'Initializing' && readyAt.hasValue() && steps.submitter.state in ['done', 'off']}
        jobDeploymentStatus: "${mode == 'InteractiveMode' ? 'Waiting' : 'Running'}"
        dashboardURL: ${readyAt}
      - $if: ${phase == 'Waiting' && !empty(self.spec.?jobId)}
        jobDeploymentStatus: Running
        jobId: ${self.spec.jobId}
      - $if: ${phase == 'Running' && answer.?state.orValue('') in ['done', 'failed']}
        $then: ${overlay(news, ending(merge(stored, news), notFound).orValue({}))}
      - {$if: "${phase in ['Suspending', 'Retrying'] && steps.clear.state == 'done'}", $then: "${cleared}"}
      - {$if: "${phase == 'Suspended' && !self.spec.?suspend.orValue(false)}", jobDeploymentStatus: null}
      - {}
  next: ${counted(move)}

steps:
  - name: invalid
    when: ${!empty(jobProblems)}
    event: {type: Warning, reason: InvalidRayJobSpec, message: "${jobProblems.join('; ')}"}

  - name: cluster
    when: ${working in ['Initializing', 'Running'] && !borrows}
    update: never
    keep: true
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata:
        name: ${clusterName}
        labels:
          $merge: ["${self.metadata.?labels}", "${originLabels}"]
          ray.io/job-submission-mode: ${mode}
        annotations:
          $merge: ${self.metadata.?annotations}
          ray.io/disable-provisioned-head-restart: {$if: "${mode == 'SidecarMode'}", $then: "true"}
      spec:
        $merge: ["${spec}", {$if: "${mode == 'SidecarMode'}", $then: "${sidecarSpec}"}]
  - name: submitter
    when: ${working == 'Initializing' && mode == 'K8sJobMode' && readyAt.hasValue()}
    update: never
    keep: true
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: "${name}", labels: "${submitterLabels}"}
      spec:
        backoffLimit: ${self.spec.?submitterConfig.backoffLimit.orValue(2)}
        template: ${submitterTemplate(jobCluster.value(), readyAt.value())}
  - name: deleteImmovable
    when: ${working == 'Running' && ownCluster.hasValue()}
    delete: ${immovable(frontHeadService(ownCluster.value()))}
    wait: true
  - name: service
    after: [deleteImmovable]
    when: ${working == 'Running' && ownCluster.hasValue()}
    update: never
    keep: true
    apply: {$merge: "${frontHeadService(ownCluster.value())}", apiVersion: v1, kind: Service}
  - name: moveService
    when: ${steps.service.state == 'done'}
    let:
      wanted: ${frontHeadService(ownCluster.value())}
    patch: ${steps.service.objects.filter(service, leadsElsewhere(service, wanted))}
    with: ${movedTo(it, wanted)}

  - name: poll
    when: ${working == 'Running'}
    call:
      url: ${dashboardURL(address, jobPath)}
      allow: ${dashboardHosts}
      headers:
        $merge: ${dashboardHeaders(address, clusterName)}
        # This makes it another request, so no reply from before the submitter's end is taken for the last word.
        Cache-Control: {$if: "${submitter.?endedAt.hasValue()}", $then: no-cache}
      every: 3s
      timeout: 2s
      concurrency: 256
      optional: true
  # Ray refuses an id that it knows, so a submission that is repeated after a crash starts nothing.
  - name: submit
    when: ${working == 'Running' && mode == 'HTTPMode' && notFound}
    call:
      method: POST
      url: ${dashboardURL(address, '/api/jobs/')}
      allow: ${dashboardHosts}
      headers: ${dashboardHeaders(address, clusterName)}
      body: ${submission}
      every: 3s
      timeout: 2s
      concurrency: 256
      optional: true

  - name: clear
    when: ${working in ['Suspending', 'Retrying']}
    delete: ["${ownCluster}", "${jobs.get(name)}"]
    wait: true

  - name: deleteWorkers
    when: ${'DeleteWorkers' in duePolicies && !('DeleteCluster' in duePolicies)}
    patch: ${ownCluster}
    with:
      $if: ${has(it.spec.workerGroupSpecs)}
      spec:
        workerGroupSpecs: "${it.spec.workerGroupSpecs.map(group, merge(group, {'suspend': true}))}"
  - name: deleteCluster
    when: ${'DeleteCluster' in duePolicies}
    delete: ${ownCluster}
  - name: deleteSelf
    when: ${'DeleteSelf' in duePolicies}
    delete: ${self}

finalize:
  - name: stop
    when: ${address != '' && jobId != '' && !isFinal(stored.?jobStatus.orValue(''))}
    call:
      method: POST
      url: ${dashboardURL(address, jobPath + '/stop')}
      allow: ${dashboardHosts}
      headers: ${dashboardHeaders(address, clusterName)}
      every: 1m
      timeout: 2s
      concurrency: 256
      optional: true

status:
  jobDeploymentStatus: ${next.?jobDeploymentStatus}
  reason: ${next.?reason}
  message: ${next.?message}
  rayClusterName: ${next.?rayClusterName}
  dashboardURL: ${next.?dashboardURL}
  jobId: ${next.?jobId}
  jobStatus: ${next.?jobStatus}
  rayJobInfo: ${next.?rayJobInfo}
  jobStatusCheckFailureStartTime: ${next.?jobStatusCheckFailureStartTime}
  startTime: ${next.?startTime}
  endTime: ${next.?endTime}
  succeeded: ${next.?succeeded}
  failed: ${next.?failed}
  rayClusterStatus:
    $if: ${phase in ['Initializing', 'Waiting', 'Running']}
    $then: ${jobCluster.?status}
    $else: ${next.?rayClusterStatus}
  observedGeneration: ${self.metadata.generation}
