rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
params: {conversion: true}
x-assistant: &assistant ../../../examples/samples/inference/v1beta1/assistant.yaml
x-alpha: &alpha {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, metadata: {name: g}}
x-beta: &beta {apiVersion: nvidia.com/v1beta1, kind: DynamoGraphDeployment, metadata: {name: g}}
x-counts: &counts {componentKind: Deployment, replicas: 1, updatedReplicas: 1}

stories:
  - name: v1beta1 is not served without the parameter, since it would lose fields
    params: {conversion: false}
    steps:
      - expect:
          CustomResourceDefinition/dynamographdeployments.nvidia.com: {spec: {versions: [{deprecated: null}, {served: false}]}}
      - reload: {params: {conversion: true}}
        expect:
          CustomResourceDefinition/dynamographdeployments.nvidia.com: {spec: {versions: [{deprecated: true}, {served: true}]}}

  - name: whatever only v1alpha1 can say comes back from v1beta1
    steps:
      - roundTrip:
          - ../../../examples/samples/inference/10-chat.yaml
          - ../../../examples/samples/inference/grove
          - ../../../examples/samples/inference/30-component.yaml
          - ../../../examples/samples/inference/optional-apis
          - <<: *alpha
            spec:
              pvcs: [{name: weights}]
              topologyConstraint: {topologyProfile: hall, packDomain: zone}
              services:
                Idle: {extraPodSpec: {}, extraPodMetadata: {}, resources: {}, scalingAdapter: {enabled: false}}
                Caches:
                  serviceName: Other
                  subComponentType: encode
                  sharedMemory: {disabled: true}
                  failover: {enabled: false, mode: interPod}
                  volumeMounts: [{name: a, useAsCompilationCache: true}, {name: b, mountPoint: /b, useAsCompilationCache: true}]
                Mixed:
                  labels: {tier: gold}
                  envFromSecret: token
                  envs: [{name: B, value: flat}, {name: A, value: flat}]
                  resources: {requests: {cpu: "0.25", memory: lots}, limits: {gpu: "2", gpuType: example.com/gpu}}
                  volumeMounts: [{name: weights, mountPoint: /weights}]
                  readinessProbe: {tcpSocket: {port: 1}}
                  frontendSidecar: {image: front, envFromSecret: front}
                  extraPodSpec:
                    securityContext: {}
                    containers: [{name: logs, image: logs}]
                    mainContainer:
                      name: engine
                      env: [{name: A, value: main}]
                      envFrom: [{configMapRef: {name: settings}}]
                      volumeMounts: [{name: scratch, mountPath: /scratch, readOnly: true}]
                      readinessProbe: {periodSeconds: 3}
            status:
              state: pending
              rollingUpdate: {phase: InProgress, updatedServices: [Mixed]}
              services:
                Idle: {<<: *counts, componentName: one}
                Mixed: {<<: *counts, componentName: a, componentNames: [a, b]}
          - {apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, metadata: {name: nameless}, spec: {replicas: 2}}
          - apiVersion: nvidia.com/v1alpha1
            kind: DynamoGraphDeploymentScalingAdapter
            metadata: {name: a}
            spec: {replicas: 0, dgdRef: {name: g, serviceName: W}}

  - name: whatever only v1beta1 can say comes back from v1alpha1
    steps:
      - roundTrip:
          - *assistant
          - <<: *beta
            spec:
              components:
                - {name: Z, experimental: {}, podTemplate: {spec: {containers: []}}}
                - name: Routed
                  type: prefill
                  frontendSidecar: router
                  sharedMemorySize: "0"
                  podTemplate:
                    metadata: {name: odd, labels: {a: b}}
                    spec: {containers: [{name: router, image: front}, {name: main}]}
                - {name: Bare, podTemplate: {spec: {containers: [{name: logs, image: logs}]}}}
                - name: Cached
                  compilationCache: {pvcName: k, mountPath: /k}
                  experimental: {gpuMemoryService: {mode: InterPod}, checkpoint: {checkpointRef: warm}}
                  podTemplate: {spec: {containers: [{name: main, volumeMounts: [{name: k, mountPath: /k, subPath: v2}]}]}}

  - name: a graph written as v1beta1 runs with all of its template, and is admitted as v1alpha1
    steps:
      - apply: *assistant
        result: {apiVersion: nvidia.com/v1beta1, spec: {components: [{name: Frontend, replicas: 1}, {name: Decode}]}}
        snapshot: {name: v1beta1/, of: [DynamoGraphDeployment, DynamoComponentDeployment/*-decode-*, Deployment/*-decode-*]}
      - version: v1beta1
        expect:
          DynamoGraphDeployment/assistant: {status: {components: {Frontend: {componentName: null, componentNames: [assistant-frontend]}}}}
      - version: v1beta1
        patch: {DynamoGraphDeployment/assistant: {spec: {components: [{name: Frontend}]}}}
        refused: services cannot be added or removed
      - apply: {<<: *beta, spec: {components: [{name: a, type: epp}, {name: A, type: epp}, {name: b, eppConfig: {}}]}}
        refused: [at most one epp, more than case, only for the type epp]

  - name: a write through v1beta1 respells the graph, and rolls nothing
    steps:
      - apply:
          <<: *alpha
          spec:
            services:
              W:
                componentType: prefill
                volumeMounts: [{name: weights, mountPoint: /weights}, {name: k, mountPoint: /k, useAsCompilationCache: true}]
                extraPodSpec: {containers: [], mainContainer: {image: engine, resources: {limits: {cpu: 0.5}}}}
      - version: v1beta1
        patch: {DynamoGraphDeployment/g: {metadata: {labels: {touched: "yes"}}}}
        writes: {$lacks: {resource: deployments}}
      - expect:
          DynamoGraphDeployment/g: {spec: {services: {W: {componentType: worker, volumeMounts: [{name: k}, {name: weights}]}}}}
          Deployment: {$count: 1, metadata: {generation: 1}}

  - name: live fields win over a note, and a note of the wrong shape counts as none
    namespace: ephemeral
    steps:
      - apply: {<<: *alpha, spec: {services: {W: {envFromSecret: old, scalingAdapter: {enabled: false}, labels: {a: b}}}}}
      - version: v1beta1
        patch:
          DynamoGraphDeployment/g:
            spec:
              components:
                - {name: W, replicas: 1, scalingAdapter: {}, podTemplate: {spec: {containers: [{name: main, envFrom: [{secretRef: {name: new}}]}]}}}
      - expect:
          DynamoGraphDeployment/g:
            spec: {services: {W: {envFromSecret: null, scalingAdapter: {enabled: true}, labels: {a: b}}}}
      - patch: {DynamoGraphDeployment/g: {metadata: {annotations: {nvidia.com/dgd-spec: '{"components": [{"name": "W", "podTemplate": 7}]}'}}}}
      - version: v1beta1
        expect: {DynamoGraphDeployment/g: {spec: {components: [{name: W, podTemplate: {spec: {containers: [{name: main}]}}}]}}}
      - name: a note may lack its wrapping, and hold nulls
        patch:
          DynamoGraphDeployment/g:
            metadata:
              annotations:
                nvidia.com/dgd-spec: '{"components": [{"name": "W", "experimental": {}, "podTemplate": {"spec": {"containers": null}}}]}'
      - version: v1beta1
        expect: {DynamoGraphDeployment/g: {spec: {components: [{experimental: {}}]}}}

  - name: in v1beta1 the annotations that steer the bundle stand in the template
    steps:
      - apply:
          <<: *beta
          spec:
            components:
              - name: A
                podTemplate:
                  metadata: {annotations: {nvidia.com/deployment-strategy: Recreate, nvidia.com/dynamo-discovery-backend: etcd}}
        expect: {Deployment/g-a: {spec: {strategy: {type: Recreate}}}, Service: null}

  - name: a component written as v1beta1 takes the object's name, and its Service selects its pods
    steps:
      - apply: {apiVersion: nvidia.com/v1beta1, kind: DynamoComponentDeployment, metadata: {name: solo}, spec: {type: frontend}}
        result: {spec: {name: solo}}
        assert: >-
          matchLabels(object('Service/solo').spec.selector, object('Deployment/solo').spec.template.metadata.labels)
        expect:
          Deployment/solo:
            spec: {template: {spec: {serviceAccountName: default, containers: [{env: {$has: {name: DYN_NAMESPACE, value: llm-solo}}}]}}}

  - name: a cache takes nothing from another mount of its claim
    steps:
      - apply:
          <<: *beta
          spec:
            components:
              - name: W
                compilationCache: {pvcName: store, mountPath: /kernels}
                podTemplate:
                  spec: {containers: [{name: main, volumeMounts: [&weights {name: store, mountPath: /weights, subPath: w, readOnly: true}]}]}
        expect:
          Deployment/g-w:
            spec:
              template:
                spec:
                  containers: [{volumeMounts: [*weights, {$exactly: {name: store, mountPath: /kernels}}, {name: shared-memory}]}]

  - name: a mount stays when an edit through v1beta1 says that it is no longer the cache
    x-mounted: &mounted {spec: {containers: [{name: main, image: engine, volumeMounts: [{name: k, mountPath: /k}]}]}}
    steps:
      - apply:
          <<: *alpha
          spec:
            services:
              W: {volumeMounts: [{name: k, mountPoint: /k, useAsCompilationCache: true}], extraPodSpec: {mainContainer: {image: engine}}}
      - version: v1beta1
        patch: {DynamoGraphDeployment/g: {spec: {components: [{name: W, podTemplate: *mounted}]}}}
        expect:
          DynamoGraphDeployment/g: {spec: {components: [{compilationCache: null, podTemplate: *mounted}]}}
          Deployment/g-w: {spec: {template: {spec: {containers: [{volumeMounts: [{name: k, mountPath: /k}, {name: shared-memory}]}]}}}}

  - name: a container whose resources are null converts in both directions
    x-logs: &logs {name: logs, image: logs, resources: null}
    steps:
      - apply:
          - {<<: *alpha, spec: {services: {W: {extraPodSpec: {containers: [*logs]}}}}}
          - {<<: *beta, metadata: {name: h}, spec: {components: [{name: W, podTemplate: {spec: {containers: [{name: main}, *logs]}}}]}}
      - version: v1beta1
        expect:
          DynamoGraphDeployment:
            $count: 2
            spec: {components: [{podTemplate: &pod {spec: {containers: [{name: main}, {$exactly: {name: logs, image: logs}}]}}}]}
          Deployment: {$count: 2, spec: {template: *pod}}
