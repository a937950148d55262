apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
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
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: nanny
        volumeMounts: []
      securityContext:
        runAsUser: 65534
      serviceAccountName: demo-dask
      volumes: []
  updateStrategy:
    type: RollingUpdate
