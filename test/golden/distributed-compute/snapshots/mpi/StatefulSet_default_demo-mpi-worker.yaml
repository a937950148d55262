apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: mpi
    app.kubernetes.io/version: 0.22.1
  name: demo-mpi-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MPICluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: mpi
  serviceName: demo-mpi-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: mpi
        app.kubernetes.io/version: 0.22.1
    spec:
      containers:
      - command:
        - /bin/bash
        - -l
        - -c
        - /opt/domino/mpi-cluster/bin/mpi-worker-start.sh
        env:
        - name: DOMINO_SSH_PORT
          value: "2222"
        - name: DOMINO_UID
          value: "12574"
        - name: DOMINO_GID
          value: "12574"
        - name: DOMINO_USER
          value: domino
        - name: DOMINO_GROUP
          value: domino
        - name: DOMINO_KEYS_PATH
          value: /etc/mpi/authorized_keys
        - name: DOMINO_HOME_DIR
          value: /mnt
        image: docker.io/horovod/horovod:0.22.1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          tcpSocket:
            port: 2222
        name: mpi
        ports:
        - containerPort: 2222
          name: tcp-ssh
        readinessProbe:
          tcpSocket:
            port: 2222
        volumeMounts:
        - mountPath: /etc/mpi/authorized_keys
          name: authorized-keys-volume
          readOnly: true
          subPath: authorized_keys
        - mountPath: /opt/domino/mpi-cluster
          name: custom-util-volume
          subPath: mpi-cluster
      - command:
        - /opt/domino/rsync/bin/rsync-start.sh
        env:
        - name: RSYNC_PORT
          value: "2223"
        image: example.com/sync:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          tcpSocket:
            port: 2223
        name: mpi-sync
        ports:
        - containerPort: 2223
          name: tcp-rsync
        readinessProbe:
          tcpSocket:
            port: 2223
        securityContext:
          runAsGroup: 12574
          runAsUser: 12574
      initContainers:
      - command:
        - tar
        - -C
        - /
        - -xf
        - /root/worker-utils.tgz
        image: example.com/init:1
        imagePullPolicy: IfNotPresent
        name: mpi-init
        volumeMounts:
        - mountPath: /opt/domino/mpi-cluster
          name: custom-util-volume
          subPath: mpi-cluster
      serviceAccountName: demo-mpi
      volumes:
      - name: authorized-keys-volume
        secret:
          defaultMode: 292
          items:
          - key: ssh-publickey
            path: authorized_keys
          secretName: demo-ssh
      - emptyDir: {}
        name: custom-util-volume
