apiVersion: v1
kind: Pod
metadata:
  labels:
    tensor-fusion.ai/component: hypervisor
    tensor-fusion.ai/pod-template-hash: 3f6eba0719790062
    tensor-fusion.ai/pool-general: "true"
  name: hypervisor-gpu-1
  namespace: tensor-fusion-sys
  ownerReferences:
  - apiVersion: tensor-fusion.ai/v1
    blockOwnerDeletion: true
    controller: true
    kind: GPUNode
    name: gpu-1
  - apiVersion: v1
    kind: Node
    name: gpu-1
spec:
  containers:
  - env:
    - name: TENSOR_FUSION_POOL_NAME
      value: general
    - name: NVIDIA_VISIBLE_DEVICES
      value: all
    - name: TENSOR_FUSION_GPU_INFO_PATH
      value: /etc/tensor-fusion/gpu-info.yaml
    - name: API_LISTEN_ADDR
      value: 0.0.0.0:8000
    - name: POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: GPU_NODE_NAME
      valueFrom:
        fieldRef:
          fieldPath: spec.nodeName
    - name: DETECT_IN_USED_GPUS
      value: "false"
    image: example.com/gpu/hypervisor:1
    livenessProbe:
      failureThreshold: 5
      httpGet:
        path: /healthz
        port: 8000
      initialDelaySeconds: 15
      periodSeconds: 20
      timeoutSeconds: 5
    name: tensorfusion-hypervisor
    readinessProbe:
      failureThreshold: 2
      httpGet:
        path: /readyz
        port: 8000
      initialDelaySeconds: 5
      periodSeconds: 15
      timeoutSeconds: 5
    resources:
      limits:
        cpu: "1"
        memory: 256Mi
      requests:
        cpu: 50m
        memory: 128Mi
    securityContext:
      capabilities:
        add:
        - SYS_PTRACE
    volumeMounts:
    - mountPath: /dev/shm
      name: tf-data
      subPath: shm
    - mountPath: /var/lib/kubelet/device-plugins
      name: device-plugin
    - mountPath: /var/lib/kubelet/pod-resources
      name: pod-resources
    - mountPath: /etc/tensor-fusion/gpu-info.yaml
      name: gpu-info
      subPath: gpu-info.yaml
  dnsPolicy: ClusterFirstWithHostNet
  enableServiceLinks: false
  hostNetwork: true
  hostPID: true
  initContainers:
  - command:
    - hypervisor
    - mount-shm
    image: example.com/gpu/hypervisor:1
    name: init-shm
    securityContext:
      privileged: true
    volumeMounts:
    - mountPath: /run/tensor-fusion
      mountPropagation: Bidirectional
      name: tf-data
  nodeName: gpu-1
  serviceAccountName: tensor-fusion-hypervisor-sa
  terminationGracePeriodSeconds: 5
  tolerations:
  - effect: NoSchedule
    operator: Exists
  volumes:
  - configMap:
      name: tensor-fusion-sys-public-gpu-info
    name: gpu-info
  - hostPath:
      path: /run/tensor-fusion
      type: DirectoryOrCreate
    name: tf-data
  - hostPath:
      path: /var/log/pods
      type: DirectoryOrCreate
    name: kubernetes-logs
  - hostPath:
      path: /var/lib/kubelet/device-plugins
      type: DirectoryOrCreate
    name: device-plugin
  - hostPath:
      path: /var/lib/kubelet/pod-resources
      type: DirectoryOrCreate
    name: pod-resources
  - emptyDir: {}
    name: logs
  - configMap:
      name: tensor-fusion-sys-vector-config
    name: vector-config
status:
  conditions:
  - status: "True"
    type: Ready
  phase: Running
