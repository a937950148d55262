apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  labels:
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
    nvidia.com/dynamo-worker-hash: 614ad634
  name: chat-worker-614ad634
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: chat-worker-614ad634
spec:
  replicas: 4
  selector:
    matchLabels:
      nvidia.com/selector: chat-worker-614ad634
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: chat
        nvidia.com/dynamo-namespace: llm-chat
        nvidia.com/dynamo-worker-hash: 614ad634
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: chat-worker-614ad634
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
          value: main
        - name: DYN_COMPONENT
          value: worker
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_HEALTH_CHECK_ENABLED
          value: "false"
        - name: DYN_NAMESPACE
          value: llm-chat
        - name: DYN_NAMESPACE_WORKER_SUFFIX
          value: 614ad634
        - name: DYN_PARENT_DGD_K8S_NAME
          value: chat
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
        - mountPath: /dev/shm
          name: shared-memory
      restartPolicy: Always
      securityContext:
        fsGroup: 1000
      serviceAccountName: chat-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
