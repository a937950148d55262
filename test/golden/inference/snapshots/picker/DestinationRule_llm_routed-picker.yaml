apiVersion: networking.istio.io/v1beta1
kind: DestinationRule
metadata:
  name: routed-picker
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: routed
spec:
  host: routed-picker.llm.svc.cluster.local
  trafficPolicy:
    tls:
      insecureSkipVerify: true
      mode: SIMPLE
