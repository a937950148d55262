rules: ../../../rules/bundles/dpu
namespace: fabric
params: {network: true}
x-east: &east https://east.example.com:6443
x-west: &west https://west.example.com:6443
given:
  - stand-in-crds.yaml
  - east.yaml
  - {cluster: *east, apply: dpu-cluster-crds.yaml}
x-westWithKinds: &westWithKinds {cluster: *west, apply: dpu-cluster-crds.yaml}
x-sample: &sample ../../../examples/samples/dpu/5-network.yaml
x-setReady: &setReady {status: {conditions: [{type: Ready, status: "True"}]}}
x-ready: &ready {status: {observedGeneration: 1, conditions: {$size: 3, $each: {status: "True", reason: Success, message: ""}}}}
x-held: &held {metadata: {finalizers: [example.com/hold]}}
x-letGo: &letGo {metadata: {finalizers: null}}
x-all: &all [DPUServiceChain/bypass, DPUServiceInterface/uplink, DPUServiceIPAM/dpf-operator-system/tenants]
x-gone: &gone {DPUServiceChain: null, DPUServiceInterface: null, DPUServiceIPAM: null}

stories:
  - name: copies and their namespaces appear in every DPU cluster, and the parents are ready when all copies are
    given: [west.yaml, *westWithKinds]
    steps:
      - apply: *sample
        snapshot: {name: network-host/, of: [DPUServiceChain, DPUServiceInterface, DPUServiceIPAM]}
      - cluster: *west
        snapshot: {name: network-dpu-cluster/, of: [ServiceChainSet, ServiceInterfaceSet, IPPool]}
        expect: {Namespace/fabric: {}, Namespace/dpf-operator-system: {}}
      - &copiesGetReady
        cluster: *east
        patch:
          ServiceChainSet/bypass: *setReady
          ServiceInterfaceSet/uplink: *setReady
          IPPool/dpf-operator-system/tenants: {status: {allocations: [{nodeName: dpu-1}]}}
      - expect:
          DPUServiceChain/bypass:
            status: {conditions: {$has: {type: ServiceChainSetReady, reason: Pending, message: "Not ready: DPUCluster clusters/west"}}}
      - {<<: *copiesGetReady, cluster: *west}
      - expect: {DPUServiceChain: *ready, DPUServiceInterface: *ready, DPUServiceIPAM: *ready}
      - restart: true
        writes: 0
      - delete: *all
        expect: *gone
      - cluster: *west
        expect: {ServiceChainSet: null, ServiceInterfaceSet: null, IPPool: null, Namespace/fabric: {}}

  - name: a set follows its parent in place, keeps what others add, and is made again
    steps:
      - apply: *sample
      - cluster: *east
        patch:
          ServiceChainSet/bypass: {metadata: {labels: {added: "yes", team: other}}}
        expect:
          ServiceChainSet/bypass: {metadata: {labels: {added: "yes", team: network}}}
      - patch:
          DPUServiceChain/bypass:
            metadata: {labels: {own: "yes"}}
            spec:
              clusterSelector: {matchLabels: {site: nowhere}}
              template: {metadata: {labels: null, annotations: {note: new}}, spec: {nodeSelector: {matchLabels: null}}}
      - cluster: *east
        expect:
          ServiceChainSet/bypass:
            metadata: {labels: {added: "yes", team: null, own: null}, annotations: {note: new}}
            spec: {nodeSelector: {$exactly: {}}}
      - cluster: *east
        delete: ServiceInterfaceSet/uplink
        expect: {ServiceInterfaceSet/uplink: {}}

  - name: a set of the same name is taken over, and loses what the former controller wrote
    given:
      - cluster: *east
        as: dpuservicechaincontroller
        apply:
          apiVersion: svc.dpu.nvidia.com/v1alpha1
          kind: ServiceChainSet
          metadata: {name: bypass, labels: {dropped: "yes"}}
          spec: {template: {metadata: {labels: {dropped: "yes"}}}}
      - cluster: *east
        apply:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: maker}}
          - apiVersion: svc.dpu.nvidia.com/v1alpha1
            kind: ServiceInterfaceSet
            metadata:
              name: uplink
              ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: maker, controller: true}]
    steps:
      - apply: *sample
      - cluster: *east
        expect:
          ServiceChainSet/bypass: {metadata: {labels: {dropped: null, team: network}}, spec: {template: {metadata: null}}}
          ServiceInterfaceSet/uplink: {spec: {template: {spec: {interfaceType: physical}}}}

  - name: with no DPUCluster everything is ready, and the copies in a removed one stay
    steps:
      - apply: *sample
      - delete: DPUCluster/clusters/east
        expect: {DPUServiceChain: *ready, DPUServiceInterface: *ready, DPUServiceIPAM: *ready}
      - delete: *all
        expect: *gone
      - cluster: *east
        expect: {ServiceChainSet/bypass: {}, ServiceInterfaceSet/uplink: {}, IPPool: {$count: 1}}

  - name: two DPUClusters that are one cluster do not fight over a copy
    given:
      - west.yaml
      - apiVersion: provisioning.dpu.nvidia.com/v1alpha1
        kind: DPUCluster
        metadata: {name: east-again, namespace: clusters}
        spec: {kubeconfig: east-admin}
    steps:
      - patch:
          Secret/clusters/west-admin:
            stringData:
              admin.conf: '{clusters: [{name: a, cluster: {server: "https://east.example.com:6443"}}], users: [{name: a, user: {token: another}}]}'
      - apply: *sample
      - patch: {DPUServiceChain/bypass: {spec: {template: {metadata: {labels: {team: other}}}}}}
        expect:
          DPUServiceChain/bypass: {status: {conditions: {$has: {type: ServiceChainSetReconciled, status: "True"}}}}
      - restart: true
        writes: 0

  - name: a cluster that cannot be reached is named, spares the others, and blocks a deletion
    given: [west.yaml, *westWithKinds]
    steps:
      - apply: *sample
      - *copiesGetReady
      - {<<: *copiesGetReady, cluster: *west}
      - delete: Secret/clusters/east-admin
        outcomes: {DPUServiceChain/bypass: {copies: failed}}
        expect:
          DPUServiceChain/bypass:
            status:
              conditions:
                - {type: ServiceChainSetReconciled, reason: Error, message: &eastOnly {$contains: clusters/east, $not: {$contains: west}}}
                - {type: ServiceChainSetReady, reason: Pending, message: *eastOnly}
                - {type: Ready, reason: Pending}
          DPUServiceIPAM: {status: {conditions: {$has: {type: DPUIPAMObjectReady, reason: Pending, message: *eastOnly}}}}
      - patch: {DPUServiceChain/bypass: {spec: {template: {metadata: {labels: {team: other}}}}}}
      - {cluster: *west, expect: {ServiceChainSet/bypass: {metadata: {labels: {team: other}}}}}
      - {cluster: *east, expect: {ServiceChainSet/bypass: {metadata: {labels: {team: network}}}}}
      - delete: *all
        outcomes: {DPUServiceChain/bypass: {deleteCopies: failed}}
        expect:
          DPUServiceChain/bypass:
            status:
              conditions:
                - {reason: AwaitingDeletion, message: *eastOnly}
                - {reason: Pending, message: {$contains: [east, west]}}
                - {reason: AwaitingDeletion}
      - {cluster: *west, expect: {ServiceChainSet: null, IPPool: null}}
      - apply: east.yaml
        expect: *gone

  - name: a cluster that does not serve the copies' kinds is an error, but holds up no deletion
    given: [west.yaml]
    steps:
      - apply: *sample
        expect:
          DPUServiceInterface/uplink:
            status:
              conditions:
                - {reason: Error, message: {$contains: [DPUCluster clusters/west, ServiceInterfaceSet]}}
                - {reason: Pending}
                - {reason: Pending}
      - {cluster: *east, expect: {ServiceInterfaceSet/uplink: {}}}
      - delete: *all
        expect: *gone

  - name: a cluster gets its copies as soon as it serves their kinds
    given: [west.yaml]
    steps:
      - apply: *sample
      - {<<: *westWithKinds, expect: {ServiceChainSet/bypass: {}, ServiceInterfaceSet/uplink: {}}}

  - name: a deletion waits for the copy, whose readiness is still followed
    steps:
      - apply: *sample
      - {cluster: *east, patch: {ServiceChainSet/bypass: {<<: [*held, *setReady]}}}
      - delete: DPUServiceChain/bypass
        expect:
          DPUServiceChain/bypass:
            status: {conditions: [{reason: AwaitingDeletion, message: {$contains: clusters/east}}, {reason: Success}, {reason: AwaitingDeletion}]}
      - {cluster: *east, patch: {ServiceChainSet/bypass: *letGo}}
      - expect: {DPUServiceChain: null}

  - name: while network is false, the three kinds are left as they are
    params: {network: false}
    steps:
      - apply: [*sample, {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM, metadata: {name: unchecked}}]
        writes: 0
      - delete: DPUServiceIPAM/unchecked
      - reload: {params: {network: true}}
        expect: &served {DPUServiceChain/bypass: {metadata: {finalizers: [svc.dpu.nvidia.com/dpuservicechain]}}}
      - reload: {params: {network: false}}
        writes: 0
      - delete: *all
        writes: 0
        expect: *served
