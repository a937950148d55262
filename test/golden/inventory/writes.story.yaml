rules: ../../../rules/bundles/inventory
namespace: devzero-system
params: {sinkFile: "-"}

x-class: &class {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}
x-runs-on-nvidia: &onNvidia {DaemonSet/zxporter-nodemon-gpu: {spec: {template: {spec: {runtimeClassName: nvidia}}}}}
x-runs-on-default: &onDefault {DaemonSet/zxporter-nodemon-gpu: {spec: {template: {spec: {runtimeClassName: null}}}}}

stories:
  - name: the samples are exported, filtered, masked and resolved
    steps:
      # Two kinds have two watches, so a policy that comes with an object may be seen after it.
      - apply: [../../../examples/samples/inventory/0-namespaces.yaml, ../../../examples/samples/inventory/1-policy.yaml]
      - apply: ../../../examples/samples/inventory/
        expect: *onNvidia
        records:
          $has: {key: shop/web, data: {spec: {template: {spec: {containers: [{env: [{name: PASSWORD, value: "***"}]}]}}}}}
          $lacks: {name: payroll}
      - restart: true
        writes: 0

  - name: the GPU monitor names its class for as long as that exists
    given: ../../../examples/samples/inventory/3-gpu-monitor.yaml
    steps:
      - expect: *onNvidia
        assert: object('DaemonSet/zxporter-nodemon-gpu').metadata.pick(['labels', 'finalizers', 'ownerReferences']) == {}
      - delete: RuntimeClass/nvidia
        expect: *onDefault
      - name: another writer's value is removed
        patch: &kata {DaemonSet/zxporter-nodemon-gpu: {spec: {template: {spec: {runtimeClassName: kata}}}}}
        expect: *onDefault
      - apply: *class
        expect: *onNvidia
      - name: another writer's value is replaced
        patch: *kata
        expect: *onNvidia
      - delete: DaemonSet/zxporter-nodemon-gpu
        expect: {DaemonSet: null}

  - name: outside auto mode the GPU monitor is left alone, and a mistake is reported
    given: ../../../examples/samples/inventory/3-gpu-monitor.yaml
    steps:
      - patch: {DaemonSet/zxporter-nodemon-gpu: {metadata: {annotations: {devzero.io/gpu-runtime-mode: explicit}}}}
        events: []
      - delete: RuntimeClass/nvidia
        writes: 0
      - patch: {DaemonSet/zxporter-nodemon-gpu: {metadata: {annotations: {devzero.io/gpu-runtime-mode: Auto}}}}
        events: [{type: Warning, reason: InvalidGPURuntime, message: {$contains: '"Auto"'}}]
      - patch:
          DaemonSet/zxporter-nodemon-gpu:
            metadata: {annotations: {devzero.io/gpu-runtime-mode: auto, devzero.io/gpu-runtime-class: null}}
        events: [{type: Warning, message: {$contains: no RuntimeClass is named}}]
        expect: *onNvidia

  - name: the token is published, follows the policy, and outlives it
    params: {useSecretForToken: true}
    steps:
      - expect: {Secret: null}
      - apply: {apiVersion: devzero.io/v1, kind: CollectionPolicy, metadata: {name: main}, spec: {policies: {clusterToken: one}}}
        expect:
          Secret/devzero-zxporter-token:
            type: Opaque
            metadata:
              labels: {app.kubernetes.io/name: zxporter, app.kubernetes.io/component: token-storage}
              ownerReferences: null
            data: {CLUSTER_TOKEN: {$base64: one}}
      - patch: {CollectionPolicy/main: {spec: {policies: {clusterToken: two}}}}
        expect: &two {Secret/devzero-zxporter-token: {data: {CLUSTER_TOKEN: {$base64: two}}}}
      - name: drift
        patch: {Secret/devzero-zxporter-token: {data: {CLUSTER_TOKEN: null}}}
        expect: *two
      - delete: Secret/devzero-zxporter-token
        expect: *two
      - delete: CollectionPolicy/main
        expect: *two

  - name: a token Secret that exists keeps its labels and other keys
    params: {useSecretForToken: true, clusterToken: new, tokenSecretName: shared}
    given: {apiVersion: v1, kind: Secret, metadata: {name: shared, labels: {team: ops}}, data: {CLUSTER_TOKEN: b2xk, OTHER: b2xk}}
    steps:
      - expect:
          Secret/shared:
            metadata: {labels: {$exactly: {team: ops}}}
            data: {CLUSTER_TOKEN: {$base64: new}, OTHER: {$base64: old}}
      - restart: true
        writes: 0

  - name: only the policy in force has a status
    steps:
      - apply:
          apiVersion: devzero.io/v1
          kind: CollectionPolicy
          metadata: {name: main}
          spec: {policies: {bufferSize: 200, disabledCollectors: [pod, pvc_metrics, cluster, no_such_collector]}}
        expect:
          CollectionPolicy/main:
            status:
              currentBufferSize: 200
              activeCollectors: {$size: 36, $has: [cluster, node], $lacks: [pod, pvc_metrics], $assert: self.isSorted()}
      - name: a record causes no write
        apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
        writes: 0
      - apply: {apiVersion: devzero.io/v1, kind: CollectionPolicy, metadata: {name: earlier}, spec: {policies: {bufferSize: -1}}}
        expect:
          CollectionPolicy/earlier: {status: {currentBufferSize: 1000, activeCollectors: {$size: 38}}}
          CollectionPolicy/main: {status: {currentBufferSize: null, activeCollectors: null}}
      - name: a parameter beats the policy
        reload: {params: {bufferSize: 7}}
        expect: {CollectionPolicy/earlier: {status: {currentBufferSize: 7}}}
