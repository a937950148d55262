# Written by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    pod-security.kubernetes.io/enforce: restricted
  name: operon-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon
  namespace: operon-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
    operon.dev/installation-namespace: operon-system
  name: operon
  namespace: operon-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - operon
  resources:
  - leases
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
    operon.dev/installation-namespace: operon-system
  name: operon
  namespace: operon-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: operon
subjects:
- kind: ServiceAccount
  name: operon
  namespace: operon-system
---
apiVersion: v1
data:
  params.yaml: |
    {}
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon-params
  namespace: operon-system
---
apiVersion: v1
data:
  secret-params.yaml: e30K
kind: Secret
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon-params
  namespace: operon-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon-webhook
  namespace: operon-system
spec:
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
  selector:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon
  namespace: operon-system
spec:
  minReadySeconds: 5
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/instance: operon
      app.kubernetes.io/name: operon
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: operon
        app.kubernetes.io/name: operon
    spec:
      containers:
      - args:
        - run
        - --name=operon
        - --leader-elect
        - --serve-addr=:8080
        - --rules=/etc/operon/rules
        - --params=/etc/operon/params/params.yaml
        - --params=/etc/operon/params/secret-params.yaml
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              divisor: "1"
              resource: limits.memory
        image: operon:devel
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 10
          timeoutSeconds: 5
        name: operon
        ports:
        - containerPort: 8080
          name: metrics
        - containerPort: 8081
          name: health
        - containerPort: 9443
          name: webhook
        readinessProbe:
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/operon/rules/slot_1
          name: slot-1
          readOnly: true
        - mountPath: /etc/operon/rules/slot_2
          name: slot-2
          readOnly: true
        - mountPath: /etc/operon/rules/slot_3
          name: slot-3
          readOnly: true
        - mountPath: /etc/operon/rules/slot_4
          name: slot-4
          readOnly: true
        - mountPath: /etc/operon/rules/slot_5
          name: slot-5
          readOnly: true
        - mountPath: /etc/operon/rules/slot_6
          name: slot-6
          readOnly: true
        - mountPath: /etc/operon/rules/slot_7
          name: slot-7
          readOnly: true
        - mountPath: /etc/operon/rules/slot_8
          name: slot-8
          readOnly: true
        - mountPath: /etc/operon/params
          name: params
          readOnly: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: operon
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: operon
            app.kubernetes.io/name: operon
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - configMap:
          name: operon-slot-1
          optional: true
        name: slot-1
      - configMap:
          name: operon-slot-2
          optional: true
        name: slot-2
      - configMap:
          name: operon-slot-3
          optional: true
        name: slot-3
      - configMap:
          name: operon-slot-4
          optional: true
        name: slot-4
      - configMap:
          name: operon-slot-5
          optional: true
        name: slot-5
      - configMap:
          name: operon-slot-6
          optional: true
        name: slot-6
      - configMap:
          name: operon-slot-7
          optional: true
        name: slot-7
      - configMap:
          name: operon-slot-8
          optional: true
        name: slot-8
      - name: params
        projected:
          sources:
          - configMap:
              name: operon-params
          - secret:
              name: operon-params
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/instance: operon
    app.kubernetes.io/name: operon
  name: operon
  namespace: operon-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: operon
      app.kubernetes.io/name: operon
  unhealthyPodEvictionPolicy: AlwaysAllow
