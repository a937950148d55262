apiVersion: v1
kind: Pod
metadata:
  annotations:
    tensor-fusion.ai/gpu-count: "1"
    tensor-fusion.ai/gpupool: general
    tensor-fusion.ai/inject-container: tensorfusion-worker
    tensor-fusion.ai/qos: medium
    tensor-fusion.ai/tflops-limit: "40"
    tensor-fusion.ai/tflops-request: "20"
    tensor-fusion.ai/vram-limit: 8Gi
    tensor-fusion.ai/vram-request: 8Gi
  finalizers:
  - tensor-fusion.ai/finalizer
  labels:
    tensor-fusion.ai/component: worker
    tensor-fusion.ai/pod-template-hash: 374a96501375132e
    tensor-fusion.ai/workload: classroom
  name: classroom-tf-worker-0
  namespace: research
  ownerReferences:
  - apiVersion: tensor-fusion.ai/v1
    blockOwnerDeletion: true
    controller: true
    kind: TensorFusionWorkload
    name: classroom
spec:
  containers:
  - command:
    - ./tensor-fusion-worker
    - -p
    - "8000"
    env:
    - name: NVIDIA_VISIBLE_DEVICES
      value: all
    - name: HYPERVISOR_IP
      valueFrom:
        fieldRef:
          fieldPath: status.hostIP
    - name: HYPERVISOR_PORT
      value: "8000"
    - name: POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: POD_NAMESPACE
      valueFrom:
        fieldRef:
          fieldPath: metadata.namespace
    - name: CONTAINER_NAME
      value: tensorfusion-worker
    - name: LD_PRELOAD
      value: /home/app/libcuda_limiter.so
    image: example.com/gpu/worker:1
    name: tensorfusion-worker
    ports:
    - containerPort: 8000
      name: remote-vgpu
      protocol: TCP
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
    volumeMounts:
    - mountPath: /tensor-fusion
      mountPropagation: HostToContainer
      name: tf-data
      subPathExpr: shm/$(POD_NAMESPACE)/$(POD_NAME)
  enableServiceLinks: false
  schedulerName: tensor-fusion-scheduler
  terminationGracePeriodSeconds: 5
  volumes:
  - hostPath:
      path: /run/tensor-fusion
      type: DirectoryOrCreate
    name: tf-data
