rules: builtin:inference
namespace: llm
given: [../../../examples/samples/inference/00-setup.yaml]
x-chat: &chat ../../../examples/samples/inference/10-chat.yaml
x-search: &search ../../../examples/samples/inference/20-disaggregated.yaml
x-available: &available [{type: Available, status: "True"}]
x-graph: &graph {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment}

stories:
  - name: a graph's life on a cluster with no optional API
    steps:
      - apply: *chat
        snapshot: chat/
        events: [{object: DynamoGraphDeployment/chat, type: Normal, message: {$contains: chat-frontend}}]
      - patch:
          Deployment/chat-frontend:
            status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: *available}
        expect:
          DynamoGraphDeployment/chat:
            status: {state: pending, conditions: [{type: Ready, message: "Not ready: Worker"}]}
      - patch:
          Deployment/chat-worker-*:
            status: {observedGeneration: 1, replicas: 4, updatedReplicas: 4, readyReplicas: 4, availableReplicas: 4, conditions: *available}
        expect:
          DynamoGraphDeployment/chat:
            status:
              state: successful
              observedGeneration: 1
              services: {Worker: {componentKind: Deployment, readyReplicas: 4}}
              conditions: [{type: Ready, status: "True", reason: all_resources_are_ready}]
      - restart: true
        writes: 0
      - patch: {Deployment/chat-frontend: {spec: {paused: true}, status: {observedGeneration: 2}}}
        expect: {DynamoGraphDeployment/chat: {status: {state: pending}}}
      - delete: DynamoGraphDeployment/chat
        expect:
          DynamoComponentDeployment: null
          Deployment: null
          Service: null
          Role: null
          ServiceAccount: {$count: 1, metadata: {name: planner-serviceaccount}}
          RoleBinding: {$count: 1, metadata: {name: planner-serviceaccount-binding}}

  - name: a graph that another finalizer holds is left as it is
    steps:
      - apply: {$file: *chat, metadata: {finalizers: [example.com/hold]}}
      - delete: DynamoGraphDeployment/chat
        expect:
          DynamoGraphDeployment/chat:
            metadata: {finalizers: [example.com/hold]}
            status: {state: pending, conditions: [{reason: some_resources_are_not_ready}]}
          Deployment: {$count: 2}

  - name: hand edits are undone, and an Event names who made them
    steps:
      - apply: [*chat, ../../../examples/samples/inference/optional-apis/multinode.yaml]
        outcomes: {DynamoGraphDeployment/big: {orchestrator: waiting}}
      - as: kubectl-edit
        patch:
          Deployment/chat-frontend: {spec: {replicas: 7}}
          Service/chat-frontend: {spec: {selector: {nvidia.com/dynamo-component: Other}}}
          Role/chat-k8s-service-discovery-role: {rules: []}
          ConfigMap/big-wait-leader-script: {data: {wait-for-leader.py: pass}}
        expect:
          Deployment/chat-frontend: {spec: {replicas: 1}}
          Service/chat-frontend: {spec: {selector: {nvidia.com/dynamo-component: Frontend}}}
          Role/chat-k8s-service-discovery-role: {rules: {$size: 3}}
          ConfigMap/big-wait-leader-script: {data: {wait-for-leader.py: {$contains: LEADER_HOST}}}
        events:
          - {object: DynamoComponentDeployment/chat-frontend, reason: DriftRepaired, message: {$contains: [Deployment, kubectl-edit]}}
          - {object: DynamoGraphDeployment/chat, message: {$contains: [Role, kubectl-edit]}}
      - delete: [Service/chat-frontend, ServiceAccount/planner-serviceaccount]
        expect: {Service/chat-frontend: {}, ServiceAccount/planner-serviceaccount: {}}

  - name: changed labels and annotations reach existing children without a new generation
    steps:
      - apply: *chat
      - patch:
          DynamoGraphDeployment/chat:
            metadata: {annotations: {nvidia.com/enable-metrics: "false", example.com/private: x}}
            spec:
              labels: {team: a, tier: low}
              annotations: {example.com/note: a, nvidia.com/enable-metrics: "true"}
              services: {Worker: {labels: {tier: high}}}
        expect:
          DynamoGraphDeployment/chat: {status: {rollingUpdate: null}}
          Deployment/chat-worker-*:
            $count: 1
            metadata:
              labels: {team: a, tier: high}
              annotations: {example.com/note: a, example.com/private: null}
            spec: {template: {metadata: {labels: {tier: high, nvidia.com/metrics-enabled: null}}}}
          Service/chat-frontend: {metadata: {labels: {tier: low}}}

  - name: discovery through etcd takes away the account and the workers' Service
    steps:
      - apply: *chat
      - patch: {DynamoGraphDeployment/chat: {metadata: {annotations: {nvidia.com/dynamo-discovery-backend: etcd}}}}
        expect:
          Role: null
          ServiceAccount/chat-k8s-service-discovery: null
          Service: {$count: 1, metadata: {name: chat-frontend, labels: {nvidia.com/dynamo-discovery-enabled: null}}}
          Deployment: {spec: {template: {spec: {serviceAccountName: default}}}}
      - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, labels: {nvidia.com/dynamo-component-pod: "true"}}}
        expect: {Deployment: {spec: {template: {spec: {serviceAccountName: runner}}}}}

  - name: a graph waits for its ClusterRole and its claim, and keeps what it has
    params: {plannerClusterRole: late}
    steps:
      - apply: {$file: *chat, spec: {pvcs: [{name: weights}]}}
        expect:
          DynamoGraphDeployment/chat:
            metadata: {annotations: {nvidia.com/current-worker-hash: {$regex: "^[0-9a-f]{8}$"}}}
            status:
              state: failed
              observedGeneration: null
              conditions: [{reason: failed_to_reconcile_the_resources, message: {$contains: ClusterRole late}}]
          ServiceAccount: null
        events: [{type: Warning, message: {$contains: ClusterRole late}}]
      - apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: late}}
        outcomes: {DynamoGraphDeployment/chat: {plannerAccount: done, givenClaims: waiting, components: blocked}}
      - apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: weights}}
        expect: {DynamoGraphDeployment/chat: {status: {state: pending, services: {$size: 2}}}}
      - delete: PersistentVolumeClaim/weights
        expect:
          DynamoGraphDeployment/chat: {status: {state: failed, services: null}}
          Deployment: {$count: 2}

  - name: the planner's binding is made anew only when its role changes
    steps:
      - apply: *chat
      - apply: *search
        writes: {$lacks: {verb: delete}}
      - reload: {params: {plannerClusterRole: dynamo-epp}}
        writes: {$has: {verb: delete, name: planner-serviceaccount-binding}}
        expect: {RoleBinding/planner-serviceaccount-binding: {roleRef: {name: dynamo-epp}}}

  - name: a claim is created once and never changed
    steps:
      - apply: *search
        expect:
          PersistentVolumeClaim/models:
            metadata: {ownerReferences: [{name: search}]}
            spec: {storageClassName: shared, accessModes: [ReadWriteMany], resources: {requests: {storage: 100Gi}}}
      - patch:
          DynamoGraphDeployment/search:
            spec: {pvcs: [{name: models, create: true, storageClass: other, size: 1Gi, volumeAccessMode: ReadWriteOnce}]}
        expect: {PersistentVolumeClaim/models: {spec: {storageClassName: shared}}}

  - name: components of one model share a Service, which goes with the last of them
    steps:
      - apply: *search
        expect:
          Service/dynamo-model-*:
            $count: 1
            metadata: {ownerReferences: [{kind: DynamoComponentDeployment, controller: true}]}
            spec: {clusterIP: None}
      - restart: true
        writes: 0
      - delete: DynamoComponentDeployment/search-decode-*
        expect: {Service/dynamo-model-*: {$count: 1}}
      - patch: {DynamoGraphDeployment/search: {spec: {services: {Prefill: {modelRef: null}}}}}
        expect: {Service/dynamo-model-*: {$count: 1}}
      - patch: {DynamoGraphDeployment/search: {spec: {services: {Decode: {modelRef: null}}}}}
        expect: {Service/dynamo-model-*: {$count: 0}}

  - name: a service that becomes a worker leaves no component behind
    steps:
      - apply: {<<: *graph, metadata: {name: g}, spec: {services: {A: {}}}}
        expect: {DynamoComponentDeployment/g-a: {}}
      - patch: {DynamoGraphDeployment/g: {spec: {services: {A: {componentType: worker}}}}}
        expect: {DynamoComponentDeployment: {$count: 1, metadata: {name: {$regex: "^g-a-[0-9a-f]{8}$"}}}}

  - name: an adapter owns the replicas of its service
    steps:
      - apply: *search
        expect:
          DynamoGraphDeploymentScalingAdapter/search-decode:
            metadata: {finalizers: null}
            spec: {replicas: 2}
            status:
              $exactly: {replicas: 2, selector: "nvidia.com/dynamo-graph-deployment-name=search,nvidia.com/dynamo-component=Decode"}
      - as: autoscaler
        patch: {DynamoGraphDeploymentScalingAdapter/search-decode: {spec: {replicas: 5}}}
        events: [{reason: Scaled, message: {$contains: from 2 to 5}}]
        expect:
          DynamoGraphDeploymentScalingAdapter/search-decode:
            spec: {replicas: 5}
            status: {replicas: 5, lastScaleTime: "2030-01-01T00:00:00Z"}
          Deployment/search-decode-*: {$count: 1, spec: {replicas: 5}}
      - advance: 1m
      - patch: {DynamoGraphDeployment/search: {spec: {labels: {team: other}}}}
        expect:
          DynamoGraphDeploymentScalingAdapter/search-decode: {spec: {replicas: 5}, status: {lastScaleTime: "2030-01-01T00:00:00Z"}}
      - name: switching it off and scaling in one edit
        patch: {DynamoGraphDeployment/search: {spec: {services: {Decode: {replicas: 3, scalingAdapter: {enabled: false}}}}}}
        expect:
          DynamoGraphDeploymentScalingAdapter: null
          Deployment/search-decode-*: {spec: {replicas: 3}}

  - name: an adapter does nothing until its service appears
    steps:
      - apply:
          apiVersion: nvidia.com/v1alpha1
          kind: DynamoGraphDeploymentScalingAdapter
          metadata: {name: early}
          spec: {replicas: 2, dgdRef: {name: chat, serviceName: Worker}}
        writes: 0
      - apply: *chat
        expect: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {replicas: 2}}}}}
      - delete: DynamoGraphDeploymentScalingAdapter/early
        expect: {DynamoGraphDeployment/chat: {spec: {services: {Worker: {replicas: 2}}}}}

  - name: the default ingress follows the parameters
    given: [apis/istio.yaml]
    params: {ingressClassName: nginx, ingressTLSSecretName: tls, ingressHostSuffix: example.com, virtualServiceGateway: mesh/public}
    steps:
      - apply: *chat
        snapshot: {name: routes/, of: [Ingress, VirtualService]}
      - reload: {params: {virtualServiceGateway: null}}
        expect: {VirtualService: null, Ingress/chat-frontend: {}}
      - patch:
          DynamoGraphDeployment/chat:
            spec: {services: {Frontend: {ingress: {enabled: true, host: ask, hostPrefix: eu-, ingressControllerClassName: other}}}}
        expect: {Ingress/chat-frontend: {spec: {ingressClassName: other, tls: null, rules: [{host: eu-ask.local}]}}}
      - patch: {DynamoGraphDeployment/chat: {spec: {services: {Frontend: {ingress: {enabled: false}}}}}}
        expect: {Ingress: null}

  - name: an endpoint picker gets its configuration, pool and mesh rule
    given: [apis/istio.yaml, apis/pool.yaml]
    params: {serviceMeshProvider: istio}
    steps:
      - apply: ../../../examples/samples/inference/optional-apis/endpoint-picker.yaml
        snapshot: {name: picker/, of: [ConfigMap, InferencePool, DestinationRule, Deployment/routed-picker, Service/routed-picker]}
        expect: {RoleBinding/epp-serviceaccount-binding: {roleRef: {name: dynamo-epp}}}
      - patch:
          DynamoGraphDeployment/routed:
            spec: {services: {Picker: {eppConfig: {config: null, configMapRef: {name: mine, key: picker.yaml}}}}}
        expect:
          ConfigMap: null
          Deployment/routed-picker:
            spec:
              template:
                spec:
                  volumes: {$has: {configMap: {name: mine, items: [{key: picker.yaml, path: epp-config-dynamo.yaml}]}}}

  - name: dots in a graph's name become dashes where DNS needs it
    steps:
      - apply: {$file: *chat, metadata: {name: v1.5}}
        expect:
          Deployment/v1.5-frontend: {}
          Service/v1-5-frontend: {spec: {selector: {nvidia.com/dynamo-namespace: llm-v1-5}}}
