rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
params: {mpiSecretNamespace: keys}
x-big: &big ../../../examples/samples/inference/optional-apis/multinode.yaml
x-lws: &lws [apis/lws.yaml, apis/volcano.yaml, &keys {apiVersion: v1, kind: Namespace, metadata: {name: keys}}]
x-ready: &ready {status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, conditions: [{type: Available, status: "True"}]}}
x-component: &component {apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, metadata: {name: c}}
x-spec: &spec {componentType: worker, dynamoNamespace: d, multinode: {nodeCount: 2}, resources: {limits: {gpu: "4"}}}

stories:
  - name: a multinode graph runs once LeaderWorkerSet and Volcano are both installed
    given: [*keys]
    steps:
      - apply: *big
        expect: {DynamoGraphDeployment/big: {status: {state: failed}}}
      - apply: apis/lws.yaml
        expect: {DynamoComponentDeployment: null}
      - apply: apis/volcano.yaml
        snapshot: {name: leader-worker-set/, of: [LeaderWorkerSet, PodGroup]}
        expect: {Service/big-worker-*: {spec: {selector: {role: leader}}}}
      - patch: {DynamoGraphDeployment/big: {spec: {services: {Worker: {replicas: 3}, Frontend: {replicas: 0}}}}}
      - patch: {LeaderWorkerSet/big-*: *ready}
        expect:
          DynamoGraphDeployment/big:
            status:
              state: successful
              services: {Worker: {componentKind: LeaderWorkerSet, componentNames: {$size: 3}, readyReplicas: 3, availableReplicas: null}}
      - patch: {DynamoGraphDeployment/big: {spec: {services: {Worker: {replicas: 0}}}}}
        expect:
          LeaderWorkerSet: null
          PodGroup: null
          DynamoGraphDeployment/big: {status: {state: successful, services: {Worker: null}}}

  - name: a new multinode generation gets its full replicas, and the old one goes when it is available
    given: *lws
    steps:
      - apply: {$file: *big, spec: {services: {Worker: {replicas: 4}}}}
      - patch: {LeaderWorkerSet/big-*: *ready}
      - patch: {DynamoGraphDeployment/big: {spec: {services: {Worker: {multinode: {nodeCount: 3}}}}}}
        expect:
          DynamoComponentDeployment/big-worker-*: {$count: 2, spec: {replicas: 4}}
          DynamoGraphDeployment/big:
            metadata: {annotations: {nvidia.com/current-worker-hash: null}}
            status: {rollingUpdate: null}
      - patch: {LeaderWorkerSet/big-*: *ready}
        expect: {PodGroup: {$count: 4, spec: {minMember: 3}}}

  - name: the SSH key is made once, copied, and outlives the graph
    given: *lws
    steps:
      - apply: *big
        expect:
          Secret/keys/mpi-run-ssh-secret:
            data:
              private.key: {$base64: {$contains: BEGIN RSA PRIVATE KEY}}
              private.key.pub: {$base64: {$regex: "^ssh-rsa "}}
        assert: &copied object('Secret/llm/mpi-run-ssh-secret').data == object('Secret/keys/mpi-run-ssh-secret').data
      - restart: true
        writes: 0
      - delete: Secret/llm/mpi-run-ssh-secret
        assert: *copied
      - delete: DynamoGraphDeployment/big
        expect: {Secret: {$count: 2, metadata: {ownerReferences: null}}}

  - name: a key that is there already is copied as it is
    given:
      - apis/lws.yaml
      - apis/volcano.yaml
      - {apiVersion: v1, kind: Secret, metadata: {name: mpi-run-ssh-secret, namespace: keys}, type: example.com/key, data: {k: dg==}}
    steps:
      - apply: *big
        expect: {Secret: {$count: 2, type: example.com/key, data: {$exactly: {k: dg==}}}}
        writes: {$lacks: {namespace: keys}}

  - name: a multinode component needs GPUs and args, and without LeaderWorkerSet is a Deployment
    given: *lws
    steps:
      - apply: {<<: *component, spec: {<<: *spec, resources: {}}}
        outcomes: {DynamoComponentDeployment/c: {leaderWorkerSets: {message: {$contains: resources.limits.gpu}}}}
      - apply: {<<: *component, spec: *spec}
        outcomes: {DynamoComponentDeployment/c: {leaderWorkerSets: {message: {$contains: a command and args}}}}
      - reload: {params: {lws: disabled}}
        expect: {Deployment/c: {}, PodGroup: null}

  - name: SGLang's flags go into the Python invocation of a shell line
    given: *lws
    steps:
      - apply:
          <<: *component
          spec: {<<: *spec, extraPodSpec: {mainContainer: {args: ["echo sglang; python3 -m dynamo.sglang --tp 8 | tee sglang.log"]}}}
        expect:
          LeaderWorkerSet/c-0:
            spec:
              leaderWorkerTemplate:
                leaderTemplate: {spec: {containers: [{args: [{$contains: --node-rank 0 --tp}], startupProbe: {}}]}}
                workerTemplate:
                  spec:
                    containers:
                      - args:
                          - >-
                            echo sglang; python3 -m dynamo.sglang --dist-init-addr $(LWS_LEADER_ADDRESS):29500 --nnodes 2
                            --node-rank $(LWS_WORKER_INDEX) --tp 8 | tee sglang.log
                        livenessProbe: null
                        readinessProbe: null
                        startupProbe: null

  - name: vLLM from before 1.0 spans nodes with Ray
    given: *lws
    steps:
      - apply:
          $file: *big
          metadata: {annotations: {nvidia.com/dynamo-operator-origin-version: 0.9.1}}
          spec: {services: {Worker: {extraPodSpec: {mainContainer: {args: [--pipeline-parallel-size, "9", '{"a": "$b"}']}}}}}
        expect:
          LeaderWorkerSet:
            spec:
              leaderWorkerTemplate:
                leaderTemplate:
                  spec:
                    containers:
                      - command: [/bin/sh, -c]
                        args:
                          - >-
                            ray start --head --port=6379 && python3 -m dynamo.vllm --pipeline-parallel-size 9 "{\"a\": \"\$b\"}"
                            --distributed-executor-backend ray
                        env: {$lacks: {name: VLLM_NIXL_SIDE_CHANNEL_HOST}}
                workerTemplate:
                  spec:
                    initContainers: null
                    containers: [{args: ["ray start --address=$(LWS_LEADER_ADDRESS):6379 --block"]}]

  - name: data-parallel vLLM followers do not wait for a port that the leader never opens
    given: *lws
    steps:
      - apply:
          $file: *big
          spec:
            services:
              Worker:
                envs: [{name: VLLM_NIXL_SIDE_CHANNEL_HOST, value: stale}]
                extraPodSpec: {mainContainer: {args: [--tensor-parallel-size, "4", --data-parallel-size, "4"]}}
        expect:
          LeaderWorkerSet:
            spec:
              leaderWorkerTemplate:
                leaderTemplate:
                  spec: {containers: [{args: {$assert: "self.join(' ').contains('-size-local 2 --data-parallel-start-rank 0 ')"}}]}
                workerTemplate:
                  spec:
                    initContainers: null
                    containers:
                      - command: [sh, -c]
                        args: [{$contains: [exec python3 -m dynamo.vllm, "--data-parallel-start-rank $(( 2 * LWS_WORKER_INDEX )) "]}]
                        env: {$has: {$exactly: {name: VLLM_NIXL_SIDE_CHANNEL_HOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}}}}

  - name: a graph whose name has a dot gets names that lead somewhere
    given: [apis/lws.yaml, apis/volcano.yaml, apis/istio.yaml, apis/pool.yaml, *keys]
    params: {virtualServiceGateway: mesh/public}
    steps:
      - apply: {$file: *big, metadata: {name: llama-3.1}, spec: {services: {Picker: {componentType: epp, eppConfig: {config: {}}}}}}
        expect:
          Service/llama-3-1-frontend: {}
          Service/llama-3-1-picker: {}
          LeaderWorkerSet/llama-3-1-worker-*: {}
          VirtualService: {spec: {http: [{route: [{destination: {host: llama-3-1-frontend}}]}]}}
          InferencePool: {spec: {endpointPickerRef: {name: llama-3-1-picker}}}
      - apply: apis/grove.yaml
        expect: {PodCliqueSet/llama-3-1: {metadata: {labels: {nvidia.com/dynamo-graph-deployment-name: llama-3.1}}}}
