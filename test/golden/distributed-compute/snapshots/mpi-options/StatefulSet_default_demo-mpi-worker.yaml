apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: mpi
    app.kubernetes.io/version: 0.22.1
    team: research
    tier: block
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
      annotations:
        sidecar.istio.io/inject: "false"
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: mpi
        app.kubernetes.io/version: 0.22.1
        team: research
        tier: block
    spec:
      containers:
      - command:
        - /bin/bash
        - -l
        - -c
        - /opt/domino/mpi-cluster/bin/mpi-worker-start.sh
        env:
        - name: TZ
          value: UTC
        - name: DOMINO_SSH_PORT
          value: "2222"
        - name: DOMINO_UID
          value: "12574"
        - name: DOMINO_GID
          value: "0"
        - name: DOMINO_USER
          value: runner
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
        securityContext:
          runAsUser: 1000
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /etc/mpi/authorized_keys
          name: authorized-keys-volume
          readOnly: true
          subPath: authorized_keys
        - mountPath: /etc/krb
          name: kerberos-keytab-volume
          readOnly: true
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
        volumeMounts:
        - mountPath: /data
          name: data
      imagePullSecrets:
      - name: pull
      initContainers:
      - image: busybox
        name: warm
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
      nodeSelector:
        pool: big
      serviceAccountName: demo-mpi
      tolerations:
      - key: big
        operator: Exists
      volumes:
      - emptyDir: {}
        name: data
      - name: authorized-keys-volume
        secret:
          defaultMode: 292
          items:
          - key: ssh-publickey
            path: authorized_keys
          secretName: demo-ssh
      - configMap:
          name: demo-mpi-config-keytab
        name: kerberos-keytab-volume
      - emptyDir: {}
        name: custom-util-volume
  volumeClaimTemplates:
  - metadata:
      name: scratch
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
