# Fields that only other parts of TensorFusion read are kept, but not described.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tensorfusionworkloads.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: TensorFusionWorkload, plural: tensorfusionworkloads, singular: tensorfusionworkload}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Pool, type: string, jsonPath: .spec.poolName}
        - {name: Replicas, type: integer, jsonPath: .spec.replicas}
        - {name: Workers, type: integer, jsonPath: .status.workerCount}
        - {name: Ready, type: integer, jsonPath: .status.readyWorkers}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                replicas: {type: integer, minimum: 0, description: "The number of shared workers. Without it, each client gets its own."}
                poolName: {type: string}
                qos: {type: string, enum: [low, medium, high, critical]}
                isLocalGPU: {type: boolean}
                gpuModel: {type: string}
                gpuCount: {type: integer, minimum: 0}
                resources:
                  type: object
                  required: [requests, limits]
                  properties:
                    requests: &resource
                      type: object
                      required: [vram]
                      anyOf: [{required: [tflops]}, {required: [compute]}]
                      properties:
                        tflops: &quantity
                          x-kubernetes-int-or-string: true
                          pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                        vram: *quantity
                        compute: *quantity
                    limits: *resource
            status:
              type: object
              required: [workerCount]
              properties:
                phase: {type: string, enum: [Pending, Running, Failed, Unknown], default: Pending}
                workerCount: {type: integer}
                readyWorkers: {type: integer}
                podTemplateHash: {type: string}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tensorfusionconnections.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: TensorFusionConnection, plural: tensorfusionconnections, singular: tensorfusionconnection}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Client, type: string, jsonPath: .spec.clientPod}
        - {name: Worker, type: string, jsonPath: .status.workerName}
        - {name: URL, type: string, jsonPath: .status.connectionURL}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [workloadName, clientPod]
              properties:
                workloadName: {type: string}
                clientPod: {type: string}
            status:
              type: object
              required: [phase, connectionURL, workerName]
              properties:
                phase: {type: string}
                connectionURL: {type: string}
                workerName: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadprofiles.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: WorkloadProfile, plural: workloadprofiles, singular: workloadprofile}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Pool, type: string, jsonPath: .spec.poolName}
        - {name: QoS, type: string, jsonPath: .spec.qos}
        - {name: Local, type: boolean, jsonPath: .spec.isLocalGPU}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                replicas: {type: integer, minimum: 0, description: "The number of shared workers. Without it, each client gets its own."}
                poolName: {type: string}
                qos: {type: string, enum: [low, medium, high, critical]}
                isLocalGPU: {type: boolean}
                gpuModel: {type: string}
                gpuCount: {type: integer, minimum: 0}
                resources:
                  type: object
                  required: [requests, limits]
                  properties:
                    requests: &resource
                      type: object
                      properties:
                        tflops: &quantity
                          x-kubernetes-int-or-string: true
                          pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                        vram: *quantity
                        compute: *quantity
                    limits: *resource
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpuresourcequotas.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: GPUResourceQuota, plural: gpuresourcequotas, singular: gpuresourcequota}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                single:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    defaultRequests: &resource
                      type: object
                      required: [vram]
                      anyOf: [{required: [tflops]}, {required: [compute]}]
                      properties:
                        tflops: &quantity
                          x-kubernetes-int-or-string: true
                          pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                        vram: *quantity
                        compute: *quantity
                    defaultLimits: *resource
                    maxRequests: &bound
                      type: object
                      properties: {tflops: *quantity, vram: *quantity, compute: *quantity}
                    maxLimits: *bound
                    maxGPUCount: {type: integer}
                total:
                  type: object
                  properties:
                    requests: *bound
                    limits: *bound
                    maxWorkers: {type: integer, default: 32768}
                    alertThresholdPercent: {type: integer, minimum: 0, maximum: 100, default: 95}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
