apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    nvidia.com/dynamo-component: Decode
    nvidia.com/dynamo-graph-deployment-name: assistant
    nvidia.com/dynamo-namespace: llm-assistant
    nvidia.com/dynamo-worker-hash: c7a9335b
  name: assistant-decode-c7a9335b
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: assistant-decode-c7a9335b
spec:
  replicas: 2
  selector:
    matchLabels:
      nvidia.com/selector: assistant-decode-c7a9335b
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        nvidia.com/dynamo-component: Decode
        nvidia.com/dynamo-component-type: decode
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: assistant
        nvidia.com/dynamo-namespace: llm-assistant
        nvidia.com/dynamo-sub-component-type: decode
        nvidia.com/dynamo-worker-hash: c7a9335b
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: assistant-decode-c7a9335b
    spec:
      containers:
      - args:
        - --model
        - example/small
        command:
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
        - name: DYN_NAMESPACE
          value: llm-assistant
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: c7a9335b
        - name: DYN_PARENT_DGD_K8S_NAME
          value: assistant
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
        - name: DYN_SYSTEM_ENABLED
          value: "true"
        - name: DYN_SYSTEM_PORT
          value: "9090"
        - name: DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS
          value: '["generate"]'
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
        image: registry.example.com/vllm:1
        livenessProbe:
          failureThreshold: 1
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
          failureThreshold: 3
          httpGet:
            path: /health
            port: system
          periodSeconds: 10
          timeoutSeconds: 4
        resources:
          limits:
            nvidia.com/gpu: "1"
        startupProbe:
          failureThreshold: 720
          httpGet:
            path: /live
            port: system
          periodSeconds: 10
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /etc/tuning.yaml
          name: tuning
          readOnly: true
          subPath: tuning.yaml
        - mountPath: /root/.cache/vllm
          name: kernels
        - mountPath: /dev/shm
          name: shared-memory
      restartPolicy: Always
      securityContext:
        fsGroup: 1000
      serviceAccountName: assistant-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      volumes:
      - configMap:
          name: tuning
        name: tuning
      - name: kernels
        persistentVolumeClaim:
          claimName: kernels
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
