kind: Rule
name: cluster
description: Keeps the Pods, Services and rights of a RayCluster. But for the Ingress, a child never changes once it is made.
watch: {apiVersion: ray.io/v1, kind: RayCluster}
exclude:
  - when: ${managedElsewhere}
adopt: {managers: [kuberay-operator]}
remember: ${seenNow(last)}

let:
  lacksAccount: ${autoscaling && namedAccount.hasValue() && !accounts.get(accountName).hasValue()}
  reports: ${steps.oneHead.state == 'done'}
  report: {$if: "${reports}", $then: "${clusterReport}", $else: {}}
  findings:
    $if: ${reports}
    $then: "${overlay(clusterFindings, {'ReplicaFailure': replicaFailure})}"
    $else: {}
  replicaFailure:
    $first:
      - ${failureOf(steps.deleteAll.state, steps.deleteAll.message, 'FailedDeleteAllPods')}
      - ${failureOf(steps.deleteHead.state, steps.deleteHead.message, 'FailedDeleteHeadPod')}
      - ${failureOf(steps.head.state, steps.head.message, 'FailedCreateHeadPod')}
      - ${failureOf(steps.deleteWorkers.state, steps.deleteWorkers.message, 'FailedDeleteWorkerPod')}
      - ${failureOf(steps.workers.state, steps.workers.message, 'FailedCreateWorkerPod')}
      - null
defs:
  failureOf(state, message, reason): {$if: "${state == 'failed'}", status: "True", reason: "${reason}", message: "${message}"}

