apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    nvidia.com/dynamo-operator-origin-version: 1.1.0
  labels:
    nvidia.com/dynamo-component: Frontend
    nvidia.com/dynamo-graph-deployment-name: chat
    nvidia.com/dynamo-namespace: llm-chat
  name: chat-frontend
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: chat-frontend
spec:
  replicas: 1
  selector:
    matchLabels:
      nvidia.com/selector: chat-frontend
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        nvidia.com/dynamo-component: Frontend
        nvidia.com/dynamo-component-type: frontend
        nvidia.com/dynamo-discovery-backend: kubernetes
        nvidia.com/dynamo-discovery-enabled: "true"
        nvidia.com/dynamo-graph-deployment-name: chat
        nvidia.com/dynamo-namespace: llm-chat
        nvidia.com/metrics-enabled: "true"
        nvidia.com/selector: chat-frontend
    spec:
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
          value: llm-chat
        - name: DYN_NAMESPACE_PREFIX
          value: llm-chat
        - name: DYN_PARENT_DGD_K8S_NAME
          value: chat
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
      securityContext:
        fsGroup: 1000
      serviceAccountName: chat-k8s-service-discovery
      terminationGracePeriodSeconds: 60
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 8Gi
        name: shared-memory
