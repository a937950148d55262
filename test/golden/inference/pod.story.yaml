rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
x-component: &component {apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, metadata: {name: c}}
x-pull: &pull {apiVersion: v1, kind: Secret, type: kubernetes.io/dockerconfigjson}
x-deviceClass: &deviceClass {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}

stories:
  - name: every setting of a service reaches its pod
    params: {natsAddress: "nats://nats:4222", etcdAddress: "etcd:2379"}
    steps:
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoGraphDeployment
          metadata: {name: g, annotations: {nvidia.com/dynamo-kube-discovery-mode: container}}
          spec:
            backendFramework: vllm
            envs: [{name: FROM, value: graph}, {name: LEVEL, value: graph}]
            services:
              W:
                componentType: decode
                subComponentType: long-context
                annotations: {nvidia.com/deployment-rolling-update-max-surge: "2"}
                envs: [{name: LEVEL, value: service}, {name: POD_UID, value: fixed}]
                envFromSecret: token
                readinessProbe: {tcpSocket: {port: 1}}
                resources:
                  requests: {cpu: "0.5", gpu: "1", gpuType: example.com/gpu, custom: {example.com/nic: "1"}}
                  limits: {memory: 2048Mi}
                  claims: [{name: fabric}]
                volumeMounts:
                  - {name: cache, mountPoint: /cache, useAsCompilationCache: true}
                  - {name: cache, useAsCompilationCache: true}
                sharedMemory: {size: 1Gi}
                extraPodMetadata: {labels: {pod: only}, annotations: {pod: too}}
                frontendSidecar: {image: front, envs: [{name: LEVEL, value: sidecar}], envFromSecret: front}
                extraPodSpec:
                  nodeSelector: {accelerated: ""}
                  securityContext: {runAsUser: 1}
                  containers: [{name: logs, image: logs}]
                  volumes: [{name: shared-memory, emptyDir: {}}, {name: own, emptyDir: {}}]
                  mainContainer:
                    name: ""
                    image: vllm
                    command: []
                    env: [{name: FROM, value: container}, {name: NATS_SERVER, value: mine}]
                    envFrom: [{configMapRef: {name: settings}}]
                    livenessProbe: {failureThreshold: 9, periodSeconds: 0}
                    startupProbe: {exec: {command: ["true"]}}
                    resources: {limits: {memory: 1Gi, cpu: 2}}
                    volumeMounts: [{name: own, mountPath: /dev/shm}, {name: own, mountPath: /own}]
        snapshot: {name: every-setting/, of: [Deployment]}

  - name: a component without a graph runs as the default account
    steps:
      - apply: ../../../examples/samples/inference/30-component.yaml
        expect:
          Deployment/gateway: {spec: {template: {spec: {serviceAccountName: default}}}}
          Service/gateway: {spec: {selector: {nvidia.com/dynamo-component: gateway, nvidia.com/dynamo-namespace: dynamo}}}

  - name: shared memory can be disabled, and defaulting adds nothing but replicas
    steps:
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoGraphDeployment
          metadata: {name: g}
          spec:
            services:
              A: {sharedMemory: {disabled: true}, annotations: {nvidia.com/deployment-strategy: Recreate}}
        expect:
          DynamoGraphDeployment/g: {spec: {services: {A: {$size: 3, replicas: 1, sharedMemory: {$exactly: {disabled: true}}}}}}
          Deployment/g-a:
            spec:
              strategy: {$exactly: {type: Recreate}}
              template: {spec: {volumes: null, containers: [{volumeMounts: null, ports: null, livenessProbe: null}]}}

  - name: pull secrets are found by registry as they come, and a malformed one is passed over
    steps:
      - apply:
          <<: *component
          spec:
            dynamoNamespace: d
            frontendSidecar: {image: "b.example.com:5000/front"}
            extraPodSpec: {imagePullSecrets: [{name: z-mine}], mainContainer: {image: a.example.com/main}}
      - apply:
          # {"auths":{"b.example.com:5000":{}}}
          - {<<: *pull, metadata: {name: a-sidecar}, data: {.dockerconfigjson: eyJhdXRocyI6eyJiLmV4YW1wbGUuY29tOjUwMDAiOnt9fX0=}}
          # {"auths":{"https://a.example.com/v2/":{}}}
          - {<<: *pull, metadata: {name: m-main}, data: {.dockerconfigjson: &main eyJhdXRocyI6eyJodHRwczovL2EuZXhhbXBsZS5jb20vdjIvIjp7fX19}}
          - {<<: *pull, metadata: {name: z-mine}, data: {.dockerconfigjson: *main}}
          - {<<: *pull, metadata: {name: elsewhere, namespace: other}, data: {.dockerconfigjson: *main}}
          # {"auths":{"b.example.com":{}}}
          - {<<: *pull, metadata: {name: other-port}, data: {.dockerconfigjson: eyJhdXRocyI6eyJiLmV4YW1wbGUuY29tIjp7fX19}}
          # {"auths":7}, then [], then a byte that is not UTF-8
          - {<<: *pull, metadata: {name: no-map}, data: {.dockerconfigjson: eyJhdXRocyI6N30=}}
          - {<<: *pull, metadata: {name: no-object}, data: {.dockerconfigjson: W10=}}
          - {<<: *pull, metadata: {name: no-text}, data: {.dockerconfigjson: /w==}}
        expect:
          Deployment/c: {spec: {template: {spec: {imagePullSecrets: [{name: z-mine}, {name: m-main}, {name: a-sidecar}]}}}}
      - patch: {DynamoComponentDeployment/c: {spec: {annotations: {nvidia.com/disable-image-pull-secret-discovery: "true"}}}}
        expect: {Deployment/c: {spec: {template: {spec: {imagePullSecrets: [{name: z-mine}]}}}}}

  - name: the GPU memory service waits for its DeviceClass, and claims for main and not for the first container
    steps:
      - apply:
          <<: *component
          spec:
            componentType: worker
            dynamoNamespace: d
            gpuMemoryService: {enabled: true}
            resources: {limits: {gpu: "2"}}
            extraPodSpec:
              containers: [{name: logs, image: logs}]
              initContainers: [{name: fetch, image: fetch}]
              mainContainer: {image: vllm}
        expect:
          DynamoComponentDeployment/c:
            status:
              service: null
              conditions:
                $has:
                  - {type: Available, status: "False", reason: Reconciling, message: {$contains: DeviceClass gpu.nvidia.com}}
                  - {type: DynamoComponentReady, status: Unknown, reason: Reconciling}
      - apply: *deviceClass
        expect:
          ResourceClaimTemplate/c-gpu: {spec: {spec: {devices: {requests: [{exactly: {count: 2}}]}}}}
          Deployment/c:
            spec:
              template:
                spec:
                  containers: [{name: logs, resources: null}, {name: main, resources: {$exactly: {claims: [{name: intrapod-shared-gpu}]}}}]
                  initContainers: [{name: fetch}, {name: gms-server, image: vllm, restartPolicy: Always}]
                  resourceClaims: [{name: intrapod-shared-gpu, resourceClaimTemplateName: c-gpu}]
                  tolerations: [{key: nvidia.com/gpu}]
      - reload: {params: {dra: disabled}}
        expect:
          Deployment/c: {}
          DynamoComponentDeployment/c:
            status:
              service: {componentName: c}
              conditions: {$has: [{type: Available, reason: Reconciling}, {type: DynamoComponentReady, reason: ComponentNotReady}]}

  - name: two generations of a worker share one claim template, which follows the newer
    given: [*deviceClass]
    steps:
      - apply:
          $file: ../../../examples/samples/inference/10-chat.yaml
          spec: {services: {Worker: {gpuMemoryService: {enabled: true}}}}
      - advance: 1m
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {resources: {limits: {gpu: "4"}}}}}}}
        expect:
          Deployment/chat-worker-*: {$count: 2}
          ResourceClaimTemplate/chat-worker-gpu: &four {spec: {spec: {devices: {requests: [{exactly: {count: 4}}]}}}}
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {replicas: 0}}}}}
        expect:
          Deployment/chat-worker-*: {$count: 1}
          ResourceClaimTemplate/chat-worker-gpu: *four

  - name: a spec that makes no pod says why
    steps:
      - apply: {<<: *component, spec: {componentType: worker, resources: {limits: {memory: lots}}}}
        outcomes: {DynamoComponentDeployment/c: {deployment: {state: failed, message: {$contains: 'memory is "lots"'}}}}
      - apply: {<<: *component, spec: {resources: null, volumeMounts: [{name: cache, useAsCompilationCache: true}]}}
        outcomes: {DynamoComponentDeployment/c: {deployment: {message: {$contains: cache needs a mountPoint}}}}
      - apply:
          <<: *component
          spec:
            volumeMounts: null
            extraPodSpec: {mainContainer: {args: [python3 -m dynamo.vllm; python3 -m dynamo.sglang]}}
        outcomes: {DynamoComponentDeployment/c: {deployment: {message: {$contains: runs sglang and vllm}}}}
      - apply: {<<: *component, spec: {extraPodSpec: null}}
        outcomes: {DynamoComponentDeployment/c: {deployment: done, dynamoNamespace: waiting}}
      - apply:
          <<: *component
          metadata: {name: d}
          spec: {componentType: worker, backendFramework: trtllm, extraPodSpec: {mainContainer: {args: [python3 -m dynamo.vllm]}}}
        outcomes: {DynamoComponentDeployment/d: {deployment: {message: {$contains: "runs vllm, but backendFramework is trtllm"}}}}

  - name: a variable comes after those that it refers to, and the others keep their order
    steps:
      - apply:
          <<: *component
          spec:
            dynamoNamespace: d
            envs:
              - {name: Z_ROOT, value: /models}
              - {name: M_HUB, value: $(Z_ROOT)/hub}
              - {name: A_CACHE, value: $(M_HUB)/$(POD_NAME)}
              - {name: B_TEXT, value: $$(Z_ROOT) $(B_TEXT) $(UNKNOWN)}
              - {name: ZZ_AFTER, value: $(Z_ROOT)}
              - {name: Z_SECOND, value: $(POD_NAME)}
              - {name: DYN_CIRCLE_1, value: $(DYN_CIRCLE_2)}
              - {name: DYN_CIRCLE_2, value: $(DYN_CIRCLE_1)}
        assert: >-
          object('Deployment/c').spec.template.spec.containers[0].env.map(v, v.name).filter(name, !name.startsWith('DYN'))
            == ['B_TEXT', 'CONTAINER_NAME', 'POD_NAME', 'POD_NAMESPACE', 'POD_UID', 'Z_ROOT', 'M_HUB', 'A_CACHE', 'ZZ_AFTER', 'Z_SECOND']

  - name: DYN_DEPLOYMENT_CONFIG sets resources, missing replicas and the frontend's port
    given:
      - apiVersion: nvidia.com/v1alpha1
        kind: DynamoGraphDeployment
        metadata: {name: g}
        spec:
          envs:
            - name: DYN_DEPLOYMENT_CONFIG
              value: '{"W": {"ServiceArgs": {"workers": 3, "resources": {"cpu": "2", "gpu": "1"}}}, "FrontEnd": {}}'
          services:
            Door: {componentType: frontend}
            W: {componentType: worker, resources: {limits: {cpu: "8", memory: 1Gi}}}
    steps:
      - expect:
          DynamoComponentDeployment/g-door: {spec: {envs: [{value: {$regex: '^\{"FrontEnd":\{"port":8000\},"W":'}}]}}
          DynamoComponentDeployment/g-w-*:
            spec: {replicas: 3, resources: {requests: {cpu: "2", gpu: "1"}, limits: {cpu: "2", gpu: "1", memory: 1Gi}}}
      - patch: {DynamoGraphDeployment/g: {spec: {envs: [{name: DYN_DEPLOYMENT_CONFIG, value: "[]"}]}}}
        expect: {DynamoGraphDeployment/g: {status: {state: failed, conditions: {$has: {message: {$contains: no JSON object}}}}}}
      - name: on Grove it has no effect
        apply: apis/grove.yaml
        expect: {PodCliqueSet/g: {}}

  - name: the GPUs of DYN_DEPLOYMENT_CONFIG have the service's type, in the request as in the limit
    steps:
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoGraphDeployment
          metadata: {name: g}
          spec:
            envs: [{name: DYN_DEPLOYMENT_CONFIG, value: '{"W": {"ServiceArgs": {"resources": {"gpu": "2"}}}}'}]
            services: {W: {resources: {limits: {gpu: "1", gpuType: example.com/gpu}}}}
        expect:
          Deployment/g-w:
            spec: {template: {spec: {containers: [{resources: {$exactly: {requests: &two {example.com/gpu: "2"}, limits: *two}}}]}}}

  - name: a variable whose value is null has none
    steps:
      - apply:
          <<: *component
          spec:
            dynamoNamespace: d
            extraPodSpec: {mainContainer: {env: [&node {name: NODE, value: null, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}}
        expect: {Deployment/c: {spec: {template: {spec: {containers: [{env: {$has: *node}}]}}}}}
