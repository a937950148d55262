rules: builtin:inference
namespace: llm
given:
  - ../../../examples/samples/inference/00-setup.yaml
  - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}
params: {operatorVersion: 1.2.0, mpiSecretNamespace: llm}
x-steady: &steady ../../../examples/samples/inference/grove/failover.yaml
x-perContainer: &perContainer {annotations: {nvidia.com/dynamo-kube-discovery-mode: container}}
x-inPod: &inPod {gpuMemoryService: {mode: intraPod}, failover: {mode: intraPod}}
x-pod: &pod {apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: engine}]}}
x-member: &member
  nvidia.com/dynamo-failover-engine-group-member: "true"
  grove.io/podcliquescalinggroup: steady-0-worker
  grove.io/podcliquescalinggroup-replica-index: "0"
  grove.io/podclique-pod-index: "0"

stories:
  - name: a spare engine in the pod has ports of its own
    steps:
      - apply: {$file: *steady, metadata: *perContainer, spec: {services: {Worker: *inPod}}}
        snapshot: {name: failover-in-pod/, of: [Deployment]}
      - name: a master port in a script moves too
        apply:
          $file: *steady
          metadata: {<<: *perContainer, name: scripted}
          spec:
            services:
              Worker: {<<: *inPod, extraPodSpec: {mainContainer: {command: [sh, -c], args: [python3 -m dynamo.vllm --master-port 700 --x 700]}}}
        expect:
          Deployment/scripted-*:
            spec: {template: {spec: {containers: [{args: [{$contains: port 700 --x 700}]}, {args: [{$contains: port 800 --x 700}]}]}}}

  - name: a spare engine in the pod needs vLLM, and no LeaderWorkerSet
    given: [apis/lws.yaml, apis/volcano.yaml]
    steps:
      - apply: {$file: *steady, metadata: *perContainer, spec: {services: {Worker: {<<: *inPod, multinode: {nodeCount: 2}}}}}
        outcomes: {DynamoComponentDeployment/steady-*: {leaderWorkerSets: {message: {$contains: needs Grove}}}}
      - apply:
          $file: *steady
          metadata: {<<: *perContainer, name: other}
          spec: {backendFramework: sglang, services: {Worker: {<<: *inPod, extraPodSpec: null}}}
        outcomes: {DynamoComponentDeployment/other-*: {deployment: {message: {$contains: needs the backend vllm}}}}

  - name: across pods, each rank has a server and its engines
    given: [apis/grove.yaml]
    steps:
      - apply: *steady
        snapshot: {name: failover-across-pods/, of: [PodCliqueSet]}
        expect: {ResourceClaimTemplate: null}
      - apply:
          $file: *steady
          metadata: {name: wide}
          spec: {services: {Worker: {failover: null, multinode: {nodeCount: 2}, extraPodSpec: {mainContainer: {args: [-tp, "4"]}}}}}
        expect:
          PodCliqueSet/wide:
            spec:
              template:
                resourceClaimTemplates: [{name: Worker-gpu-rank-0}, {name: Worker-gpu-rank-1}]
                cliques:
                  - name: worker-gms-0
                  - name: worker-ldr
                  - name: worker-gms-1
                  - name: worker-wkr-1
                    labels: {nvidia.com/dynamo-failover-engine-group-member: null}
                    spec:
                      replicas: 1
                      startsAfter: [worker-gms-1]
                      podSpec:
                        restartPolicy: Always
                        initContainers: [{name: wait-for-leader-mp}, {name: fix-gms-perms}]
                        containers:
                          - command: [python3, -m, dynamo.vllm]
                            args: {$assert: "self.join(' ').matches(r'-worker-ldr-\\$\\(GROVE_PCLQ_POD_INDEX\\).* --node-rank 1 ')"}

  - name: failover that cannot work is refused
    steps:
      - apply: {$file: *steady, spec: {backendFramework: null}}
        refused: [runs on Grove, "backendFramework: vllm"]
      - apply: {$file: *steady, spec: {services: {Worker: {failover: {mode: intraPod, numShadows: 2}}}}}
        refused: [with the mode intraPod, must be 1, "discovery-mode: container"]
      - apply: apis/grove.yaml
      - apply: *steady
      - patch: {DynamoGraphDeployment/steady: {spec: {services: {Worker: {failover: {numShadows: 2}}}}}}
        refused: numShadows
      - patch: {DynamoGraphDeployment/steady: {spec: {services: {Worker: {failover: null, gpuMemoryService: null}}}}}
        refused: ["gpuMemoryService: the mode interPod cannot", "failover: the mode interPod cannot"]

  - name: an engine that ends takes its own group with it, and no other
    given:
      - apis/grove.yaml
      - {<<: *pod, metadata: {name: leader, labels: *member}}
      - {<<: *pod, metadata: {name: follower, labels: *member}}
      - {<<: *pod, metadata: {name: spare, labels: {<<: *member, grove.io/podclique-pod-index: "1"}}}
      - {<<: *pod, metadata: {name: server, labels: {<<: *member, nvidia.com/dynamo-failover-engine-group-member: null}}}
      - {<<: *pod, metadata: {name: unplaced, labels: {<<: *member, grove.io/podclique-pod-index: null}}}
    steps:
      - patch: {Pod/unplaced: {status: {phase: Failed}}}
        writes: 0
      - patch: {Pod/leader: {status: {phase: Failed}}}
        events: [{type: Warning, reason: FailoverCascade}]
        writes: [{verb: delete, name: follower}, {verb: delete, name: leader}]
