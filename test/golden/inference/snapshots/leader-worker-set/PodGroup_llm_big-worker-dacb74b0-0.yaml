apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  labels:
    instance-id: "0"
  name: big-worker-dacb74b0-0
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoComponentDeployment
    name: big-worker-dacb74b0
spec:
  minMember: 2
