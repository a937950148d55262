apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamographdeploymentscalingadapters.nvidia.com
  annotations:
    # Until operon converts between the versions, only the stored one is served.
    operon.dev/when-converted: '{"v1alpha1": {"deprecated": true}, "v1beta1": {"served": true}}'
spec:
  group: nvidia.com
  names:
    kind: DynamoGraphDeploymentScalingAdapter
    plural: dynamographdeploymentscalingadapters
    singular: dynamographdeploymentscalingadapter
    shortNames: [dgdsa]
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
      additionalPrinterColumns:
        - {name: DGD, type: string, jsonPath: .spec.dgdRef.name}
        - {name: Service, type: string, jsonPath: .spec.dgdRef.serviceName}
        - {name: Replicas, type: integer, jsonPath: .status.replicas}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Lets an autoscaler scale one service of a graph.
          properties:
            spec:
              type: object
              required: [replicas, dgdRef]
              properties:
                replicas: {type: integer, format: int32, minimum: 0}
                dgdRef:
                  type: object
                  required: [name, serviceName]
                  properties:
                    name: {type: string, minLength: 1}
                    serviceName: {type: string, minLength: 1}
            status: &status
              type: object
              properties:
                replicas: {type: integer, format: int32}
                selector: {type: string}
                lastScaleTime: {type: string, format: date-time}
    - name: v1beta1
      served: false
      storage: false
      subresources: *subresources
      additionalPrinterColumns:
        - {name: DGD, type: string, jsonPath: .spec.dgdRef.name}
        - {name: Component, type: string, jsonPath: .spec.dgdRef.componentName}
        - {name: Replicas, type: integer, jsonPath: .status.replicas}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Lets an autoscaler scale one component of a graph.
          properties:
            spec:
              type: object
              required: [replicas, dgdRef]
              properties:
                replicas: {type: integer, format: int32, minimum: 0}
                dgdRef:
                  type: object
                  required: [name, componentName]
                  properties:
                    name: {type: string, minLength: 1}
                    componentName: {type: string, minLength: 1}
            status: *status
