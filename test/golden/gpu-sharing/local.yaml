apiVersion: v1
kind: Pod
metadata:
  name: app
  labels: {tensor-fusion.ai/enabled: "true"}
  annotations:
    tensor-fusion.ai/is-local-gpu: "true"
    tensor-fusion.ai/tflops-request: "10"
    tensor-fusion.ai/tflops-limit: "20"
    tensor-fusion.ai/vram-request: 6Gi
    tensor-fusion.ai/vram-limit: 6Gi
spec:
  containers:
    - {name: main, image: app}
