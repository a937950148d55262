rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml, apis/grove.yaml]
params: {mpiSecretNamespace: llm}
x-big: &big ../../../examples/samples/inference/optional-apis/multinode.yaml
x-clique: &clique {apiVersion: grove.io/v1alpha1, kind: PodClique, metadata: {name: big-0-frontend}}
x-group: &group {apiVersion: grove.io/v1alpha1, kind: PodCliqueScalingGroup, metadata: {name: big-0-worker}}

stories:
  - name: a graph's life on Grove
    given: [apis/kai.yaml]
    steps:
      - apply: *big
        outcomes: {DynamoGraphDeployment/big: {queue: waiting}}
      - apply: {apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: dynamo}}
        snapshot: {name: clique-set/, of: [PodCliqueSet, Service]}
        expect:
          DynamoComponentDeployment: null
          DynamoGraphDeployment/big: {status: {state: pending, services: null}}
      - name: the status leaves out a service whose clique is missing
        apply: {<<: *group, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
        expect:
          DynamoGraphDeployment/big:
            status: {state: pending, services: {$size: 1, Worker: {componentKind: PodCliqueScalingGroup, availableReplicas: 1}}}
      - apply: {<<: *clique, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1}}
        expect: {DynamoGraphDeployment/big: {status: {state: pending}}}
      - name: a change of updatedReplicas alone is seen
        patch: {PodClique/big-0-frontend: {status: {updatedReplicas: 1}}}
        expect: {DynamoGraphDeployment/big: {status: {state: successful}}}
      - restart: true
        writes: 0
      - patch: {DynamoGraphDeployment/big: {spec: {services: {Frontend: {replicas: 3}, Worker: {replicas: 2}}}}}
        writes: {$has: [{subresource: scale, name: big-0-frontend}, {subresource: scale, name: big-0-worker}]}
        expect:
          PodClique/big-0-frontend: {metadata: {ownerReferences: null}, spec: {replicas: 3}}
          PodCliqueScalingGroup/big-0-worker: {spec: {replicas: 2}}
          DynamoGraphDeployment/big: {status: {state: pending}}
      - delete: DynamoGraphDeployment/big
        expect: {PodCliqueSet: null, Service: null}

  - name: a restart waits for the PodCliqueSet to be observed
    given:
      - {<<: *clique, spec: {replicas: 0}, status: {observedGeneration: 1}}
      - {<<: *group, spec: {replicas: 0}, status: {observedGeneration: 1}}
    steps:
      - apply: {$file: *big, spec: {services: {Frontend: {replicas: 0}, Worker: {replicas: 0}}}}
      - patch: {DynamoGraphDeployment/big: {spec: {restart: {id: r1}}}}
        expect:
          DynamoGraphDeployment/big: {status: {restart: {inProgress: [Frontend]}}}
          PodCliqueSet/big:
            spec: {template: {cliques: [&stamped {annotations: {nvidia.com/restartAt: r1}}, {$not: *stamped}, {$not: *stamped}]}}
      - patch: {PodCliqueSet/big: {status: {observedGeneration: 2}}}
        expect:
          DynamoGraphDeployment/big: {status: {restart: {inProgress: [Worker]}}}
          PodCliqueSet/big: {spec: {template: {cliques: {$each: *stamped}}}}
      - patch: {PodCliqueSet/big: {status: {observedGeneration: 3}}}
        expect: {DynamoGraphDeployment/big: {status: {restart: {phase: Completed}}}}

  - name: topology constraints go to Grove, and its verdict comes back
    given:
      - {apiVersion: grove.io/v1alpha1, kind: ClusterTopology, metadata: {name: fabric}, spec: {levels: [{domain: zone}, {domain: rack}]}}
    steps:
      - apply:
          $file: *big
          spec:
            topologyConstraint: {topologyProfile: fabric, packDomain: zone}
            services: {Worker: {topologyConstraint: &rack {packDomain: rack}}, Frontend: {topologyConstraint: *rack}}
        expect:
          PodCliqueSet/big:
            spec:
              template:
                topologyConstraint: {packDomain: zone}
                cliques: [{topologyConstraint: *rack}, {topologyConstraint: null}, {topologyConstraint: null}]
                podCliqueScalingGroups: [{topologyConstraint: *rack}]
          DynamoGraphDeployment/big: {status: {conditions: {$has: {status: Unknown, reason: TopologyConditionPending}}}}
      - patch:
          PodCliqueSet/big:
            status: {conditions: [{type: TopologyLevelsUnavailable, status: "True", reason: ClusterTopologyNotFound, message: gone}]}
        expect: {DynamoGraphDeployment/big: {status: {conditions: {$has: {status: "False", reason: TopologyDefinitionNotFound, message: gone}}}}}
      - patch: {PodCliqueSet/big: {status: {conditions: [{type: TopologyLevelsUnavailable, status: "True"}]}}}
        expect: {DynamoGraphDeployment/big: {status: {conditions: {$has: {status: "False", reason: TopologyLevelsUnavailable}}}}}
      - patch: {PodCliqueSet/big: {status: {conditions: [{type: TopologyLevelsUnavailable, status: "False"}]}}}
        expect: {DynamoGraphDeployment/big: {status: {conditions: {$has: {status: "True", reason: AllTopologyLevelsAvailable}}}}}

  - name: a TensorRT-LLM leader starts after its followers, on the scheduler that it names
    given: [apis/kai.yaml, {apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: research}}]
    steps:
      - apply:
          $file: *big
          metadata: {annotations: {nvidia.com/kai-scheduler-queue: " research "}}
          spec: {services: {Worker: {extraPodSpec: {schedulerName: mine, mainContainer: {command: [python3, -m, dynamo.trtllm]}}}}}
        expect:
          PodCliqueSet/big:
            spec:
              template:
                cliqueStartupType: CliqueStartupTypeExplicit
                cliques:
                  - {labels: {kai.scheduler/queue: research}}
                  - labels: {kai.scheduler/queue: null}
                    spec: {startsAfter: [worker-wkr], podSpec: {schedulerName: mine, volumes: {$has: {name: mpi-run-ssh-secret}}}}
                  - spec:
                      podSpec:
                        containers: [{livenessProbe: null, readinessProbe: {httpGet: null, tcpSocket: {port: 2222}}}]

  - name: the graph itself makes the routes, model Services and claim templates
    given: [apis/istio.yaml, {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}]
    params: {virtualServiceGateway: mesh/public, ingressClassName: nginx}
    steps:
      - apply:
          $file: ../../../examples/samples/inference/20-disaggregated.yaml
          spec: {services: {Frontend: {ingress: null}, Decode: {gpuMemoryService: {enabled: true}}}}
        expect:
          Ingress/search-frontend: &owned {metadata: {ownerReferences: [{kind: DynamoGraphDeployment}]}}
          VirtualService/search-frontend: *owned
          Service/dynamo-model-*: {<<: *owned, $count: 1}
          ResourceClaimTemplate/search-decode-gpu: *owned

  - name: a graph moves between components and Grove
    steps:
      - apply: {$file: ../../../examples/samples/inference/10-chat.yaml, metadata: {annotations: {nvidia.com/enable-grove: "FALSE"}}}
        expect: {PodCliqueSet: null, Deployment: {$count: 2}}
      - patch: {DynamoGraphDeployment/chat: {metadata: {annotations: {nvidia.com/enable-grove: null}}}}
      - advance: 1m
        expect:
          PodCliqueSet/chat: {}
          Deployment: null
          Service: {$count: 2, metadata: {ownerReferences: [{kind: DynamoGraphDeployment}]}}
      - reload: {params: {grove: disabled}}
      - advance: 1m
        expect:
          PodCliqueSet: null
          Service: {$count: 2, metadata: {ownerReferences: [{kind: DynamoComponentDeployment}]}}
