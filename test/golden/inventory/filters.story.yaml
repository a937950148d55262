rules: ../../../rules/bundles/inventory
namespace: shop
params: {sinkFile: "-"}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: lab}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: scratch}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: private}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: private, namespace: lab}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: scratch}}
  - {apiVersion: v1, kind: Node, metadata: {name: bastion}}
  - {apiVersion: v1, kind: Pod, metadata: {name: tunnel}, spec: {nodeName: bastion, containers: [{name: main}]}}
  - apiVersion: devzero.io/v1
    kind: CollectionPolicy
    metadata: {name: main, namespace: devzero-system}
    spec:
      targetSelector: {namespaces: [shop, scratch]}
      exclusions:
        excludedNamespaces: [scratch]
        excludedNodes: [bastion]
        excludedServiceAccounts: [{namespace: shop, name: private}]
      policies: {frequency: never}

stories:
  - name: an excluded namespace hides its contents, and an excluded node does not hide its pods
    steps:
      - records:
          $has: [{type: namespace, key: lab}, {type: service_account, key: shop/web}, {type: pod, key: shop/tunnel}]
          $lacks: [{name: scratch}, {namespace: scratch}, {namespace: lab}, {name: private}, {name: bastion}]
      - patch: {ServiceAccount/private: {metadata: {labels: {a: b}}}}
        records: []
      - delete: [ServiceAccount/private, ServiceAccount/scratch/web, Node/bastion]
        records: []

  - name: a changed list sends what it lets in, and nothing else
    steps:
      - patch:
          CollectionPolicy/devzero-system/main: {spec: {exclusions: {excludedServiceAccounts: [{namespace: shop, name: web}]}}}
        records: [{type: service_account, event: add, key: shop/private}]
      - delete: ServiceAccount/web
        records: []
      - patch: {CollectionPolicy/devzero-system/main: {spec: {targetSelector: null}}}
        records: {$has: {type: service_account, event: add, key: lab/private}, $lacks: {namespace: scratch}}
      - delete: CollectionPolicy/devzero-system/main
        records: {$has: [{event: add, key: scratch/web}, {type: node, event: add, key: bastion}]}

  - name: a collector stops silently and starts with what exists
    steps:
      - patch: {CollectionPolicy/devzero-system/main: {spec: {policies: {disabledCollectors: [service_account]}}}}
        records: []
      - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}
        records: []
      - patch: {CollectionPolicy/devzero-system/main: {spec: {policies: {disabledCollectors: null}}}}
        records: {$has: [{event: add, key: shop/late}, {event: add, key: shop/web}]}
        assert:
          - records.filter(r, r.event == 'add').size() == 2
          # It tells of what was deleted meanwhile.
          - records.exists(r, r.data.?snapshotComplete.orValue(false))

  - name: a parameter replaces the policy's list whole, and a malformed one changes nothing
    params: {excludedServiceAccounts: [{namespace: shop, name: web}]}
    steps:
      - records: {$has: {key: shop/private}, $lacks: {key: shop/web}}
      - reload: {params: {excludedServiceAccounts: [{name: web}]}}
        refused: namespace
      - patch: {ServiceAccount/*: {metadata: {labels: {a: b}}}}
        records: [{event: update, key: shop/private}]

  - name: CRDs are excluded by name and by group
    params: {excludedCRDs: [gears.example.com], excludedCRDGroups: [devzero.io]}
    given:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gears.example.com}
        spec:
          group: example.com
          scope: Cluster
          names: {plural: gears, kind: Gear}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
    steps:
      - records: {$lacks: {type: custom_resource_definition}}
      - reload: {params: {excludedCRDs: null}}
        records: {$has: {event: add, key: gears.example.com}, $lacks: {key: collectionpolicies.devzero.io}}

  - name: a snapshot names nothing that is excluded, and a new interval runs one at once
    steps:
      - patch: {CollectionPolicy/devzero-system/main: {spec: {policies: {clusterSnapshotInterval: 1m}}}}
        records:
          $each: {data: {isFullSnapshot: true}}
          $has:
            - data:
                resourceType: service_account
                typeComplete: true
                entries: [{$exactly: {namespace: shop, name: web, uid: $(uid ServiceAccount/web)}}]
            - data: {resourceType: namespace, entries: [{name: shop, namespace: null}]}
            - data: {resourceType: pod, typeComplete: true, entries: []}
            - data: {resourceType: node, typeComplete: true, entries: []}
            - data: {resourceType: cnpg_cluster, typeComplete: true, entries: []}
            - {type: snapshot_supplement, data: {resourceType: custom_resource_definition, entries: [{name: collectionpolicies.devzero.io}]}}
            - {type: snapshot_supplement, data: {resourceType: kyverno_policy, typeComplete: true, entries: []}}
          $lacks: {data: {resourceType: event}}
        assert:
          - records.filter(r, r.type == 'cluster_snapshot' && r.event == 'cluster_snapshot').size() == 34
          - records.last().value().data.snapshotComplete
          - records.map(r, r.data.snapshotId).distinct().size() == 1
      - advance: 1m
        records: {$has: {data: {snapshotComplete: true}}}

  - name: a snapshot comes in parts of 2000, less what is excluded
    given: {$repeat: 2000, apiVersion: v1, kind: ServiceAccount, metadata: {name: many-$(i)}}
    steps:
      - assert: >-
          records.filter(r, r.data.?resourceType.orValue('') == 'service_account').map(r, [r.data.entries.size(), r.data.typeComplete])
          == [[1998, false], [3, true]]

  - name: a sink that a reload adds gets all that exists, and the others get nothing
    steps:
      - reload: {params: {sinkURL: "http://127.0.0.1:1/"}}
        sink: http
        records: {$has: [{event: add, key: shop/web}, {type: cluster}, {data: {snapshotComplete: true}}], $lacks: {name: private}}
      - sink: file
        records: []

  - name: only DevZero's receiver gets a heartbeat
    params: {dakrURL: "http://127.0.0.1:1", clusterToken: token}
    steps:
      - advance: 30s
        sink: devzero-health
        records:
          $size: 2
          $each: {operatorType: OPERATOR_TYPE_READ, overallStatus: HEALTH_STATUS_HEALTHY, uptimeSince: "2030-01-01T00:00:00Z"}
      - sink: file
        records: {$lacks: {operatorType: OPERATOR_TYPE_READ}}
      - reload: {params: {disabledCollectors: [heartbeat]}}
      - advance: 30s
        records: {$lacks: {operatorType: OPERATOR_TYPE_READ}}
