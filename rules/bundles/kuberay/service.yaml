kind: Rule
name: service
description: Keeps Serve applications running, and moves them to a new cluster when the shape of the cluster changes.
watch: {apiVersion: ray.io/v1, kind: RayService}
exclude:
  - when: ${managedElsewhere}
finalizer: ray.io/rayservice-finalizer
# The config that the newest cluster is known to have. After a restart or a failed call it is sent again, which is harmless.
remember:
  $given: {call: "${steps.deploy.items.first()}"}
  $do: "${call.state == 'done' ? serveConfigID : ''}"

let:
  target: ${serveTarget.value()}
  # null while there is no news.
  applications:
    $first:
      - $given: {reply: "${steps.poll.items.first().?object}"}
        $do: ${attempt(applicationsIn(reply))}
      - null
  serving: >-
    ${!empty(applications) && applications.all(key, applications[key].?status.orValue('') == 'RUNNING')
      && steps.deploy.items.all(item, item.state == 'done')}
  promoted: ${pendingName != '' && steps.services.state == 'done' && steps.moveServices.state == 'done'}
  # The Services may lead to a cluster that was replaced before its promotion could be stored.
  inUse: "${[activeName, pendingName] + (runs ? frontedClusters : [])}"
  retired: ${ownClusters.filter(cluster, !(cluster.metadata.name in inUse) && !cluster.deleting())}

  storedActive: ${stored.?activeServiceStatus.orValue({})}
  storedPending: ${stored.?pendingServiceStatus.orValue({})}
  entries:
    $first:
      - {$if: "${!runs}", active: null, pending: null}
      - $if: ${needsCluster}
        active: ${clusterEntry(storedActive, null)}
        pending: {rayClusterName: "${name}-${tag(self.metadata.resourceVersion)}"}
      - {$if: "${promoted}", active: "${clusterEntry(storedPending, applications)}", pending: null}
      - active: "${clusterEntry(storedActive, pendingName == '' ? applications : null)}"
        pending: ${clusterEntry(storedPending, applications)}
  report:
    $if: ${empty(serviceProblems) && !self.deleting()}
    $then:
      observedGeneration: ${self.metadata.generation}
      activeServiceStatus: ${entries.active}
      pendingServiceStatus: ${entries.pending}
      numServeEndpoints: "${runs ? endpointCount : 0}"
      serviceStatus: {$if: "${runs && endpointCount > 0}", $then: Running, $else: null}
    $else:
      serviceStatus: {$if: "${!self.deleting()}", $then: null}
  findings: ${serviceFindings(entries.active != null, entries.pending != null)}

steps:
  - name: invalid
    when: ${!empty(serviceProblems)}
    event: {type: Warning, reason: InvalidRayServiceSpec, message: "${serviceProblems.join('; ')}"}

  - name: cluster
    when: ${runs && pendingName != '' && !pendingCluster.hasValue()}
    update: never
    keep: true
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata:
        name: ${pendingName}
        labels: ${merge([self.metadata.?labels, originLabels])}
        annotations: ${merge([self.metadata.?annotations, configNotes])}
      spec: ${spec}
  - name: extend
    when: ${runs && newest.hasValue() && (!empty(addedGroups) || !newest.annotation(shapeNote).hasValue())}
    patch: ${newest}
    with:
      metadata: {annotations: "${configNotes}"}
      spec:
        $if: ${!empty(addedGroups)}
        workerGroupSpecs: ${(it.spec.?workerGroupSpecs.orValue([]) + addedGroups).distinctBy(group, group.groupName)}

  - name: poll
    when: ${serveTarget.hasValue()}
    call:
      url: ${dashboardURL(target.address, '/api/serve/applications/?api_type=declarative')}
      allow: ${dashboardHosts}
      headers: ${target.headers}
      every: 2s
      timeout: 2s
      concurrency: 256
      optional: true
  - name: deploy
    when: ${applications != null && (empty(applications) || last.orValue('') != serveConfigID)}
    call:
      method: PUT
      url: ${dashboardURL(target.address, '/api/serve/applications/')}
      allow: ${dashboardHosts}
      headers: ${target.headers}
      body: ${coalesce([fromYAML(self.spec.?serveConfigV2.orValue(''))]).orValue({})}
      every: 2s
      timeout: 2s
      concurrency: 256
      optional: true
  - name: refused
    when: ${steps.deploy.items.exists(item, item.state == 'failed')}
    let:
      failed: ${steps.deploy.items[0]}
    event:
      type: Warning
      reason: FailedToUpdateServeApplications
      message: "${failed.?code.orValue(0) == 400 ? 'Ray refuses serveConfigV2: ' + failed.body : failed.message}"

  - name: probeProxies
    when: ${runs}
    forEach:
      url: ${frontHeads.map(pod, proxyURL(pod).orValue('')).compact()}
    call:
      url: ${url}
      allow: [0.0.0.0/0, "::/0"] # a Pod's IP, from any network
      headers:
        # This makes it another request, so the Services do not move to a head whose label rests on a failure from before.
        Cache-Control: {$if: "${serving && pendingName != ''}", $then: no-cache}
      every: 2s
      timeout: 2s
      concurrency: 256
      optional: true
  - name: labelHeads
    when: ${runs}
    patch: ${frontHeads}
    with:
      metadata:
        labels:
          ray.io/serve: ${string(steps.probeProxies.items.exists(item, item.state == 'done' && item.each.url == proxyURL(it).orValue('')))}

  - name: deleteImmovable
    after: [labelHeads]
    when: ${serving}
    delete: ${frontServicesFor(target.cluster).map(wanted, immovable(wanted)).flatten()}
    wait: true
  - name: services
    after: [deleteImmovable]
    when: ${serving}
    update: never
    keep: true
    apply:
      - $for: {service: "${frontServicesFor(target.cluster)}"}
        $merge: ${service}
        apiVersion: v1
        kind: Service
  - name: moveServices
    when: ${steps.services.state == 'done'}
    forEach:
      wanted: ${frontServicesFor(target.cluster)}
    patch: ${steps.services.objects.filter(service, service.metadata.name == wanted.metadata.name && leadsElsewhere(service, wanted))}
    with: ${movedTo(it, wanted)}

  # The delay counts from a note on the cluster, so a restart does not lengthen it.
  - name: retire
    when: ${empty(serviceProblems) && !stopping}
    patch: ${retired.filter(cluster, !cluster.annotation(retiredNote).hasValue())}
    with:
      metadata: {annotations: {"${retiredNote}": "${string(now())}"}}
  - name: deleteRetired
    when: ${empty(serviceProblems) && !stopping}
    let:
      delay: ${self.spec.?rayClusterDeletionDelaySeconds.orValue(60)}
    delete: ${retired.filter(cluster, reached(secondsAfter(cluster.annotation(retiredNote).orValue(string(now())), delay)))}
  - name: suspend
    when: ${stopping}
    delete: ${ownClusters + ownServices}

status:
  observedGeneration: ${report.?observedGeneration}
  activeServiceStatus: ${report.?activeServiceStatus}
  pendingServiceStatus: ${report.?pendingServiceStatus}
  numServeEndpoints: ${report.?numServeEndpoints}
  serviceStatus: ${report.?serviceStatus}
  lastUpdateTime: {$if: "${differs(report, findings)}", $then: "${now()}"}
conditions:
  Ready: ${findings.?Ready}
  UpgradeInProgress: ${findings.?UpgradeInProgress}
  RollbackInProgress: ${findings.?RollbackInProgress}
  Suspending: ${findings.?Suspending}
  Suspended: ${findings.?Suspended}
