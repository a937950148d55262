# Fields that only other parts of TensorFusion read are kept, but not described.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpupools.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: GPUPool, plural: gpupools, singular: gpupool}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Default QoS, type: string, jsonPath: .spec.qosConfig.defaultQoS}
        - {name: Oversell, type: integer, jsonPath: .spec.capacityConfig.oversubscription.tflopsOversellRatio}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                schedulingConfigTemplate: {type: string}
                defaultUsingLocalGPU: {type: boolean, description: The mode of pods that choose none.}
                nodeManagerConfig:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    nodeSelector: &freeForm {type: object, x-kubernetes-preserve-unknown-fields: true}
                    nodePoolRollingUpdatePolicy:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        autoUpdate: {type: boolean, default: true, description: Replaces running hypervisors that are out of date.}
                capacityConfig:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    oversubscription:
                      type: object
                      description: Percentages.
                      properties:
                        tflopsOversellRatio: {type: integer, minimum: 100, maximum: 100000, default: 500}
                        vramExpandToHostMem: {type: integer, minimum: 0, maximum: 100, default: 50}
                        vramExpandToHostDisk: {type: integer, minimum: 0, maximum: 100, default: 70}
                qosConfig:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    defaultQoS: {type: string, enum: [low, medium, high, critical]}
                componentConfig:
                  type: object
                  properties:
                    client:
                      type: object
                      properties:
                        image: {type: string, description: TensorFusion 2.x's shim. It is not used.}
                        remoteModeImage: {type: string}
                        embeddedModeImage: {type: string}
                        operatorEndpoint: {type: string}
                        patchToContainer: *freeForm
                        patchToPod: *freeForm
                        patchToEmbeddedWorkerContainer: *freeForm
                        patchEmbeddedWorkerToPod: *freeForm
                    worker: &component
                      type: object
                      properties:
                        image: {type: string}
                        podTemplate: *freeForm
                    nodeDiscovery: *component
                    hypervisor:
                      type: object
                      properties:
                        image: {type: string}
                        vectorImage: {type: string}
                        enableVector: {type: boolean}
                        portNumber: {type: integer, minimum: 0, maximum: 65535, default: 8000}
                        podTemplate: *freeForm
            status: *freeForm
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulingconfigtemplates.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: SchedulingConfigTemplate, plural: schedulingconfigtemplates, singular: schedulingconfigtemplate}
  scope: Cluster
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
                hypervisor: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tensorfusionclusters.tensor-fusion.ai
spec:
  group: tensor-fusion.ai
  names: {kind: TensorFusionCluster, plural: tensorfusionclusters, singular: tensorfusioncluster}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Pools, type: integer, jsonPath: .status.totalPools}
        - {name: GPUs, type: integer, jsonPath: .status.totalGPUs}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                gpuPools:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, specTemplate]
                    properties:
                      name: {type: string}
                      isDefault: {type: boolean}
                      specTemplate: {type: object, x-kubernetes-preserve-unknown-fields: true, description: The spec of the GPUPool.}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
