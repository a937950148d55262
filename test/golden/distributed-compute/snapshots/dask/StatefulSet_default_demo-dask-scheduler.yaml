apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
  name: demo-dask-scheduler
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DaskCluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: dask
  serviceName: demo-dask-scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: dask
        app.kubernetes.io/version: 2026.7.1
    spec:
      containers:
      - args:
        - dask
        - scheduler
        - --port=8786
        - --dashboard-address=:8787
        env: []
        image: ghcr.io/dask/dask:2026.7.1
        livenessProbe:
          tcpSocket:
            port: dashboard
        name: dask
        ports:
        - containerPort: 8786
          name: serve
        - containerPort: 8787
          name: dashboard
        readinessProbe:
          httpGet:
            path: /health
            port: dashboard
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: dashboard
        volumeMounts: []
      securityContext:
        runAsUser: 65534
      serviceAccountName: demo-dask
      volumes: []
  updateStrategy:
    type: RollingUpdate
