# Two nodes of the pool general, each with two GPUs of 100 TFLOPS and 16Gi. They lack the label that would give them a GPUNode.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {disk: ssd}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "10"}}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {disk: hdd}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "10"}}
---
apiVersion: tensor-fusion.ai/v1
kind: GPU
metadata:
  name: a-0
  labels: {tensor-fusion.ai/managed-by: a, tensor-fusion.ai/gpupool: general}
status: {phase: Running, gpuModel: Tesla T4, capacity: {tflops: "100", vram: 16Gi}}
---
apiVersion: tensor-fusion.ai/v1
kind: GPU
metadata:
  name: a-1
  labels: {tensor-fusion.ai/managed-by: a, tensor-fusion.ai/gpupool: general}
status: {phase: Running, gpuModel: Tesla T4, capacity: {tflops: "100", vram: 16Gi}}
---
apiVersion: tensor-fusion.ai/v1
kind: GPU
metadata:
  name: b-0
  labels: {tensor-fusion.ai/managed-by: b, tensor-fusion.ai/gpupool: general}
status: {phase: Running, gpuModel: Tesla T4, capacity: {tflops: "100", vram: 16Gi}}
---
apiVersion: tensor-fusion.ai/v1
kind: GPU
metadata:
  name: b-1
  labels: {tensor-fusion.ai/managed-by: b, tensor-fusion.ai/gpupool: general}
status: {phase: Running, gpuModel: L4, capacity: {tflops: "100", vram: 16Gi}}
