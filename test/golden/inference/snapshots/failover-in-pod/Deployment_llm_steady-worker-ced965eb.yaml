apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    nvidia.com/dynamo-kube-discovery-mode: container
  labels:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-graph-deployment-name: steady
    nvidia.com/dynamo-namespace: llm-steady
    nvidia.com/dynamo-worker-hash: ced965eb
  name: steady-worker-ced965eb
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: steady-worker-ced965eb
spec:
  replicas: 1
  selector:
    matchLabels:
      nvidia.com/selector: steady-worker-ced965eb
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        nvidia.com/dynamo-kube-discovery-mode: container
      labels:
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: steady
        nvidia.com/dynamo-namespace: llm-steady
        nvidia.com/dynamo-worker-hash: ced965eb
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: steady-worker-ced965eb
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
        - name: CONTAINER_NAME
          value: engine-0
        - name: DYN_COMPONENT
          value: worker
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_FORWARDPASS_METRIC_PORT
          value: "20380"
        - name: DYN_KUBE_DISCOVERY_MODE
          value: container
        - name: DYN_NAMESPACE
          value: llm-steady
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: ced965eb
        - name: DYN_PARENT_DGD_K8S_NAME
          value: steady
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
        - name: DYN_SYSTEM_ENABLED
          value: "true"
        - name: DYN_SYSTEM_PORT
          value: "9090"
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
        - name: GMS_SOCKET_DIR
          value: /gms-intrapod-control
        - name: DYN_SYSTEM_STARTING_HEALTH_STATUS
          value: notready
        - name: DYN_VLLM_GMS_SHADOW_MODE
          value: "true"
        - name: DYN_VLLM_KV_EVENT_PORT
          value: "20080"
        - name: ENGINE_ID
          value: "0"
        - name: FAILOVER_LOCK_PATH
          value: /gms-intrapod-control/failover.lock
        - name: VLLM_NIXL_SIDE_CHANNEL_PORT
          value: "5600"
        image: registry.example.com/vllm:1
        livenessProbe:
          failureThreshold: 1
          httpGet:
            path: /live
            port: system-0
          periodSeconds: 5
          timeoutSeconds: 4
        name: engine-0
        ports:
        - containerPort: 9090
          name: system-0
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: system-0
          periodSeconds: 10
          timeoutSeconds: 4
        resources:
          claims:
          - name: intrapod-shared-gpu
        startupProbe:
          failureThreshold: 720
          httpGet:
            path: /live
            port: system-0
          periodSeconds: 10
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /dev/shm
          name: shared-memory
        - mountPath: /gms-intrapod-control
          name: gms-intrapod-control
      - args:
        - --model
        - example/small
        - --master-port
        - "29600"
        command:
        - python3
        - -m
        - dynamo.vllm
        env:
        - name: CONTAINER_NAME
          value: engine-1
        - name: DYN_COMPONENT
          value: worker
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_FORWARDPASS_METRIC_PORT
          value: "20381"
        - name: DYN_KUBE_DISCOVERY_MODE
          value: container
        - name: DYN_NAMESPACE
          value: llm-steady
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: ced965eb
        - name: DYN_PARENT_DGD_K8S_NAME
          value: steady
        - name: DYN_PARENT_DGD_K8S_NAMESPACE
          value: llm
        - name: DYN_SYSTEM_ENABLED
          value: "true"
        - name: DYN_SYSTEM_PORT
          value: "9091"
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
        - name: GMS_SOCKET_DIR
          value: /gms-intrapod-control
        - name: DYN_SYSTEM_STARTING_HEALTH_STATUS
          value: notready
        - name: DYN_VLLM_GMS_SHADOW_MODE
          value: "true"
        - name: DYN_VLLM_KV_EVENT_PORT
          value: "20081"
        - name: ENGINE_ID
          value: "1"
        - name: FAILOVER_LOCK_PATH
          value: /gms-intrapod-control/failover.lock
        - name: VLLM_NIXL_SIDE_CHANNEL_PORT
          value: "5601"
        image: registry.example.com/vllm:1
        livenessProbe:
          failureThreshold: 1
          httpGet:
            path: /live
            port: system-1
          periodSeconds: 5
          timeoutSeconds: 4
        name: engine-1
        ports:
        - containerPort: 9091
          name: system-1
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: system-1
          periodSeconds: 10
          timeoutSeconds: 4
        resources:
          claims:
          - name: intrapod-shared-gpu
        startupProbe:
          failureThreshold: 720
          httpGet:
            path: /live
            port: system-1
          periodSeconds: 10
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /dev/shm
          name: shared-memory
        - mountPath: /gms-intrapod-control
          name: gms-intrapod-control
      initContainers:
      - command:
        - python3
        - -m
        - gpu_memory_service.cli.server
        env:
        - name: GMS_SOCKET_DIR
          value: /gms-intrapod-control
        image: registry.example.com/vllm:1
        name: gms-server
        resources:
          claims:
          - name: intrapod-shared-gpu
        restartPolicy: Always
        volumeMounts:
        - mountPath: /gms-intrapod-control
          name: gms-intrapod-control
      resourceClaims:
      - name: intrapod-shared-gpu
        resourceClaimTemplateName: steady-worker-gpu
      restartPolicy: Always
      securityContext:
        fsGroup: 1000
      serviceAccountName: steady-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
      - emptyDir: {}
        name: gms-intrapod-control
