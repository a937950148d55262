apiVersion: v1
kind: Pod
metadata: {name: client, labels: {app: launcher}}
spec:
  securityContext: {runAsUser: 12574, runAsGroup: 12574}
  volumes:
    - {name: hostfile, configMap: {name: demo-mpi-config-hostfile}}
    - {name: key, secret: {secretName: demo-ssh}}
  containers:
    - name: client
      image: docker.io/horovod/horovod:0.22.1
      command: [sleep, infinity]
      volumeMounts:
        - {name: hostfile, mountPath: /etc/mpi}
        - {name: key, mountPath: /etc/key}
