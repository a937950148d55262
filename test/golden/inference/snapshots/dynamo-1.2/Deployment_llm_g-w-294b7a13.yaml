apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    team: search
  labels:
    nvidia.com/dynamo-component: W
    nvidia.com/dynamo-graph-deployment-name: g
    nvidia.com/dynamo-namespace: llm-g
    nvidia.com/dynamo-worker-hash: 294b7a13
    pod: too
  name: g-w-294b7a13
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: g-w-294b7a13
spec:
  replicas: 1
  selector:
    matchLabels:
      nvidia.com/selector: g-w-294b7a13
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        team: search
      labels:
        nvidia.com/dynamo-component: W
        nvidia.com/dynamo-component-type: decode
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: g
        nvidia.com/dynamo-namespace: llm-g
        nvidia.com/dynamo-sub-component-type: decode
        nvidia.com/dynamo-worker-hash: 294b7a13
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: g-w-294b7a13
        pod: too
    spec:
      containers:
      - command:
        - python3
        - -m
        - dynamo.vllm
        env:
        - name: DYN_COMPONENT
          value: decode
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_FORWARDPASS_METRIC_PORT
          value: "20380"
        - name: DYN_HEALTH_CHECK_ENABLED
          value: "false"
        - name: DYN_KV_TRANSFER_DOMAIN
          value: zone
        - name: DYN_KV_TRANSFER_ENFORCEMENT
          value: preferred
        - name: DYN_KV_TRANSFER_PREFERRED_WEIGHT
          value: "0.75"
        - name: DYN_NAMESPACE
          value: llm-g
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: 294b7a13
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
        - name: LEVEL
          value: main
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
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        - name: VLLM_CACHE_ROOT
          value: /root/.cache/vllm
        envFrom:
        - configMapRef:
            name: settings
        - secretRef:
            name: token
        image: vllm
        livenessProbe:
          tcpSocket:
            port: 1
        name: main
        ports:
        - containerPort: 9090
          name: system
          protocol: TCP
        - containerPort: 19090
          name: nixl
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: system
          periodSeconds: 10
          timeoutSeconds: 4
        resources:
          limits:
            memory: 2Gi
            nvidia.com/gpu: "1"
        startupProbe:
          failureThreshold: 720
          httpGet:
            path: /live
            port: system
          periodSeconds: 10
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /own
          name: own
        - mountPath: /weights
          name: weights
        - mountPath: /root/.cache/vllm
          name: kernels
        - mountPath: /dev/shm
          name: shared-memory
      - image: b.example.com/logs
        name: logs
      - args:
        - -m
        - dynamo.frontend
        command:
        - python3
        env:
        - name: DYNAMO_PORT
          value: "8000"
        - name: DYN_COMPONENT
          value: frontend
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_HTTP_PORT
          value: "8000"
        - name: DYN_NAMESPACE
          value: llm-g
        - name: DYN_NAMESPACE_PREFIX
          value: llm-g
        - name: DYN_PARENT_DGD_K8S_NAME
          value: g
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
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
        volumeMounts:
        - mountPath: /own
          name: own
        - mountPath: /weights
          name: weights
        - mountPath: /root/.cache/vllm
          name: kernels
      imagePullSecrets:
      - name: for-logs
      restartPolicy: Always
      securityContext:
        fsGroup: 1000
      serviceAccountName: g-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      volumes:
      - emptyDir: {}
        name: own
      - name: weights
        persistentVolumeClaim:
          claimName: weights
      - name: kernels
        persistentVolumeClaim:
          claimName: kernels
      - emptyDir: {}
        name: spare
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
