apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
  name: demo-ray-head
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: RayCluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: head
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: ray
  serviceName: demo-ray-head
  template:
    metadata:
      labels:
        app.kubernetes.io/component: head
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: ray
        app.kubernetes.io/version: 2.54.0
    spec:
      containers:
      - args:
        - start
        - --block
        - --node-ip-address=$(MY_POD_IP)
        - --num-cpus=$(MY_CPU_REQUEST)
        - --object-manager-port=2384
        - --node-manager-port=2385
        - --head
        - --ray-client-server-port=10001
        - --port=6379
        - --redis-shard-ports=6380,6381
        - --include-dashboard=true
        - --dashboard-host=0.0.0.0
        - --dashboard-port=8265
        command:
        - ray
        env:
        - name: MY_POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: MY_CPU_REQUEST
          valueFrom:
            resourceFieldRef:
              resource: requests.cpu
        image: docker.io/rayproject/ray:2.54.0
        livenessProbe:
          tcpSocket:
            port: 2385
        name: ray
        ports:
        - containerPort: 10001
          name: client
        - containerPort: 2384
          name: object-manager
        - containerPort: 2385
          name: node-manager
        - containerPort: 2386
          name: gcs-server
        - containerPort: 6379
          name: redis-primary
        - containerPort: 6380
          name: redis-shard-0
        - containerPort: 6381
          name: redis-shard-1
        - containerPort: 8265
          name: dashboard
        readinessProbe:
          tcpSocket:
            port: 2385
        resources:
          requests:
            cpu: "1"
            memory: 2Gi
        startupProbe:
          failureThreshold: 120
          periodSeconds: 5
          tcpSocket:
            port: 2385
        volumeMounts:
        - mountPath: /dev/shm
          name: dshm
      serviceAccountName: demo-ray
      volumes:
      - emptyDir:
          medium: Memory
        name: dshm
  updateStrategy:
    type: RollingUpdate