steps:
  - name: invalid
    when: ${!empty(clusterProblems)}
    event: {type: Warning, reason: InvalidRayClusterSpec, message: "${clusterProblems.join('; ')}"}
  - name: valid
    require: ${empty(clusterProblems)}
    reason: InvalidRayClusterSpec
    message: ${clusterProblems.join('; ')}
  - name: noAccount
    after: [valid]
    when: ${lacksAccount}
    event: {type: Warning, reason: ServiceAccountNotFound, message: "Create the head's ServiceAccount ${accountName}."}
  - name: canStart
    after: [valid]
    require: ${!lacksAccount}
    reason: ServiceAccountNotFound
    message: The head's ServiceAccount ${accountName} does not exist.

  - name: account
    after: [canStart]
    when: ${autoscaling && !accounts.get(accountName).hasValue()}
    update: never
    keep: true
    apply: {apiVersion: v1, kind: ServiceAccount, metadata: "${autoscalerMetadata}"}
  - name: role
    after: [canStart]
    when: ${autoscaling}
    update: never
    keep: true
    apply:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: ${autoscalerMetadata}
      rules:
        - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
        - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
        - {apiGroups: [ray.io], resources: [rayclusters], verbs: [get, patch]}
  - name: binding
    after: [canStart]
    # A Role of that name that is someone else's must not be handed to the head.
    when: ${autoscaling && steps.role.state == 'done'}
    update: never
    keep: true
    apply:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: ${autoscalerMetadata}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "${cut(name)}"}
      subjects: [{kind: ServiceAccount, name: "${accountName}", namespace: "${self.metadata.namespace}"}]
  - name: token
    after: [canStart]
    when: ${tokenSecretOf(self).hasValue() && empty(spec.authOptions.?secretName) && !secrets.get(cut(name)).hasValue()}
    update: never
    keep: true
    retain: false
    apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: ${cut(name)}
        labels: {ray.io/cluster: "${name}"}
      data:
        auth_token: ${toBase64(toBase64(random(32)))}

  - name: headService
    after: [canStart]
    when: ${empty(headServicesOf(name))}
    update: never
    keep: true
    apply:
      $merge: ${headServiceOf(self)}
      apiVersion: v1
      kind: Service
      metadata:
        name: ${headServiceName}
        annotations: ${spec.?headServiceAnnotations}
  - name: workerService
    after: [canStart]
    when: ${groups.exists(group, group.numOfHosts > 1)}
    update: never
    keep: true
    apply:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${name}-headless
        labels: {ray.io/headless-worker-svc: "${name}"}
      spec:
        clusterIP: None
        publishNotReadyAddresses: true
        selector: {ray.io/cluster: "${name}", ray.io/node-type: worker}
  - name: serveService
    after: [canStart]
    when: ${self.annotation('ray.io/enable-serve-service').orValue('') == 'true'}
    update: never
    keep: true
    apply:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${name}-serve-svc
        labels: {$merge: "${originLabels}", ray.io/serve: "${name}-serve"}
      spec:
        type: ${head.?serviceType}
        selector: {ray.io/cluster: "${name}"}
        ports: ${servePortsOf(self)}
  - name: ingress
    after: [canStart]
    when: ${head.?enableIngress.orValue(false)}
    keep: true
    let:
      options: ${head.?ingressOptions.orValue({})}
    apply:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: ${cut(name + '-head-ingress')}
        labels: {$merge: "${appLabels}", ray.io/cluster: "${name}", ray.io/identifier: "${name}-head"}
        annotations: ${nonEmpty(self.metadata.?annotations.orValue({}).omit([['kubernetes.io/ingress.class']]))}
      spec:
        ingressClassName: ${self.annotation('kubernetes.io/ingress.class')}
        tls: ${options.?tls}
        rules:
          - host: ${options.?host}
            http:
              paths:
                - path: ${coalesce([options.?path, '/'])}
                  pathType: ${options.?pathType.orValue('Prefix')}
                  backend: {service: {name: "${headServiceName}", port: {number: "${dashboardPort}"}}}

  - name: severalHeads
    after: [canStart]
    when: ${heads.size() > 1}
    event:
      type: Warning
      reason: SeveralHeadPods
      message: Delete all but one of the head Pods ${heads.map(pod, pod.metadata.name).join(', ')}.
  - name: oneHead
    after: [canStart]
    require: ${heads.size() <= 1 || suspending}
    reason: SeveralHeadPods
    message: There is more than one head Pod.
  - name: noteShape
    after: [oneHead]
    patch: ${heads.filter(pod, !pod.annotation(shapeNote).hasValue() && !pod.deleting())}
    with:
      metadata: {annotations: {"${shapeNote}": "${shape}"}}
  - name: deleteAll
    after: [oneHead]
    when: ${clearing}
    steps:
      - name: allButHead
        delete: ${clusterPods.filter(pod, pod.metadata.labels['ray.io/node-type'] != 'head')}
      - name: headLast # its note may be all that says that the others are outdated
        delete: ${heads}
  - name: deleteHead
    after: [oneHead]
    when: ${!clearing}
    delete: ${unwantedHeads}
  - name: deleteWorkers
    after: [oneHead]
    when: ${!clearing}
    delete: ${unwantedWorkers(last)}
  - name: head
    after: [oneHead]
    when: ${makesPods && empty(heads)}
    update: never
    keep: true
    apply:
      $merge: ${headTemplate}
      apiVersion: v1
      kind: Pod
      metadata:
        name: ${headName}
        annotations: {"${shapeNote}": "${shape}"}
  - name: workers
    after: [oneHead]
    when: ${makesPods}
    forEach:
      group: ${groups}
    update: never
    keep: true
    apply:
      - $for: {pod: "${missingWorkers(group, last)}"}
        $merge: ${pod}
        apiVersion: v1
        kind: Pod

status:
  observedGeneration: ${report.?observedGeneration}
  desiredWorkerReplicas: ${report.?desiredWorkerReplicas}
  minWorkerReplicas: ${report.?minWorkerReplicas}
  maxWorkerReplicas: ${report.?maxWorkerReplicas}
  availableWorkerReplicas: ${report.?availableWorkerReplicas}
  readyWorkerReplicas: ${report.?readyWorkerReplicas}
  desiredCPU: ${report.?desiredCPU}
  desiredMemory: ${report.?desiredMemory}
  desiredGPU: ${report.?desiredGPU}
  desiredTPU: ${report.?desiredTPU}
  state: ${report.?state}
  stateTransitionTimes: ${report.?stateTransitionTimes}
  head: ${report.?head}
  endpoints: ${report.?endpoints}
  lastUpdateTime: {$if: "${differs(report, findings)}", $then: "${now()}"}
conditions:
  HeadPodReady: ${findings.?HeadPodReady}
  RayClusterProvisioned: ${findings.?RayClusterProvisioned}
  RayClusterSuspending: ${findings.?RayClusterSuspending}
  RayClusterSuspended: ${findings.?RayClusterSuspended}
  ReplicaFailure: ${findings.?ReplicaFailure}
