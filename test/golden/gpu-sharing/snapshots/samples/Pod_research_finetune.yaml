apiVersion: v1
kind: Pod
metadata:
  annotations:
    tensor-fusion.ai/embedded-worker: "true"
    tensor-fusion.ai/gpu-count: "1"
    tensor-fusion.ai/gpupool: general
    tensor-fusion.ai/inject-container: train
    tensor-fusion.ai/is-local-gpu: "true"
    tensor-fusion.ai/qos: high
    tensor-fusion.ai/tflops-limit: "60"
    tensor-fusion.ai/tflops-request: "40"
    tensor-fusion.ai/vram-limit: 12Gi
    tensor-fusion.ai/vram-request: 12Gi
    tensor-fusion.ai/workload-profile: training
  finalizers:
  - tensor-fusion.ai/finalizer
  labels:
    tensor-fusion.ai/component: worker
    tensor-fusion.ai/enabled: "true"
    tensor-fusion.ai/gpupool: general
    tensor-fusion.ai/pod-template-hash: 8699b8c4367420ff
    tensor-fusion.ai/workload: finetune
  name: finetune
  namespace: research
spec:
  containers:
  - env:
    - name: TF_PREPEND_PATH
      value: /tensor-fusion
    - name: TF_PREPEND_LD_LIBRARY_PATH
      value: /tensor-fusion
    - name: POD_NAMESPACE
      valueFrom:
        fieldRef:
          fieldPath: metadata.namespace
    - name: POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: CONTAINER_NAME
      value: train
    - name: NVIDIA_VISIBLE_DEVICES
      value: all
    - name: TF_NVML_LIB_PATH
      value: /lib/x86_64-linux-gnu/libnvidia-ml.so.1
    - name: TF_CUDA_LIB_PATH
      value: /lib/x86_64-linux-gnu/libcuda.so
    - name: TENSOR_FUSION_NGPU_PATH
      value: /tensor-fusion/libcuda.so
    - name: HYPERVISOR_IP
      valueFrom:
        fieldRef:
          fieldPath: status.hostIP
    - name: HYPERVISOR_PORT
      value: "8000"
    image: example.com/research/finetune:1
    name: train
    volumeMounts:
    - mountPath: /tensor-fusion
      name: tf-libs
    - mountPath: /etc/ld.so.preload
      name: tf-libs
      readOnly: true
      subPath: ld.so.preload
    - mountPath: /run/tensor-fusion/shm
      mountPropagation: HostToContainer
      name: tf-data
      subPathExpr: shm/$(POD_NAMESPACE)/$(POD_NAME)
  initContainers:
  - image: example.com/gpu/embedded:1
    name: inject-lib
    resources:
      limits:
        cpu: 20m
        memory: 64Mi
      requests:
        cpu: 20m
        memory: 64Mi
    volumeMounts:
    - mountPath: /tensor-fusion
      name: tf-libs
  schedulerName: tensor-fusion-scheduler
  volumes:
  - emptyDir: {}
    name: tf-libs
  - hostPath:
      path: /run/tensor-fusion
      type: DirectoryOrCreate
    name: tf-data
