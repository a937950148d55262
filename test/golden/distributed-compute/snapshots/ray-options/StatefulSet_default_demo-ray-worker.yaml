apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
    team: research
    tier: global
  name: demo-ray-worker
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: RayCluster
    name: demo
spec:
  podManagementPolicy: Parallel
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: ray
  serviceName: demo-ray-worker
  template:
    metadata:
      annotations:
        traffic.sidecar.istio.io/includeInboundPorts: 2384,2385,11000,11001
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: demo
        app.kubernetes.io/managed-by: distributed-compute-operator
        app.kubernetes.io/name: ray
        app.kubernetes.io/version: 2.54.0
        team: research
        tier: global
    spec:
      containers:
      - args:
        - start
        - --block
        - --node-ip-address=$(MY_POD_IP)
        - --num-cpus=$(MY_CPU_REQUEST)
        - --object-manager-port=2384
        - --node-manager-port=2385
        - --worker-port-list=11000,11001
        - --object-store-memory=8589934592
        - --address=demo-ray-head-0.demo-ray-head:6379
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
        - name: TZ
          value: UTC
        image: docker.io/rayproject/ray:2.54.0
        livenessProbe:
          tcpSocket:
            port: 2385
        name: ray
        ports:
        - containerPort: 2384
          name: object-manager
        - containerPort: 2385
          name: node-manager
        - containerPort: 11000
          name: worker-0
        - containerPort: 11001
          name: worker-1
        readinessProbe:
          tcpSocket:
            port: 2385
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
            port: 2385
        volumeMounts:
        - mountPath: /dev/shm
          name: dshm
        - mountPath: /data
          name: data
      imagePullSecrets:
      - name: pull
      initContainers:
      - image: busybox
        name: warm
      nodeSelector:
        pool: big
      serviceAccountName: demo-ray
      tolerations:
      - key: big
        operator: Exists
      volumes:
      - emptyDir:
          medium: Memory
        name: dshm
      - emptyDir: {}
        name: data
  updateStrategy:
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata:
      labels:
        team: research
        tier: global
      name: scratch
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
