kind: Library
public: []
let:
  mpiImagesSet: ${params.mpiInitImage != '' && params.mpiSyncImage != ''}
sources:
  # An installation that runs no MPI needs no access to Secrets.
  secrets: {apiVersion: v1, kind: Secret, onDemand: true, when: "${mpiImagesSet}"}
---
kind: Rule
name: mpi
description: Workers only. The user's client pod starts jobs on them over SSH.
watch: {apiVersion: "${api}", kind: MPICluster}
exclude:
  - when: ${paused}
adopt:
  labels: ${anyCluster}
  annotations: ["${lastApplied}"]
  finalizers: ["mpicluster.${group}/workers", "mpicluster.${group}/statusupdate"]

let:
  worker: ${spec.worker}
  jobPorts: ${spec.?workerPorts.orValue([]).transformList(i, number, port('tcp-mpi-' + string(i), number))}

  readyCount: ${clusterPods.filter(pod, pod.isTrue('Ready')).size()}
  phase:
    $first:
      - {$if: "${self.deleting()}", $then: Stopping}
      - {$if: "${clusterPods.exists(pod, crashed(pod) && !everReady(pod))}", $then: Failed}
      - {$if: "${readyCount >= worker.replicas}", $then: Running}
      - {$if: "${readyCount == 0}", $then: Pending}
      - Starting

defs:
  crashed(pod): >-
    ${pod.?status.containerStatuses.orValue([]).exists(c, c.name == 'mpi' && c.?lastState.terminated.exitCode.orValue(0) != 0)}

  # The kubelet sets Ready to False as it starts a pod, so a later change means that it was True in between.
  # Reading this from the pod, instead of remembering it, survives a restart of operon.
  everReady(pod):
    $first:
      - {$if: "${pod.isTrue('Ready')}", $then: true}
      - $given:
          started: ${pod.?status.startTime}
          changed: ${pod.condition('Ready').?lastTransitionTime}
        $do: ${timestamp(changed) - timestamp(started) > duration('5s')}
      - false

steps:
  - {name: account, apply: "${serviceAccount}"}
  - {name: podSecurity, apply: "${podSecurityGrant}"}
  - {name: mutualTLS, apply: "${mutualTLS}"}
  - {name: proxy, apply: "${clientProxy}"}
  - {name: keytab, apply: "${keytabConfigMap(mpiKeytabName)}"}

  - name: plainTextToClient
    description: Workers outside the mesh cannot speak mutual TLS.
    when: ${params.istioEnabled && !empty(clientLabels) && worker.?annotations[?'sidecar.istio.io/inject'].orValue('') == 'false'}
    apply: ${peerAuthentication(prefix + '-client', commonLabels, clientLabels, 'PERMISSIVE')}

  - name: hostfile
    let:
      hosts:
        - $for: {i: "${lists.range(worker.replicas)}"}
          $do: "${prefix}-worker-${i}.${prefix}-worker\n"
    apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${prefix}-config-hostfile", labels: "${commonLabels}"}
      data:
        hostfile: ${hosts.join('')}

  - name: services
    apply:
      - $merge: ${headlessService('worker', podLabelsOf('worker'), selectorOf('worker'))}
        spec:
          ports:
            - ${portTo('tcp-ssh', sshPort, 'tcp-ssh')}
            - ${portTo('tcp-rsync', rsyncPort, 'tcp-rsync')}
            - $splice: ${jobPorts}
      - $merge: ${headlessService('client', labelsOf('client'), clientLabels)}
        spec:
          ports: ${nonEmpty(jobPorts)}
          # Without a selector the server makes it dual-stack, and a single-stack cluster would then refuse to add one.
          ipFamilyPolicy: {$if: "${!empty(clientLabels)}", $then: SingleStack}

  - name: policies
    when: ${spec.networkPolicy.enabled}
    apply:
      - $merge: ${policy('worker', commonLabels, clusterSelector)}
        spec:
          ingress:
            - from: ["${peer(clusterSelector)}", "${peer(clientLabels)}"]
      # With no client labels this would select, and so cut off, every pod of the namespace.
      - $if: ${!empty(clientLabels)}
        $merge: ${policy('client', commonLabels, clientLabels)}
        spec:
          ingress:
            - from: ["${peer(clusterSelector)}"]

  # While either of these waits, no workers are made, and those that exist are left alone.
  - name: images
    require: ${mpiImagesSet}
    reason: ImagesNotSet
    message: set the parameters mpiInitImage and mpiSyncImage
  - name: publicKey
    after: [images]
    require: ${secrets.get(worker.sharedSSHSecret).?data[?'ssh-publickey'].hasValue()}
    reason: NoPublicKey
    message: Secret ${worker.sharedSSHSecret} must exist and have the key ssh-publickey

  - {name: workers, after: [publicKey], apply: "${mpiNodes}"}

status:
  clusterStatus: ${phase}
  reason:
    $if: ${!self.deleting()}
    $then: {$if: "${phase == 'Failed'}", $then: EntryPointFailed, $else: null}
  startTime: ${runningSince(phase)}
  image: ${imageName}
  nodes: ${podNames}

finalize:
  - {name: claims, delete: "${claimsToDelete}"}
  # Found by name, since a cluster may be deleted before its workers were taken over.
  - name: stopWorkers
    when: ${!orphaning}
    delete: ${statefulSets.get(prefix + '-worker')}
  - name: workersGone
    when: ${!orphaning}
    require: ${empty(clusterPods)}
    message: ${clusterPods.size()} worker pods are still there
