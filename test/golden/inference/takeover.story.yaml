rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
x-before: &before
  as: manager
  apply:
    - $file: ../../../examples/samples/inference/10-chat.yaml
      metadata:
        finalizers: [nvidia.com/finalizer]
        annotations: {nvidia.com/current-worker-hash: 0123abcd}
      spec: {services: {Frontend: {scalingAdapter: {enabled: true}}}}
    - former-operator.yaml
x-running: &running
  $file: ../../../examples/samples/inference/10-chat.yaml
  metadata:
    annotations: &hashes {nvidia.com/current-worker-hash: 1111aaaa, nvidia.com/current-worker-hash-v2: 2222bbbb}
  spec: {services: {Worker: {subComponentType: decode}}}
  status: {state: successful, observedGeneration: 1}
x-kept: &kept {spec: {template: {spec: {containers: [{$exactly: {name: main, image: as-it-was}}]}}}}

stories:
  - name: a graph at rest keeps its workers and its pods, until each has a reason to change
    params: {conversion: true}
    given: [{as: manager, apply: [*running, running-graph.yaml]}]
    steps:
      - events: {$lacks: {reason: RollingUpdateStarted}}
        expect: &untouched
          DynamoGraphDeployment/chat: {metadata: {annotations: *hashes}, status: {rollingUpdate: null}}
          Deployment: {<<: *kept, $count: 2}
          Service/chat-worker-2222bbbb: {spec: {selector: {nvidia.com/dynamo-component-type: worker}}}
      - restart: true
        writes: 0
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {replicas: 6}}}}}
        expect: {<<: *untouched, Deployment/chat-worker-2222bbbb: {spec: {replicas: 6}}}
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Frontend: {envs: [{name: NEW, value: x}]}}}}}
        expect:
          Deployment/chat-frontend: {$not: *kept}
          Deployment/chat-worker-*: {<<: *kept, $count: 1}
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {envs: [{name: NEW, value: x}]}}}}}
        events: [{reason: RollingUpdateStarted}]
        expect:
          DynamoGraphDeployment/chat:
            metadata: {annotations: {nvidia.com/current-worker-hash-v2: null, inference.operon.dev/worker-hash: null}}
          Deployment/chat-worker-2222bbbb: *kept
          Deployment/chat-worker-*: {$count: 2}

  - name: a component that the operator wrote as v1beta1 is taken over too
    params: {conversion: true}
    given:
      - as: manager
        apply:
          - *running
          - running-graph.yaml
          - apiVersion: nvidia.com/v1beta1
            kind: DynamoComponentDeployment
            metadata: {name: chat-worker-2222bbbb, annotations: {nvidia.com/last-applied-generation: "1"}}
            spec:
              backendFramework: vllm
              podTemplate:
                metadata: {labels: {nvidia.com/dynamo-worker-hash: 2222bbbb}}
                spec:
                  containers:
                    - {name: main, image: engine, env: [{name: LEFT, value: x}], volumeMounts: [{name: a, mountPath: /a, readOnly: true}]}
    steps:
      - expect:
          <<: *untouched
          DynamoComponentDeployment/chat-worker-2222bbbb:
            spec: {backendFramework: vllm, envs: null, volumeMounts: null, extraPodSpec: {mainContainer: {image: "registry.example.com/vllm:1"}}}
      - restart: true
        writes: 0

  - name: an edit that no operator has seen reaches the pods
    given:
      - {as: manager, apply: [*running, running-graph.yaml]}
      - {<<: *running, spec: {services: {Frontend: {envFromSecret: new}}}}
    steps:
      - expect:
          Deployment/chat-frontend: {spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: new}}]}]}}}}
          Deployment/chat-worker-2222bbbb: *kept
          Deployment/chat-worker-*: {$count: 2}

  - name: a graph in the middle of an update rolls once more
    given:
      - as: manager
        apply: [{<<: *running, status: {state: pending, observedGeneration: 1, rollingUpdate: {phase: InProgress}}}, running-graph.yaml]
    steps:
      - expect: {Deployment/chat-frontend: *kept, Deployment/chat-worker-*: {$count: 2}}

  - name: each clique keeps its template until its own service changes
    given:
      - apis/grove.yaml
      - as: manager
        apply:
          - *running
          - apiVersion: grove.io/v1alpha1
            kind: PodCliqueSet
            metadata:
              name: chat
              annotations: {nvidia.com/last-applied-hash: 5d41}
              ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, name: chat, controller: true}]
            spec:
              template:
                cliques:
                  - {name: worker, labels: {old: "yes"}, spec: &clique {podSpec: {containers: [{name: main, image: as-it-was}]}}}
                  - {name: frontend, spec: *clique}
    steps:
      - expect:
          PodCliqueSet/chat: {spec: {template: {cliques: [{labels: {$size: 1}, spec: *clique}, {spec: *clique}]}}}
      - restart: true
        writes: 0
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Frontend: {envFromSecret: new}}}}}
        expect:
          PodCliqueSet/chat: {spec: {template: {cliques: [{spec: *clique}, {spec: {$not: *clique}}]}}}

  - name: a LeaderWorkerSet keeps its templates
    given:
      - apis/lws.yaml
      - apis/volcano.yaml
      - as: manager
        apply:
          - apiVersion: nvidia.com/v1alpha1
            kind: DynamoComponentDeployment
            metadata: {name: c}
            spec: {dynamoNamespace: d, multinode: {nodeCount: 2}, resources: {limits: {gpu: "1"}}, extraPodSpec: {mainContainer: {args: [run]}}}
          - apiVersion: leaderworkerset.x-k8s.io/v1
            kind: LeaderWorkerSet
            metadata:
              name: c-0
              annotations: {nvidia.com/last-applied-hash: 5d41}
              ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: c, controller: true}]
            spec: {leaderWorkerTemplate: &group {size: 2, workerTemplate: {spec: {containers: [{name: main, image: as-it-was}]}}}}
    steps:
      - expect: {LeaderWorkerSet/c-0: {spec: {leaderWorkerTemplate: {$exactly: *group}}}}
      - patch: {DynamoComponentDeployment/c: {spec: {multinode: {nodeCount: 3}}}}
        expect: {LeaderWorkerSet/c-0: {spec: {leaderWorkerTemplate: {size: 3, leaderTemplate: {}}}}}

  - name: the former operator's children are adopted in place, and without a status its workers are rolled
    given: [*before]
    steps:
      - writes: {$lacks: [{verb: delete, name: chat-frontend}, {verb: delete, resource: rolebindings}]}
        events: [{reason: RollingUpdateStarted}]
        expect:
          DynamoComponentDeployment/chat-frontend:
            metadata: {finalizers: [nvidia.com/finalizer]}
            spec: {envFromSecret: null}
          Deployment/chat-frontend:
            metadata: {annotations: {nvidia.com/last-applied-hash: null}}
            spec: {template: {spec: {containers: [{env: [{name: AS_IT_WAS}]}]}}}
          DynamoComponentDeployment/chat-worker-0123abcd: {spec: {replicas: 3}}
          DynamoComponentDeployment/chat-worker-*: {$count: 2}
          Service/dynamo-model-00000000: null
          DynamoGraphDeploymentScalingAdapter/chat-frontend: {spec: {replicas: 6}}
          PersistentVolumeClaim/models: {}
      - restart: true
        writes: 0
      - name: a lost annotation is read from the old workers
        patch: {DynamoGraphDeployment/chat: {metadata: {annotations: {nvidia.com/current-worker-hash: null}}}}
        expect: {DynamoGraphDeployment/chat: {metadata: {annotations: {nvidia.com/current-worker-hash: 0123abcd}}}}

  - name: a component that already uses an unsupported feature is not rebuilt without it
    given:
      - {$file: ../../../examples/samples/inference/30-component.yaml, spec: {checkpoint: {enabled: true}}}
    steps:
      - outcomes: {DynamoComponentDeployment/gateway: {supported: {state: waiting, message: {$contains: checkpoint}}}}
        expect: {Deployment: null}

  - name: a claim template and a model Service of the former operator stay in place
    given:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}
      - as: manager
        apply:
          - $file: ../../../examples/samples/inference/30-component.yaml
            spec: {componentType: worker, modelRef: {name: abc}, gpuMemoryService: {enabled: true}, resources: {limits: {gpu: "1"}}}
          - apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: &left
              name: gateway-gpu
              annotations: {nvidia.com/last-applied-hash: 5d41}
              ownerReferences: [{apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, name: gateway, controller: true}]
            spec:
              spec:
                devices: {requests: [{name: gpus, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}
          - {apiVersion: v1, kind: Service, metadata: {<<: *left, name: dynamo-model-ba7816bf}}
    steps:
      - writes: {$lacks: {verb: delete}}
        expect: {Service/dynamo-model-ba7816bf: {spec: {ports: [{port: 9090}]}}}
