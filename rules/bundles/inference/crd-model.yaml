apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamomodels.nvidia.com
spec:
  group: nvidia.com
  names: {kind: DynamoModel, plural: dynamomodels, singular: dynamomodel, shortNames: [dm]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Base, type: string, jsonPath: .spec.baseModelName}
        - {name: Type, type: string, jsonPath: .spec.modelType}
        - {name: Ready, type: integer, jsonPath: .status.readyEndpoints}
        - {name: Total, type: integer, jsonPath: .status.totalEndpoints}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: A model on the workers that serve its base model.
          properties:
            spec:
              type: object
              required: [modelName, baseModelName]
              properties:
                modelName: {type: string, description: The name under which clients ask for it.}
                baseModelName: {type: string, description: The modelRef.name of the workers.}
                modelType: {type: string, enum: [base, lora, adapter], default: base, description: Only a lora is loaded.}
                source:
                  type: object
                  required: [uri]
                  properties:
                    uri: {type: string, description: "For a lora, it starts with s3:// or hf://."}
            status:
              type: object
              properties:
                totalEndpoints: {type: integer}
                readyEndpoints: {type: integer}
                endpoints:
                  type: array
                  items:
                    type: object
                    properties: {address: {type: string}, podName: {type: string}, ready: {type: boolean}}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
