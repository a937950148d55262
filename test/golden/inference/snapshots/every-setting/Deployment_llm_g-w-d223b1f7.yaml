apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    nvidia.com/deployment-rolling-update-max-surge: "2"
    nvidia.com/dynamo-kube-discovery-mode: container
    nvidia.com/dynamo-operator-origin-version: 1.1.0
    pod: too
  labels:
    nvidia.com/dynamo-component: W
    nvidia.com/dynamo-graph-deployment-name: g
    nvidia.com/dynamo-namespace: llm-g
    nvidia.com/dynamo-worker-hash: d223b1f7
  name: g-w-d223b1f7
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: g-w-d223b1f7
spec:
  replicas: 1
  selector:
    matchLabels:
      nvidia.com/selector: g-w-d223b1f7
  strategy:
    rollingUpdate:
      maxSurge: 2
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        pod: too
      labels:
        nvidia.com/dynamo-component: W
        nvidia.com/dynamo-component-type: decode
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: g
        nvidia.com/dynamo-namespace: llm-g
        nvidia.com/dynamo-sub-component-type: long-context
        nvidia.com/dynamo-worker-hash: d223b1f7
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: g-w-d223b1f7
        pod: only
    spec:
      containers:
      - image: logs
        name: logs
      - command:
        - /bin/sh
        - -c
        env:
        - name: CONTAINER_NAME
          value: main
        - name: DYN_COMPONENT
          value: decode
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_HEALTH_CHECK_ENABLED
          value: "false"
        - name: DYN_KUBE_DISCOVERY_MODE
          value: container
        - name: DYN_NAMESPACE
          value: llm-g
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: d223b1f7
        - name: DYN_PARENT_DGD_K8S_NAME
          value: g
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
        - name: DYN_SYSTEM_ENABLED
          value: "true"
        - name: DYN_SYSTEM_PORT
          value: "9090"
        - name: DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS
          value: '["generate"]'
        - name: ETCD_ENDPOINTS
          value: etcd:2379
        - name: FROM
          value: graph
        - name: LEVEL
          value: service
        - name: NATS_SERVER
          value: mine
        - name: NIXL_TELEMETRY_ENABLE
          value: "n"
        - name: NIXL_TELEMETRY_EXPORTER
          value: prometheus
        - name: NIXL_TELEMETRY_PROMETHEUS_PORT
          value: "19090"
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_UID
          value: fixed
        - name: VLLM_CACHE_ROOT
          value: /cache
        envFrom:
        - configMapRef:
            name: settings
        - secretRef:
            name: token
        image: vllm
        livenessProbe:
          failureThreshold: 9
          httpGet:
            path: /live
            port: system
          periodSeconds: 5
          timeoutSeconds: 4
        name: main
        ports:
        - containerPort: 9090
          name: system
          protocol: TCP
        - containerPort: 19090
          name: nixl
          protocol: TCP
        readinessProbe:
          tcpSocket:
            port: 1
        resources:
          claims:
          - name: fabric
          limits:
            cpu: "2"
            memory: 2Gi
          requests:
            cpu: 500m
            example.com/gpu: "1"
            example.com/nic: "1"
        startupProbe:
          exec:
            command:
            - "true"
        volumeMounts:
        - mountPath: /own
          name: own
        - mountPath: /cache
          name: cache
        - mountPath: /root/.cache/vllm
          name: cache
        - mountPath: /dev/shm
          name: shared-memory
      - args:
        - -m
        - dynamo.frontend
        command:
        - python3
        env:
        - name: CONTAINER_NAME
          value: main
        - name: DYNAMO_PORT
          value: "8000"
        - name: DYN_COMPONENT
          value: frontend
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_HTTP_PORT
          value: "8000"
        - name: DYN_KUBE_DISCOVERY_MODE
          value: container
        - name: DYN_NAMESPACE
          value: llm-g
        - name: DYN_NAMESPACE_PREFIX
          value: llm-g
        - name: DYN_PARENT_DGD_K8S_NAME
          value: g
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
        - name: ETCD_ENDPOINTS
          value: etcd:2379
        - name: LEVEL
          value: sidecar
        - name: NATS_SERVER
          value: nats://nats:4222
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_UID
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        envFrom:
        - secretRef:
            name: front
        image: front
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /live
            port: http
          initialDelaySeconds: 15
          periodSeconds: 10
          timeoutSeconds: 1
        name: sidecar-frontend
        ports:
        - containerPort: 8000
          name: http
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: http
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 3
      nodeSelector:
        accelerated: ""
      restartPolicy: Always
      securityContext:
        runAsUser: 1
      serviceAccountName: g-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      volumes:
      - emptyDir: {}
        name: own
      - name: cache
        persistentVolumeClaim:
          claimName: cache
      - emptyDir:
          medium: Memory
          sizeLimit: 1Gi
        name: shared-memory
