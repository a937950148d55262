apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dynamocomponentdeployments.nvidia.com
  annotations:
    # Until operon converts between the versions, only the stored one is served.
    operon.dev/when-converted: '{"v1alpha1": {"deprecated": true}, "v1beta1": {"served": true}}'
spec:
  group: nvidia.com
  names:
    kind: DynamoComponentDeployment
    plural: dynamocomponentdeployments
    singular: dynamocomponentdeployment
    shortNames: [dcd]
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: &subresources
        status: {}
      additionalPrinterColumns: &columns
        - {name: Available, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status'}
        - {name: Backend, type: string, jsonPath: .spec.backendFramework}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: One service of a serving graph.
          properties:
            spec:
              type: object
              properties:
                backendFramework: {type: string, enum: [vllm, sglang, trtllm]}
                componentType: {type: string, description: "frontend, planner, epp, worker, prefill or decode. Any other type gets no defaults."}
                subComponentType: {type: string, description: Becomes a pod label.}
                replicas: {type: integer, format: int32, minimum: 0}
                serviceName: {type: string, description: Set by the graph.}
                dynamoNamespace: {type: string, description: Set by the graph.}
                globalDynamoNamespace: {type: boolean, description: "Run in the Dynamo namespace dynamo, not in the graph's own."}
                labels: &strings {type: object, additionalProperties: {type: string}}
                annotations: *strings
                extraPodMetadata:
                  type: object
                  properties: {labels: *strings, annotations: *strings}
                extraPodSpec:
                  type: object
                  description: Any field of a PodSpec, and mainContainer, a Container that is laid over the default one.
                  x-kubernetes-preserve-unknown-fields: true
                envs: &envs
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      value: {type: string}
                      valueFrom: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                envFromSecret: {type: string}
                livenessProbe: *open
                readinessProbe: *open
                resources:
                  type: object
                  properties:
                    requests: &amounts
                      type: object
                      properties:
                        cpu: {type: string}
                        memory: {type: string}
                        gpu: {type: string}
                        gpuType: {type: string, description: The resource name of gpu; nvidia.com/gpu by default.}
                        custom: *strings
                    limits: *amounts
                    claims:
                      type: array
                      items:
                        type: object
                        required: [name]
                        properties: {name: {type: string}, request: {type: string}}
                volumeMounts:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, description: A PersistentVolumeClaim.}
                      mountPoint: {type: string}
                      useAsCompilationCache: {type: boolean, default: false}
                sharedMemory:
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.size) || !has(self.disabled) || !self.disabled || string(self.size) == '0'"
                      message: give either size or disabled
                  properties:
                    disabled: {type: boolean}
                    size: &quantity
                      x-kubernetes-int-or-string: true
                      pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                ingress:
                  type: object
                  properties:
                    enabled: {type: boolean}
                    host: {type: string}
                    hostPrefix: {type: string}
                    hostSuffix: {type: string}
                    ingressControllerClassName: {type: string}
                    tls: {type: object, properties: {secretName: {type: string}}}
                    useVirtualService: {type: boolean}
                    virtualServiceGateway: {type: string}
                    labels: *strings
                    annotations: *strings
                multinode: &multinode
                  type: object
                  required: [nodeCount]
                  properties:
                    nodeCount: {type: integer, format: int32, minimum: 2, default: 2}
                scalingAdapter:
                  type: object
                  properties:
                    enabled: {type: boolean, default: false}
                modelRef: &modelRef
                  type: object
                  required: [name]
                  properties: {name: {type: string}, revision: {type: string}}
                frontendSidecar:
                  type: object
                  required: [image]
                  properties:
                    image: {type: string}
                    args: &names {type: array, items: {type: string}}
                    envs: *envs
                    envFromSecret: {type: string}
                eppConfig: &eppConfig
                  type: object
                  properties:
                    config: *open
                    configMapRef:
                      type: object
                      required: [key]
                      properties: {name: {type: string, default: ""}, key: {type: string}, optional: {type: boolean}}
                gpuMemoryService:
                  type: object
                  required: [enabled]
                  properties:
                    enabled: {type: boolean}
                    mode: {type: string, enum: [intraPod, interPod], default: intraPod}
                    deviceClassName: {type: string, default: gpu.nvidia.com}
                topologyConstraint: &constraint
                  type: object
                  required: [packDomain]
                  properties:
                    packDomain: &domain {type: string, pattern: "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"}
                autoscaling: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Ignored; use scalingAdapter.}
                checkpoint: &checkpoint
                  type: object
                  description: Not supported. A service that enables it is refused.
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {enabled: {type: boolean}}
                failover:
                  type: object
                  description: Spare vLLM engines, which share the weights that gpuMemoryService holds.
                  properties:
                    enabled: {type: boolean}
                    mode: {type: string, enum: [intraPod, interPod], default: intraPod}
                    numShadows: &shadows {type: integer, format: int32, minimum: 1, default: 1}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                podSelector: {type: object, additionalProperties: {type: string}}
                conditions: &conditions
                  type: array
                  items: *open
                service:
                  type: object
                  required: [componentKind, componentName, replicas, updatedReplicas]
                  properties:
                    componentKind: &kinds {type: string, enum: [Deployment, LeaderWorkerSet, PodClique, PodCliqueScalingGroup]}
                    componentName: {type: string}
                    componentNames: *names
                    replicas: &count {type: integer, format: int32, minimum: 0}
                    updatedReplicas: *count
                    readyReplicas: *count
                    availableReplicas: *count
    - name: v1beta1
      served: false
      storage: false
      subresources: *subresources
      additionalPrinterColumns: *columns
      schema:
        openAPIV3Schema:
          type: object
          description: One service of a serving graph. Its name defaults to the object's.
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: "!has(self.eppConfig) || (has(self.type) && self.type == 'epp')"
                  message: eppConfig is only for the type epp
              properties:
                backendFramework: {type: string, enum: [vllm, sglang, trtllm]}
                name: {type: string, minLength: 1, maxLength: 63, pattern: "^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?$"}
                type: {type: string, enum: [frontend, worker, prefill, decode, planner, epp]}
                replicas: {type: integer, format: int32, minimum: 0}
                globalDynamoNamespace: {type: boolean, description: "Run in the Dynamo namespace dynamo, not in the graph's own."}
                podTemplate:
                  type: object
                  description: The container named main is laid over the defaults of the type.
                  properties:
                    metadata:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties: {labels: *strings, annotations: *strings}
                    spec:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        containers:
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required: [name]
                            properties:
                              name: {type: string}
                              env:
                                <<: *envs
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [name]
                              volumeMounts:
                                type: array
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [mountPath]
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  required: [name, mountPath]
                                  properties: {name: {type: string}, mountPath: {type: string}}
                frontendSidecar: {type: string, description: The container of the template that gets the frontend's defaults.}
                sharedMemorySize: *quantity
                compilationCache:
                  type: object
                  required: [pvcName]
                  properties: {pvcName: {type: string, minLength: 1}, mountPath: {type: string}}
                multinode: *multinode
                scalingAdapter: {type: object, description: Its presence gives the component an adapter.}
                modelRef: *modelRef
                eppConfig: *eppConfig
                topologyConstraint: *constraint
                experimental:
                  type: object
                  properties:
                    gpuMemoryService:
                      type: object
                      properties:
                        mode: &mode {type: string, enum: [IntraPod, InterPod], default: IntraPod}
                        deviceClassName: {type: string, default: gpu.nvidia.com}
                    failover:
                      type: object
                      properties: {mode: *mode, numShadows: *shadows}
                    checkpoint: *checkpoint
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                conditions: *conditions
                component:
                  type: object
                  required: [componentKind, replicas, updatedReplicas]
                  properties:
                    componentKind: *kinds
                    componentNames: *names
                    replicas: *count
                    updatedReplicas: *count
                    readyReplicas: *count
                    availableReplicas: *count
