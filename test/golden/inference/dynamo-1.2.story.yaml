rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
params: {operatorVersion: 1.2.0, mpiSecretNamespace: llm}
x-graph: &graph {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, metadata: {name: g}}
x-big: &big ../../../examples/samples/inference/optional-apis/multinode.yaml
x-pull: &pull {apiVersion: v1, kind: Secret, type: kubernetes.io/dockerconfigjson}

stories:
  - name: mainContainer wins over the flat fields, and the pod keeps the mounts and secrets of both
    given:
      # {"auths":{"b.example.com":{}}}
      - {<<: *pull, metadata: {name: for-logs}, data: {.dockerconfigjson: eyJhdXRocyI6eyJiLmV4YW1wbGUuY29tIjp7fX19}}
    steps:
      - apply:
          <<: *graph
          spec:
            experimental: {kvTransferPolicy: {labelKey: zone, domain: zone, enforcement: preferred, preferredWeight: 0.75}}
            annotations: {team: search}
            services:
              W:
                componentType: worker
                subComponentType: decode
                envs: [{name: LEVEL, value: flat}]
                envFromSecret: token
                resources: {limits: {memory: 1Gi, gpu: "1"}}
                volumeMounts: [{name: kernels, useAsCompilationCache: true}, {name: weights, mountPoint: /weights}]
                frontendSidecar: {image: front}
                extraPodMetadata: {labels: {pod: too}}
                extraPodSpec:
                  containers: [{name: logs, image: b.example.com/logs}]
                  volumes: [{name: spare, emptyDir: {}}, {name: own, emptyDir: {}}]
                  mainContainer:
                    image: vllm
                    command: [python3, -m, dynamo.vllm]
                    env: [{name: LEVEL, value: main}, {name: DYN_KV_TRANSFER_DOMAIN, value: mine}]
                    envFrom: [{configMapRef: {name: settings}}]
                    resources: {limits: {memory: 2Gi}}
                    livenessProbe: {tcpSocket: {port: 1}}
                    volumeMounts: [{name: own, mountPath: /own}]
        snapshot: {name: dynamo-1.2/, of: [Deployment, Service]}
        expect: {DynamoComponentDeployment: {spec: {backendFramework: vllm}}}

  - name: the worker hash covers the graph's variables, but not replicas or restarts
    steps:
      - apply: ../../../examples/samples/inference/10-chat.yaml
      - patch: {DynamoGraphDeployment/chat: {spec: {restart: {id: r, strategy: {type: Parallel}}, services: {Worker: {replicas: 5}}}}}
        expect: {Deployment/chat-worker-*: {$count: 1, spec: {template: {metadata: {annotations: {nvidia.com/restartAt: r}}}}}}
      - patch: {DynamoGraphDeployment/chat: {spec: {envs: [{name: NEW, value: x}]}}}
        expect: {Deployment/chat-worker-*: {$count: 2}}

  - name: a graph that makes no pods says why
    steps:
      - apply:
          <<: *graph
          spec:
            services:
              A: {componentType: worker, resources: {limits: {cpu: many}}, extraPodSpec: {mainContainer: {args: [python3 -m dynamo.vllm]}}}
              B: {componentType: worker, extraPodSpec: {mainContainer: {args: [python3 -m dynamo.sglang]}}}
        outcomes: {DynamoGraphDeployment/g: {supported: {message: {$contains: 'cpu is "many"'}}}}
      - patch: {DynamoGraphDeployment/g: {spec: {services: {A: {resources: null}}}}}
        outcomes: {DynamoGraphDeployment/g: {oneBackend: {message: {$contains: sglang and vllm}}}}
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoComponentDeployment
          metadata: {name: c, annotations: {nvidia.com/dcd-spec: '{"version": 1, "spec": {"frontendSidecar": "router"}}'}}
          spec: {}
        outcomes: {DynamoComponentDeployment/c: {deployment: {message: {$contains: frontendSidecar names router}}}}

  - name: one LeaderWorkerSet has all the replicas, and those of 1.1 go with their PodGroups
    given: [apis/lws.yaml, apis/volcano.yaml]
    params: {operatorVersion: 1.1.0}
    steps:
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoComponentDeployment
          metadata: {name: c}
          spec:
            componentType: worker
            dynamoNamespace: d
            replicas: 2
            multinode: {nodeCount: 2}
            resources: {limits: {gpu: "1"}}
            extraPodSpec: {mainContainer: {command: [python3, -m, dynamo.vllm], args: [-tp, "4"]}}
        expect: {PodGroup: {$count: 2}}
      - reload: {params: {operatorVersion: 1.2.0}}
        expect:
          PodGroup: null
          LeaderWorkerSet:
            $count: 1
            metadata: {name: c-0, labels: {instance-id: null}}
            spec: {replicas: 2, leaderWorkerTemplate: {workerTemplate: {spec: {schedulerName: null}}}}
      - patch: {LeaderWorkerSet/c-0: {status: {readyReplicas: 1, conditions: [{type: Available, status: "True"}]}}}
        expect: {DynamoComponentDeployment/c: {status: {conditions: {$has: {reason: LeaderWorkerSetNotReady}}}}}
      - patch: {LeaderWorkerSet/c-0: {status: {readyReplicas: 2}}}
        expect: {DynamoComponentDeployment/c: {status: {conditions: {$has: {reason: LeaderWorkerSetReady}}}}}
      - name: GPUs of another vendor count too
        patch:
          DynamoComponentDeployment/c:
            spec: {resources: null, extraPodSpec: {mainContainer: {resources: {requests: {example.com/gpu: 4}}}}}
        expect: {LeaderWorkerSet/c-0: {spec: {leaderWorkerTemplate: {leaderTemplate: {spec: {containers: [{args: [-tp, "4"]}]}}}}}}

  - name: the pool selects workers by class, once none from 1.1 is left
    given: [apis/pool.yaml]
    params: {operatorVersion: 1.1.0}
    steps:
      - apply:
          <<: *graph
          spec: {services: {P: {componentType: epp, eppConfig: {config: {}}}, W: {componentType: worker, subComponentType: decode}}}
      - reload: {params: {operatorVersion: 1.2.0}}
        expect: {InferencePool/g-pool: {spec: {selector: {matchLabels: {nvidia.com/dynamo-component-type: worker}}}}}
      - patch: {DynamoGraphDeployment/g: {spec: {services: {W: {replicas: 0}}}}}
        expect:
          InferencePool/g-pool: {spec: {selector: {matchLabels: {$size: 2, nvidia.com/dynamo-component-class: worker}}}}
          Deployment/g-w-*:
            spec: {template: {metadata: {labels: {nvidia.com/dynamo-component-class: worker, nvidia.com/dynamo-component-type: decode}}}}

  - name: a long name is shortened for Grove, and an update leaves alone what Grove fixes
    given: [apis/grove.yaml]
    steps:
      - apply:
          <<: *graph
          metadata: {name: dsv4-pro-agg}
          spec:
            services:
              Frontend: {componentType: frontend, replicas: 0}
              VllmDecodeWorker: {componentType: worker, replicas: 2, multinode: {nodeCount: 2}}
        expect:
          Service/dsv4-pro-agg-frontend: {}
          PodCliqueSet/dsv4-5698:
            metadata: {labels: {nvidia.com/dynamo-graph-deployment-name: dsv4-pro-agg}}
            spec: {template: {cliques: [{spec: {replicas: 1}}, {}, {}], podCliqueScalingGroups: [{replicas: 2}]}}
      - apply: {apiVersion: grove.io/v1alpha1, kind: PodClique, metadata: {name: dsv4-5698-0-frontend}, spec: {replicas: 1}}
        expect: {PodClique/dsv4-5698-0-frontend: {spec: {replicas: 0}}}
      - patch:
          DynamoGraphDeployment/dsv4-pro-agg:
            spec: {services: {Frontend: {replicas: 3}, VllmDecodeWorker: {replicas: 5, multinode: {nodeCount: 4}}}}
        expect:
          PodClique/dsv4-5698-0-frontend: {spec: {replicas: 3}}
          PodCliqueSet/dsv4-5698:
            spec:
              template:
                cliques: [{spec: {replicas: 1}}, {}, {spec: {replicas: 3, minAvailable: 1}}]
                podCliqueScalingGroups: [{replicas: 2}]

  - name: a new set has the order of the components, and a live one keeps its own
    given: [apis/grove.yaml]
    params: {conversion: true}
    steps:
      - apply: {<<: *graph, apiVersion: nvidia.com/v1beta1, spec: {components: [{name: B}, {name: A}]}}
        expect: &order {PodCliqueSet/g: {spec: {template: {cliques: [{name: b}, {name: a}]}}}}
      - apply: {<<: *graph, apiVersion: nvidia.com/v1beta1, spec: {components: [{name: A}, {name: B}]}}
        expect: *order

  - name: a constraint takes the form of the cluster's Grove, and a live set keeps its own
    given:
      - apis/grove.yaml
      - apis/grove-binding.yaml
      - {apiVersion: grove.io/v1alpha1, kind: ClusterTopologyBinding, metadata: {name: hall}, spec: {levels: [{domain: rack}]}}
    x-packed: &packed {topologyConstraint: {topologyProfile: hall, packDomain: rack}, services: {A: {}}}
    steps:
      - apply: {<<: *graph, spec: {<<: *packed, topologyConstraint: {topologyProfile: none, packDomain: rack}}}
        refused: no ClusterTopologyBinding none
      - apply: {<<: *graph, spec: *packed}
        expect: &newest
          PodCliqueSet/g: {spec: {template: {topologyConstraint: {$exactly: {topologyName: hall, pack: {required: rack}}}}}}
      - patch:
          CustomResourceDefinition/podcliquesets.grove.io:
            spec:
              versions:
                - name: v1alpha1
                  served: true
                  storage: true
                  schema:
                    openAPIV3Schema:
                      <<: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                      properties:
                        spec:
                          <<: *open
                          properties:
                            template:
                              <<: *open
                              properties:
                                topologyConstraint: {<<: *open, properties: {topologyName: {type: string}, packDomain: {type: string}}}
      - apply: {<<: *graph, metadata: {name: h}, spec: *packed}
        expect:
          <<: *newest
          PodCliqueSet/h: {spec: {template: {topologyConstraint: {$exactly: {topologyName: hall, packDomain: rack}}}}}
