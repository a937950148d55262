apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: big
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: big
spec:
  replicas: 1
  template:
    cliqueStartupType: CliqueStartupTypeAnyOrder
    cliques:
    - annotations:
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-operator-origin-version: 1.1.0
      labels:
        kai.scheduler/queue: dynamo
        nvidia.com/dynamo-component: Frontend
        nvidia.com/dynamo-component-type: frontend
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: big
        nvidia.com/dynamo-namespace: llm-big
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: big-frontend
      name: frontend
      spec:
        minAvailable: 1
        podSpec:
          containers:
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
            - name: DYN_NAMESPACE
              value: llm-big
            - name: DYN_NAMESPACE_PREFIX
              value: llm-big
            - name: DYN_PARENT_DGD_K8S_NAME
              value: big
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
            image: registry.example.com/frontend:1
            livenessProbe:
              failureThreshold: 3
              httpGet:
                path: /live
                port: http
              initialDelaySeconds: 15
              periodSeconds: 10
              timeoutSeconds: 1
            name: main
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
            - mountPath: /dev/shm
              name: shared-memory
          restartPolicy: Always
          schedulerName: kai-scheduler
          securityContext:
            fsGroup: 1000
          serviceAccountName: big-k8s-service-discovery
          terminationGracePeriodSeconds: 60
          volumes:
          - emptyDir:
              medium: Memory
              sizeLimit: 8Gi
            name: shared-memory
        replicas: 1
        roleName: frontend
    - annotations:
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-operator-origin-version: 1.1.0
      labels:
        kai.scheduler/queue: dynamo
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: big
        nvidia.com/dynamo-namespace: llm-big
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: big-worker
      name: worker-ldr
      spec:
        minAvailable: 1
        podSpec:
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
            - $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-worker-ldr-0.$(GROVE_HEADLESS_SERVICE)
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
          schedulerName: kai-scheduler
          securityContext:
            fsGroup: 1000
          serviceAccountName: big-k8s-service-discovery
          terminationGracePeriodSeconds: 60
          volumes:
          - emptyDir:
              medium: Memory
              sizeLimit: 8Gi
            name: shared-memory
        replicas: 1
        roleName: worker-ldr
    - annotations:
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-operator-origin-version: 1.1.0
      labels:
        kai.scheduler/queue: dynamo
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: big
        nvidia.com/dynamo-namespace: llm-big
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: big-worker
      name: worker-wkr
      spec:
        minAvailable: 1
        podSpec:
          containers:
          - args:
            - exec python3 -m dynamo.vllm --model example/huge --tensor-parallel-size
              16 --distributed-executor-backend mp --nnodes 2 --master-addr $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-worker-ldr-0.$(GROVE_HEADLESS_SERVICE)
              --master-port 29500 --node-rank $((GROVE_PCLQ_POD_INDEX + 1)) --headless
            command:
            - sh
            - -c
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
            - export LEADER_HOST="${GROVE_PCSG_NAME}-${GROVE_PCSG_INDEX}-worker-ldr-0.${GROVE_HEADLESS_SERVICE}"
              LEADER_PORT="29500" && exec python3 /scripts/wait-for-leader.py
            image: registry.example.com/vllm:1
            name: wait-for-leader-mp
            volumeMounts:
            - mountPath: /scripts
              name: wait-leader-script
              readOnly: true
          restartPolicy: Always
          schedulerName: kai-scheduler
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
        roleName: worker-wkr
    headlessServiceConfig:
      publishNotReadyAddresses: true
    podCliqueScalingGroups:
    - cliqueNames:
      - worker-ldr
      - worker-wkr
      minAvailable: 1
      name: worker
      replicas: 1
    terminationDelay: 15m0s
