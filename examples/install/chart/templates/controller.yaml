{{- $bundles := include "operon.bundleNames" . | fromJsonArray }}
apiVersion: v1
kind: Service
{{ include "operon.metadata" (list . "-webhook") }}
spec:
  selector: {{ include "operon.labels" . }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "operon.metadata" (list . "") }}
spec:
  selector:
    matchLabels: {{ include "operon.labels" . }}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
{{ include "operon.metadata" (list . "") }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ include "operon.labels" . }}
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    {{- if and .Values.hostNetwork (gt (int .Values.replicas) 1) }}
    # A further pod would need a further node.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  template:
    metadata:
      labels: {{ merge (include "operon.labels" . | fromYaml) .Values.podLabels | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      terminationGracePeriodSeconds: 60
      securityContext: {{ toJson .Values.podSecurityContext }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "operon.labels" . }}
      containers:
        - name: operon
          image: {{ .Values.image | quote }}
          args:
            - run
            - --name={{ .Release.Name }}
            - --leader-elect
            - --serve-addr=:8080
            - --rules=/etc/operon/rules
            - --params=/etc/operon/params/params.yaml
            - --params=/etc/operon/params/secret-params.yaml
            {{- range .Values.watchNamespaces }}
            - {{ print "--watch-namespace=" . | quote }}
            {{- end }}
            {{- if .Values.certSecret }}
            - --webhook-cert-dir=/etc/operon/tls
            {{- end }}
            {{- with .Values.rollout }}
            - --rollout={{ . }}
            {{- end }}
            {{- with .Values.rolloutDeadline }}
            - --rollout-deadline={{ . }}
            {{- end }}
            {{- range $name, $usual := dict "metrics" 8080 "health" 8081 "webhook" 9443 }}
            {{- $port := get $.Values.ports $name | int }}
            {{- if ne $port $usual }}
            - --{{ $name }}-addr=:{{ $port }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
            - {name: health, containerPort: {{ .Values.ports.health }}}
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- range $bundles }}
            - {name: rules-{{ . }}, mountPath: /etc/operon/rules/{{ . }}, readOnly: true}
            {{- end }}
            {{- range untilStep 1 9 1 }}
            - {name: slot-{{ . }}, mountPath: /etc/operon/rules/slot_{{ . }}, readOnly: true}
            {{- end }}
            - {name: params, mountPath: /etc/operon/params, readOnly: true}
            {{- if .Values.certSecret }}
            - {name: tls, mountPath: /etc/operon/tls, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- range $bundles }}
        - name: rules-{{ . }}
          configMap: {name: {{ $.Release.Name }}-rules-{{ . }}, optional: true}
        {{- end }}
        {{- range untilStep 1 9 1 }}
        - name: slot-{{ . }}
          configMap: {name: {{ $.Release.Name }}-slot-{{ . }}, optional: true}
        {{- end }}
        - name: params
          projected:
            sources:
              - configMap: {name: {{ .Release.Name }}-params}
              - secret: {name: {{ .Release.Name }}-params}
        {{- with .Values.certSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
