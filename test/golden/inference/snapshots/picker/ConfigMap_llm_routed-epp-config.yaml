apiVersion: v1
data:
  epp-config-dynamo.yaml: |
    apiVersion: inference.networking.x-k8s.io/v1alpha1
    kind: EndpointPickerConfig
    plugins:
    - type: queue-scorer
    schedulingProfiles:
    - name: default
      plugins:
      - pluginRef: queue-scorer
kind: ConfigMap
metadata:
  labels:
    nvidia.com/dynamo-component: Picker
    nvidia.com/dynamo-component-type: epp
    nvidia.com/dynamo-graph-deployment-name: routed
  name: routed-epp-config
  namespace: llm
  ownerReferences:
  - apiVersion: nvidia.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DynamoGraphDeployment
    name: routed
