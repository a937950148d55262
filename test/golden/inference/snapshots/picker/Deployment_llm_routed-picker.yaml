apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  labels:
    nvidia.com/dynamo-component: Picker
    nvidia.com/dynamo-graph-deployment-name: routed
    nvidia.com/dynamo-namespace: llm-routed
  name: routed-picker
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: routed-picker
spec:
  replicas: 1
  selector:
    matchLabels:
      nvidia.com/selector: routed-picker
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        nvidia.com/dynamo-component: Picker
        nvidia.com/dynamo-component-type: epp
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: routed
        nvidia.com/dynamo-namespace: llm-routed
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: routed-picker
    spec:
      containers:
      - args:
        - --pool-name
        - routed-pool
        - --pool-namespace
        - llm
        - --pool-group
        - inference.networking.k8s.io
        - -v
        - "4"
        - --zap-encoder
        - json
        - --grpc-port
        - "9002"
        - --grpc-health-port
        - "9003"
        - --config-file
        - /etc/epp/epp-config-dynamo.yaml
        env:
        - name: CONTAINER_NAME
          value: main
        - name: DYN_COMPONENT
          value: epp
        - name: DYN_DISCOVERY_BACKEND
          value: kubernetes
        - name: DYN_ENFORCE_DISAGG
          value: "false"
        - name: DYN_NAMESPACE
          value: llm-routed
        - name: DYN_NAMESPACE_PREFIX
          value: llm-routed
        - name: DYN_PARENT_DGD_K8S_NAME
          value: routed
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
        - name: RUST_LOG
          value: debug,dynamo_llm::kv_router=trace
        - name: USE_STREAMING
          value: "true"
        image: registry.example.com/epp:1
        livenessProbe:
          grpc:
            port: 9003
            service: inference-extension
          initialDelaySeconds: 5
          periodSeconds: 10
        name: main
        ports:
        - containerPort: 9002
          name: grpc
          protocol: TCP
        - containerPort: 9003
          name: grpc-health
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        readinessProbe:
          grpc:
            port: 9003
            service: inference-extension
          initialDelaySeconds: 5
          periodSeconds: 10
        startupProbe:
          failureThreshold: 180
          grpc:
            port: 9003
            service: inference-extension
          periodSeconds: 10
        volumeMounts:
        - mountPath: /etc/epp
          name: epp-config
          readOnly: true
        - mountPath: /home/nonroot/.cache
          name: hf-cache
        - mountPath: /dev/shm
          name: shared-memory
      restartPolicy: Always
      securityContext:
        fsGroup: 1000
      serviceAccountName: epp-serviceaccount
      terminationGracePeriodSeconds: 130
      volumes:
      - configMap:
          items:
          - key: epp-config-dynamo.yaml
            path: epp-config-dynamo.yaml
          name: routed-epp-config
        name: epp-config
      - emptyDir: {}
        name: hf-cache
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
