apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayservices.ray.io
spec:
  group: ray.io
  names: {kind: RayService, listKind: RayServiceList, plural: rayservices, singular: rayservice, categories: [all]}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Service status, type: string, jsonPath: .status.serviceStatus}
        - {name: Endpoints, type: integer, jsonPath: .status.numServeEndpoints}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Ray Serve applications, and the clusters that run them.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [rayClusterConfig]
              properties:
                rayClusterConfig:
                  type: object
                  required: [headGroupSpec]
                  properties:
                    rayVersion: {type: string, description: The version in the image. It chooses the probes and admits newer features.}
                    suspend: {type: boolean}
                    managedBy:
                      description: Another value than ray.io/kuberay-operator leaves the object to that controller.
                      type: string
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: managedBy cannot change}
                        - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                          message: managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                    headServiceAnnotations: &strings {type: object, additionalProperties: {type: string}}
                    headGroupSpec:
                      type: object
                      required: [template]
                      properties:
                        template: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                        rayStartParams: *strings
                        resources: *strings
                        labels: *strings
                        serviceType: {type: string}
                        headService: *open
                        enableIngress: {type: boolean}
                        ingressOptions:
                          type: object
                          properties:
                            host: {type: string}
                            path: {type: string}
                            pathType: {type: string, enum: [Exact, Prefix, ImplementationSpecific]}
                            tls: &list {type: array, items: *open}
                    workerGroupSpecs:
                      type: array
                      items:
                        type: object
                        required: [groupName, template]
                        properties:
                          groupName: {type: string}
                          template: *open
                          rayStartParams: *strings
                          resources: *strings
                          labels: *strings
                          replicas: {type: integer, format: int32, default: 0}
                          minReplicas: {type: integer, format: int32, default: 0}
                          maxReplicas: {type: integer, format: int32, default: 2147483647}
                          numOfHosts: {type: integer, format: int32, default: 1, description: The Pods in one replica.}
                          priority: {type: integer, format: int32, default: 0}
                          idleTimeoutSeconds: {type: integer, format: int32}
                          suspend: {type: boolean}
                          scaleStrategy:
                            type: object
                            properties:
                              workersToDelete: &words {type: array, items: {type: string}}
                    upgradeStrategy:
                      type: object
                      properties:
                        type: {type: string, enum: [Recreate, None]}
                    enableInTreeAutoscaling: {type: boolean}
                    autoscalerOptions:
                      type: object
                      properties:
                        version: {type: string, enum: [v1, v2]}
                        upscalingMode: {type: string, enum: [Default, Aggressive, Conservative]}
                        idleTimeoutSeconds: {type: integer, format: int32}
                        image: {type: string}
                        imagePullPolicy: {type: string}
                        command: *words
                        args: *words
                        resources: *open
                        securityContext: *open
                        env: *list
                        envFrom: *list
                        volumeMounts: *list
                    authOptions:
                      type: object
                      properties:
                        mode: {type: string, enum: [disabled, token]}
                        secretName: {type: string, description: A Secret with the key auth_token. Without it one is made.}
                        enableK8sTokenAuth: {type: boolean}
                    gcsFaultToleranceOptions:
                      type: object
                      properties:
                        redisAddress: {type: string}
                        redisUsername: &credential {type: object, properties: {value: {type: string}, valueFrom: *open}}
                        redisPassword: *credential
                        externalStorageNamespace: {type: string}
                        backend: {type: string, enum: [redis, rocksdb]}
                        storage: &unsupported {type: object, x-kubernetes-preserve-unknown-fields: true, description: Not supported.}
                    networkPolicy: *unsupported
                    tlsOptions: *unsupported
                    historyServerOptions: *unsupported
                managedBy:
                  description: Another value than ray.io/kuberay-operator leaves the object to that controller.
                  type: string
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: managedBy cannot change}
                    - rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                      message: managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                serveConfigV2: {type: string, description: "Ray Serve's config, as YAML."}
                serveService: *open
                excludeHeadPodFromServeSvc: {type: boolean}
                suspend: {type: boolean}
                rayClusterDeletionDelaySeconds: {type: integer, format: int32, minimum: 0}
                upgradeStrategy:
                  type: object
                  properties:
                    type: {type: string, description: NewCluster or None.}
                    clusterUpgradeOptions: *unsupported
                serviceUnhealthySecondThreshold: &unused {type: integer, format: int32, description: Has no effect.}
                deploymentUnhealthySecondThreshold: *unused
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                serviceStatus: {type: string}
                numServeEndpoints: {type: integer, format: int32}
                lastUpdateTime: &time {type: string, format: date-time}
                activeServiceStatus: &cluster
                  type: object
                  properties:
                    rayClusterName: {type: string}
                    rayClusterStatus: *open
                    applicationStatuses: {type: object, additionalProperties: *open}
                pendingServiceStatus: *cluster
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: *time
                      observedGeneration: {type: integer, format: int64}
