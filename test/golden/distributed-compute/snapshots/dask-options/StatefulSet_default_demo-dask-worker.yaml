apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
    team: research
    tier: block
  name: demo-dask-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DaskCluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: dask
  serviceName: demo-dask-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: dask
        app.kubernetes.io/version: 2026.7.1
        team: research
        tier: block
    spec:
      containers:
      - args:
        - dask
        - worker
        - --name=$(MY_POD_NAME)
        - --local-directory=/tmp
        - --worker-port=3000
        - --nanny-port=3001
        - --dashboard-address=:8787
        - demo-dask-scheduler:8786
        env:
        - name: TZ
          value: UTC
        - name: MY_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        image: ghcr.io/dask/dask:2026.7.1
        livenessProbe:
          tcpSocket:
            port: nanny
        name: dask
        ports:
        - containerPort: 3000
          name: worker
        - containerPort: 3001
          name: nanny
        - containerPort: 8787
          name: dashboard
        readinessProbe:
          httpGet:
            path: /health
            port: dashboard
        resources:
          requests:
            cpu: "1"
            memory: 2Gi
        securityContext:
          runAsUser: 1000
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: nanny
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /etc/krb
          name: kerberos
          readOnly: true
      imagePullSecrets:
      - name: pull
      initContainers:
      - image: busybox
        name: warm
      nodeSelector:
        pool: big
      securityContext:
        runAsUser: 65534
      serviceAccountName: demo-dask
      tolerations:
      - key: big
        operator: Exists
      volumes:
      - emptyDir: {}
        name: data
      - configMap:
          name: demo-dask
        name: kerberos
  updateStrategy:
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata:
      name: scratch
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
