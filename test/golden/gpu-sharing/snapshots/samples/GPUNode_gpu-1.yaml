apiVersion: tensor-fusion.ai/v1
kind: GPUNode
metadata:
  finalizers:
  - tensor-fusion.ai/finalizer
  labels:
    tensor-fusion.ai/managed-by: general
    tensor-fusion.ai/pool-general: "true"
  name: gpu-1
  ownerReferences:
  - apiVersion: tensor-fusion.ai/v1
    blockOwnerDeletion: true
    controller: true
    kind: GPUPool
    name: general
spec:
  manageMode: AutoSelect
