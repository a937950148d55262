# Stand-ins without a schema, for the kinds of the Dynamo operator that the bundle does not serve.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamographdeploymentrequests.nvidia.com
spec:
  group: nvidia.com
  scope: Namespaced
  names: {kind: DynamoGraphDeploymentRequest, plural: dynamographdeploymentrequests}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamocheckpoints.nvidia.com
spec:
  group: nvidia.com
  scope: Namespaced
  names: {kind: DynamoCheckpoint, plural: dynamocheckpoints}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
