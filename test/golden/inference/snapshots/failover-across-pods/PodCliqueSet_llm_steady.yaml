apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  labels:
    nvidia.com/dynamo-graph-deployment-name: steady
  name: steady
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: steady
spec:
  replicas: 1
  template:
    cliqueStartupType: CliqueStartupTypeExplicit
    cliques:
    - annotations:
        nvidia.com/dynamo-discovery-backend: kubernetes
      labels:
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-graph-deployment-name: steady
        nvidia.com/dynamo-namespace: llm-steady
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: steady-worker
      name: worker-gms-0
      spec:
        minAvailable: 1
        podSpec:
          containers:
          - args:
            - |
              rm -f /run/gms/shared/gms_*.sock
              exec python3 -m gpu_memory_service.cli.server
            command:
            - bash
            - -c
            env:
            - name: DYN_COMPONENT
              value: worker
            - name: DYN_DISCOVERY_BACKEND
              value: kubernetes
            - name: DYN_FORWARDPASS_METRIC_PORT
              value: "20380"
            - name: DYN_HEALTH_CHECK_ENABLED
              value: "false"
            - name: DYN_NAMESPACE
              value: llm-steady
            - name: DYN_PARENT_DGD_K8S_NAME
              value: steady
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
            - name: DYN_VLLM_GMS_SHADOW_MODE
              value: "true"
            - name: GMS_SOCKET_DIR
              value: /run/gms/shared
            image: registry.example.com/vllm:1
            name: main
            ports:
            - containerPort: 9090
              name: system
              protocol: TCP
            - containerPort: 19090
              name: nixl
              protocol: TCP
            startupProbe:
              exec:
                command:
                - sh
                - -c
                - set -- /run/gms/shared/gms_*.sock; [ "$#" -ge 4 ]
              failureThreshold: 150
              periodSeconds: 2
              timeoutSeconds: 2
            volumeMounts:
            - mountPath: /dev/shm
              name: shared-memory
            - mountPath: /run/gms/shared
              name: gms-shared
              subPathExpr: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)/rank-0
          initContainers:
          - command:
            - sh
            - -c
            - chmod 1777 /run/gms/shared
            image: registry.example.com/vllm:1
            name: fix-gms-perms
            securityContext:
              runAsNonRoot: false
              runAsUser: 0
            volumeMounts:
            - mountPath: /run/gms/shared
              name: gms-shared
              subPathExpr: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)/rank-0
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
          - hostPath:
              path: /run/gms
              type: DirectoryOrCreate
            name: gms-shared
        replicas: 1
        roleName: worker-gms-0
    - annotations:
        nvidia.com/dynamo-discovery-backend: kubernetes
      labels:
        nvidia.com/dynamo-component: Worker
        nvidia.com/dynamo-component-type: worker
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-failover-engine-group-member: "true"
        nvidia.com/dynamo-graph-deployment-name: steady
        nvidia.com/dynamo-namespace: llm-steady
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: steady-worker
      name: worker
      spec:
        minAvailable: 1
        podSpec:
          containers:
          - args:
            - --model
            - example/small
            - --load-format
            - gms
            command:
            - python3
            - -m
            - dynamo.vllm
            env:
            - name: DYN_COMPONENT
              value: worker
            - name: DYN_DISCOVERY_BACKEND
              value: kubernetes
            - name: DYN_FORWARDPASS_METRIC_PORT
              value: "20380"
            - name: DYN_HEALTH_CHECK_ENABLED
              value: "false"
            - name: DYN_NAMESPACE
              value: llm-steady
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
            - name: ENGINE_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['grove.io/podclique-pod-index']
            - name: FAILOVER_LOCK_PATH
              value: /run/gms/shared/failover.lock
            - name: DYN_SYSTEM_STARTING_HEALTH_STATUS
              value: notready
            - name: DYN_VLLM_GMS_SHADOW_MODE
              value: "true"
            - name: GMS_SOCKET_DIR
              value: /run/gms/shared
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
            - mountPath: /run/gms/shared
              name: gms-shared
              subPathExpr: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)/rank-0
          initContainers:
          - command:
            - sh
            - -c
            - chmod 1777 /run/gms/shared
            image: registry.example.com/vllm:1
            name: fix-gms-perms
            securityContext:
              runAsNonRoot: false
              runAsUser: 0
            volumeMounts:
            - mountPath: /run/gms/shared
              name: gms-shared
              subPathExpr: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)/rank-0
          restartPolicy: Never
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
          - hostPath:
              path: /run/gms
              type: DirectoryOrCreate
            name: gms-shared
        replicas: 2
        roleName: worker
        startsAfter:
        - worker-gms-0
    headlessServiceConfig:
      publishNotReadyAddresses: true
    podCliqueScalingGroups:
    - cliqueNames:
      - worker-gms-0
      - worker
      minAvailable: 1
      name: worker
      replicas: 1
      resourceSharing:
      - filter:
          childCliqueNames:
          - worker-gms-0
          - worker
        name: Worker-gpu-rank-0
        scope: PerReplica
    resourceClaimTemplates:
    - name: Worker-gpu-rank-0
      templateSpec:
        spec:
          devices:
            requests:
            - exactly:
                allocationMode: ExactCount
                count: 2
                deviceClassName: gpu.nvidia.com
              name: gpu
    terminationDelay: 15m0s
