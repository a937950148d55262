apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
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
      labels:
        app.kubernetes.io/component: worker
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
