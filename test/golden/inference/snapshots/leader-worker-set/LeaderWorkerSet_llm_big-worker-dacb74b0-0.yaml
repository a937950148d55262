apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  labels:
    instance-id: "0"
    nvidia.com/dynamo-component: Worker
    nvidia.com/dynamo-graph-deployment-name: big
    nvidia.com/dynamo-namespace: llm-big
    nvidia.com/dynamo-worker-hash: dacb74b0
  name: big-worker-dacb74b0-0
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: big-worker-dacb74b0
spec:
  leaderWorkerTemplate:
    leaderTemplate:
      metadata:
        annotations:
          scheduling.k8s.io/group-name: big-worker-dacb74b0-0
        labels:
          instance-id: "0"
          nvidia.com/dynamo-component: Worker
          nvidia.com/dynamo-component-type: worker
          nvidia.com/dynamo-discovery-backend: kubernetes
          nvidia.com/dynamo-discovery-enabled: "true"
          nvidia.com/dynamo-graph-deployment-name: big
          nvidia.com/dynamo-namespace: llm-big
          nvidia.com/dynamo-worker-hash: dacb74b0
          nvidia.com/metrics-enabled: "true"
          role: leader
      spec:
        containers:
        - args:
          - --model
          - example/huge
          - --tensor-parallel-size
          - "16"
          - --distributed-executor-backend
          - mp
          - --nnodes
          - "2"
          - --master-addr
          - $(LWS_LEADER_ADDRESS)
          - --master-port
          - "29500"
          - --node-rank
          - "0"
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
            value: llm-big
          - name: DYN_NAMESPACE_WORKER_SUFFIX
            value: dacb74b0
          - name: DYN_PARENT_DGD_K8S_NAME
            value: big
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
          - name: VLLM_NIXL_SIDE_CHANNEL_HOST
            valueFrom:
              fieldRef:
                fieldPath: status.podIP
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
              nvidia.com/gpu: "8"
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
        schedulerName: volcano
        securityContext:
          fsGroup: 1000
        serviceAccountName: big-k8s-service-discovery
        terminationGracePeriodSeconds: 60
        volumes:
        - emptyDir:
            medium: Memory
            sizeLimit: 8Gi
          name: shared-memory
    size: 2
    workerTemplate:
      metadata:
        annotations:
          scheduling.k8s.io/group-name: big-worker-dacb74b0-0
        labels:
          instance-id: "0"
          nvidia.com/dynamo-component: Worker
          nvidia.com/dynamo-component-type: worker
          nvidia.com/dynamo-discovery-backend: kubernetes
          nvidia.com/dynamo-discovery-enabled: "true"
          nvidia.com/dynamo-graph-deployment-name: big
          nvidia.com/dynamo-namespace: llm-big
          nvidia.com/dynamo-worker-hash: dacb74b0
          nvidia.com/metrics-enabled: "true"
          role: worker
      spec:
        containers:
        - args:
          - --model
          - example/huge
          - --tensor-parallel-size
          - "16"
          - --distributed-executor-backend
          - mp
          - --nnodes
          - "2"
          - --master-addr
          - $(LWS_LEADER_ADDRESS)
          - --master-port
          - "29500"
          - --node-rank
          - $(LWS_WORKER_INDEX)
          - --headless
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
            value: llm-big
          - name: DYN_NAMESPACE_WORKER_SUFFIX
            value: dacb74b0
          - name: DYN_PARENT_DGD_K8S_NAME
            value: big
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
          - name: VLLM_NIXL_SIDE_CHANNEL_HOST
            valueFrom:
              fieldRef:
                fieldPath: status.podIP
          image: registry.example.com/vllm:1
          name: main
          ports:
          - containerPort: 9090
            name: system
            protocol: TCP
          - containerPort: 19090
            name: nixl
            protocol: TCP
          resources:
            limits:
              nvidia.com/gpu: "8"
          volumeMounts:
          - mountPath: /dev/shm
            name: shared-memory
        initContainers:
        - command:
          - sh
          - -c
          - export LEADER_HOST="${LWS_LEADER_ADDRESS}" LEADER_PORT="29500" && exec
            python3 /scripts/wait-for-leader.py
          image: registry.example.com/vllm:1
          name: wait-for-leader-mp
          volumeMounts:
          - mountPath: /scripts
            name: wait-leader-script
            readOnly: true
        restartPolicy: Always
        schedulerName: volcano
        securityContext:
          fsGroup: 1000
        serviceAccountName: big-k8s-service-discovery
        terminationGracePeriodSeconds: 60
        volumes:
        - emptyDir:
            medium: Memory
            sizeLimit: 8Gi
          name: shared-memory
        - configMap:
            name: big-wait-leader-script
          name: wait-leader-script
  replicas: 1
  startupPolicy: LeaderCreated
