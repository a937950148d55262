kind: Library
description: MPI's workers. An init container brings an SSH server into the user's image, and a sidecar serves rsync.
public: [mpiKeytabName, sshPort, rsyncPort, mpiAdditions, mpiNodes]

let:
  mpiKeytabName: ${prefix}-config-keytab
  sshPort: 2222
  rsyncPort: 2223
  dominoID: 12574
  keysPath: /etc/mpi/authorized_keys
  toolsMount: {name: custom-util-volume, mountPath: /opt/domino/mpi-cluster, subPath: mpi-cluster}

  mpiAdditions:
    containers: [mpi-init, mpi, mpi-sync]
    volumes:
      - name: authorized-keys-volume
        secret:
          secretName: ${spec.worker.?sharedSSHSecret}
          items: [{key: ssh-publickey, path: authorized_keys}]
          defaultMode: 0444
      - {$if: "${has(spec.kerberosKeytab)}", name: kerberos-keytab-volume, configMap: {name: "${mpiKeytabName}"}}
      - {name: custom-util-volume, emptyDir: {}}
    mounts:
      - {name: authorized-keys-volume, mountPath: "${keysPath}", subPath: authorized_keys, readOnly: true}
      - $if: ${has(spec.kerberosKeytab)}
        name: kerberos-keytab-volume
        mountPath: ${spec.kerberosKeytab.?mountPath.orValue('')}
        readOnly: true
      - ${toolsMount}

  initContainer:
    name: mpi-init
    image: ${params.mpiInitImage}
    imagePullPolicy: ${nonEmpty(spec.image.?pullPolicy)}
    command: [tar, -C, /, -xf, /root/worker-utils.tgz]
    volumeMounts: ["${toolsMount}"]

  sshSettings:
    - ${variable('DOMINO_SSH_PORT', sshPort)}
    - ${variable('DOMINO_UID', spec.worker.?userID.orValue(dominoID))}
    - ${variable('DOMINO_GID', spec.worker.?groupID.orValue(dominoID))}
    - ${variable('DOMINO_USER', nonEmpty(spec.worker.?userName).orValue('domino'))}
    - ${variable('DOMINO_GROUP', nonEmpty(spec.worker.?groupName).orValue('domino'))}
    - ${variable('DOMINO_KEYS_PATH', keysPath)}
    - ${variable('DOMINO_HOME_DIR', nonEmpty(spec.worker.?homeDir).orValue('/mnt'))}

  sshContainer:
    $merge: ${mainContainer('worker')}
    name: mpi
    command: [/bin/bash, -l, -c, /opt/domino/mpi-cluster/bin/mpi-worker-start.sh]
    ports: ["${containerPort('tcp-ssh', sshPort)}"]
    env: ${environment([], sshSettings)}
    volumeMounts: ${spec.worker.?volumeMounts.orValue([]) + mpiAdditions.mounts}
    livenessProbe: ${listensOn(sshPort)}
    readinessProbe: ${listensOn(sshPort)}

  syncContainer:
    name: mpi-sync
    image: ${params.mpiSyncImage}
    imagePullPolicy: ${nonEmpty(spec.image.?pullPolicy)}
    command: [/opt/domino/rsync/bin/rsync-start.sh]
    ports: ["${containerPort('tcp-rsync', rsyncPort)}"]
    env: ["${variable('RSYNC_PORT', rsyncPort)}"]
    volumeMounts: ${spec.worker.?volumeMounts}
    securityContext: {runAsUser: "${dominoID}", runAsGroup: "${dominoID}"}
    livenessProbe: ${listensOn(rsyncPort)}
    readinessProbe: ${listensOn(rsyncPort)}

  mpiNodes:
    $merge: ${statefulSet('worker')}
    spec:
      template:
        spec:
          initContainers: ${spec.worker.?initContainers.orValue([]) + [initContainer]}
          containers: ${[sshContainer, syncContainer]}
          volumes: ${spec.worker.?volumes.orValue([]) + mpiAdditions.volumes}
