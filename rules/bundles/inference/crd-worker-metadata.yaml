apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamoworkermetadatas.nvidia.com
spec:
  group: nvidia.com
  names: {kind: DynamoWorkerMetadata, plural: dynamoworkermetadatas, singular: dynamoworkermetadata, shortNames: [dwm]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: With native discovery, each worker registers by writing one. No rule reads it.
          properties:
            spec:
              type: object
              required: [data]
              properties:
                data: {type: object, x-kubernetes-preserve-unknown-fields: true}
