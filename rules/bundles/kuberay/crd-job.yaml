apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayjobs.ray.io
spec:
  group: ray.io
  names: {kind: RayJob, listKind: RayJobList, plural: rayjobs, singular: rayjob, categories: [all]}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Job status, type: string, jsonPath: .status.jobStatus}
        - {name: Deployment status, type: string, jsonPath: .status.jobDeploymentStatus}
        - {name: Cluster, type: string, jsonPath: .status.rayClusterName}
        - {name: Start time, type: string, jsonPath: .status.startTime}
        - {name: End time, type: string, jsonPath: .status.endTime}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One Ray job, on a cluster that it makes or borrows.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                rayClusterSpec:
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
                clusterSelector: *strings
                entrypoint: {type: string}
                entrypointNumCpus: {type: number}
                entrypointNumGpus: {type: number}
                entrypointResources: {type: string, description: A JSON map of Ray resources.}
                runtimeEnvYAML: {type: string}
                metadata: *strings
                jobId: {type: string}
                submissionMode: {type: string, default: K8sJobMode, enum: [K8sJobMode, HTTPMode, SidecarMode, InteractiveMode]}
                submitterPodTemplate: *open
                submitterConfig: {type: object, properties: {backoffLimit: {type: integer, format: int32}}}
                suspend: {type: boolean}
                backoffLimit: {type: integer, format: int32, default: 0, description: "How often a failed job is run again, each time on a new cluster."}
                activeDeadlineSeconds: {type: integer, format: int32}
                preRunningDeadlineSeconds: {type: integer, format: int32, minimum: 1}
                shutdownAfterJobFinishes: {type: boolean}
                ttlSecondsAfterFinished: {type: integer, format: int32, default: 0}
                deletionStrategy:
                  type: object
                  x-kubernetes-validations:
                    - rule: "has(self.deletionRules) ? !has(self.onSuccess) && !has(self.onFailure) : has(self.onSuccess) && has(self.onFailure)"
                      message: give either deletionRules, or both onSuccess and onFailure
                  properties:
                    onSuccess: &outcome
                      type: object
                      properties:
                        policy: &policy {type: string, enum: [DeleteCluster, DeleteWorkers, DeleteSelf, DeleteNone]}
                    onFailure: *outcome
                    deletionRules:
                      type: array
                      minItems: 1
                      items:
                        type: object
                        required: [policy, condition]
                        properties:
                          policy: *policy
                          condition:
                            type: object
                            x-kubernetes-validations:
                              - {rule: has(self.jobStatus) != has(self.jobDeploymentStatus), message: give one of jobStatus and jobDeploymentStatus}
                            properties:
                              jobStatus: {type: string, enum: [SUCCEEDED, FAILED]}
                              jobDeploymentStatus: {type: string, enum: [Failed]}
                              ttlSeconds: {type: integer, format: int32, default: 0, minimum: 0}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                jobDeploymentStatus: {type: string}
                jobStatus: {type: string}
                reason: {type: string}
                message: {type: string}
                jobId: {type: string}
                rayClusterName: {type: string}
                rayClusterStatus: *open
                dashboardURL: {type: string}
                startTime: &time {type: string, format: date-time}
                endTime: *time
                jobStatusCheckFailureStartTime: *time
                rayJobInfo: {type: object, properties: {startTime: *time, endTime: *time}}
                succeeded: {type: integer, format: int32, default: 0}
                failed: {type: integer, format: int32, default: 0}
