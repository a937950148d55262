rules: ../../../rules/bundles/dpu
namespace: dpf-operator-system
params: {network: true}
x-east: &east https://east.example.com:6443
given:
  - stand-in-crds.yaml
  - east.yaml
  - {cluster: *east, apply: dpu-cluster-crds.yaml}
x-ipam: &ipam {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM, metadata: {name: blue}}
x-subnet: &subnet {subnet: 10.1.0.0/24, gateway: 10.1.0.1, perNodeIPCount: 8}
x-network: &network {network: 10.2.0.0/22, prefixSize: 28}
x-parentLabels: &parentLabels
  dpu.nvidia.com/dpuserviceipam-name: blue
  dpu.nvidia.com/dpuserviceipam-namespace: dpf-operator-system
x-pool: &pool {apiVersion: nv-ipam.nvidia.com/v1alpha1, kind: CIDRPool}
x-allocated: &allocated {status: {allocations: [{nodeName: dpu-1}]}}
x-nodes: &nodes {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Exists}]}]}
x-routes: &routes [{dst: 10.9.0.0/16}]

stories:
  - name: a network gives a CIDRPool, which loses the options that are dropped
    steps:
      - apply:
          <<: *ipam
          spec:
            metadata: {labels: {pool: blue, dpu.nvidia.com/dpuserviceipam-name: other}, annotations: {note: first}}
            nodeSelector: *nodes
            ipv4Network:
              <<: *network
              gatewayIndex: 0
              exclusions: [10.2.1.9, 10.2.0.9]
              allocations: {dpu-2: 10.2.0.16/28, dpu-1: 10.2.0.33/28}
              defaultGateway: true
              routes: *routes
      - cluster: *east
        expect:
          CIDRPool/blue:
            metadata: {labels: {<<: *parentLabels, pool: blue}, annotations: {note: first}, ownerReferences: null}
            spec:
              $exactly:
                cidr: 10.2.0.0/22
                perNodeNetworkPrefix: 28
                gatewayIndex: 0
                exclusions: [{startIP: 10.2.1.9, endIP: 10.2.1.9}, {startIP: 10.2.0.9, endIP: 10.2.0.9}]
                staticAllocations: [{nodeName: dpu-1, prefix: 10.2.0.33/28}, {nodeName: dpu-2, prefix: 10.2.0.16/28}]
                defaultGateway: true
                routes: *routes
                nodeSelector: *nodes
      - patch:
          DPUServiceIPAM/blue:
            spec:
              metadata: null
              nodeSelector: null
              ipv4Network: {gatewayIndex: null, exclusions: [], allocations: {dpu-1: null, dpu-2: null}, defaultGateway: false, routes: []}
      - cluster: *east
        expect:
          CIDRPool/blue:
            metadata: {labels: {pool: null}, annotations: {note: null}}
            spec: {$exactly: {cidr: 10.2.0.0/22, perNodeNetworkPrefix: 28}}

  - name: an IPAM's pools are those with its labels, whatever their names
    given:
      - cluster: *east
        apply:
          - {<<: *pool, metadata: {name: other-kind, labels: *parentLabels}}
          - {<<: *pool, metadata: {name: blue}}
          - {<<: *pool, kind: IPPool, metadata: {name: second, labels: *parentLabels}}
    steps:
      - apply: {<<: *ipam, spec: {ipv4Subnet: *subnet}}
      - cluster: *east
        patch: {IPPool/blue: *allocated, IPPool/second: {status: {allocations: []}}}
        expect: {CIDRPool/other-kind: null, CIDRPool/blue: {}}
      - expect: {DPUServiceIPAM/blue: {status: {conditions: {$has: {type: DPUIPAMObjectReady, reason: Pending}}}}}
      - {cluster: *east, patch: {IPPool/second: *allocated}}
      - expect: {DPUServiceIPAM/blue: {status: {conditions: {$each: {reason: Success}}}}}
      - delete: DPUServiceIPAM/blue
        expect: {DPUServiceIPAM: null}
      - {cluster: *east, expect: {IPPool: null, CIDRPool/blue: {}}}

  - name: a pool of the other kind stays until its successor is written
    given:
      - {cluster: *east, apply: {<<: *pool, metadata: {name: blue, labels: *parentLabels}}}
    steps:
      - apply: {<<: *ipam, spec: {ipv4Subnet: *subnet, metadata: {labels: {not a key: x}}}}
        outcomes: {DPUServiceIPAM/blue: {copies: failed}}
      - {cluster: *east, expect: {CIDRPool/blue: {}, IPPool: null}}
      - patch: {DPUServiceIPAM/blue: {spec: {metadata: null}}}
      - {cluster: *east, expect: {CIDRPool: null, IPPool/blue: {}}}

  - name: an IPAM with neither block is an error, also with no DPUCluster
    params: {network: false}
    steps:
      - delete: DPUCluster/*/*
      - apply: *ipam
      - reload: {params: {network: true}}
        expect:
          DPUServiceIPAM/blue: {status: {conditions: {$has: {type: DPUIPAMObjectReconciled, reason: Error, message: {$contains: ipv4Subnet}}}}}

  - name: IPAMs that got in unchecked are served as far as they can be, and can be mended or deleted
    params: {network: false}
    steps:
      - apply:
          - {<<: *ipam, metadata: {name: both, namespace: elsewhere}, spec: {ipv4Subnet: *subnet, ipv4Network: *network}}
          - {<<: *ipam, metadata: {name: neither}}
          - {<<: *ipam, metadata: {name: unreadable}, spec: {ipv4Subnet: {<<: *subnet, subnet: ten}}}
          - {<<: *ipam, metadata: {name: a-name-that-is-longer-than-the-63-characters-that-a-label-can-hold}, spec: {ipv4Subnet: *subnet}}
      - reload: {params: {network: true}}
        outcomes: {DPUServiceIPAM/neither: {copies: failed}}
        expect:
          DPUServiceIPAM/neither: &failed {status: {conditions: [{reason: Error}, {reason: Pending}, {reason: Pending}]}}
          DPUServiceIPAM/a-name-*: *failed
      - {cluster: *east, expect: {IPPool/elsewhere/both: {}, CIDRPool: null}}
      - patch: {DPUServiceIPAM/unreadable: {spec: {ipv4Subnet: *subnet}}}
      - delete: [DPUServiceIPAM/*, DPUServiceIPAM/elsewhere/both]
        expect: {DPUServiceIPAM: null}

  - name: the webhook admits host bits, IPv6, and whatever it is not meant to check
    steps:
      - apply:
          - {<<: *ipam, metadata: {name: host-bits}, spec: {ipv4Subnet: {subnet: 10.1.0.77/24, gateway: 10.1.0.0, perNodeIPCount: -1}}}
          - {<<: *ipam, metadata: {name: default-route}, spec: {ipv4Subnet: {<<: *subnet, routes: [{dst: 0.0.0.0/0}]}}}
          - {<<: *ipam, metadata: {name: whole}, spec: {ipv4Network: {<<: *network, prefixSize: 22}}}
          - {<<: *ipam, metadata: {name: narrow}, spec: {ipv4Network: {<<: *network, prefixSize: 99, gatewayIndex: 999}}}
          - <<: *ipam
            spec:
              ipv4Network:
                network: 2001:DB8::/48
                prefixSize: 64
                exclusions: ["2001:db8::1"]
                allocations: {dpu-1: "2001:db8:0:1::5/64"}
                routes: [{dst: "2001:db8:9::/48"}]
        expect: {DPUServiceIPAM: {$count: 5}}
      - {cluster: *east, expect: {IPPool/host-bits: {spec: {subnet: 10.1.0.77/24}}, CIDRPool/blue: {spec: {cidr: "2001:DB8::/48"}}}}

  - name: the webhook refuses what does not fit, and names each field
    steps:
      - apply: {<<: *ipam, metadata: {name: blue, namespace: fabric}, spec: {ipv4Subnet: *subnet}}
        refused: "metadata.namespace: must be dpf-operator-system"
      - apply: *ipam
        refused: exactly one
      - apply: {<<: *ipam, spec: {ipv4Subnet: *subnet, ipv4Network: *network}}
        refused: exactly one
      - apply: {<<: *ipam, spec: {ipv4Subnet: {<<: *subnet, subnet: 10.1.0.0}}}
        refused: "spec.ipv4Subnet.subnet: must be a CIDR"
      - apply: {<<: *ipam, spec: {ipv4Network: {<<: *network, network: ""}}}
        refused: "spec.ipv4Network.network: must be a CIDR"
      - apply: {<<: *ipam, spec: {ipv4Subnet: {<<: *subnet, gateway: router}}}
        refused: "spec.ipv4Subnet.gateway: must be an address in 10.1.0.0/24"
      - apply: {<<: *ipam, spec: {ipv4Subnet: {<<: *subnet, gateway: 10.1.1.1}}}
        refused: spec.ipv4Subnet.gateway
      - apply: {<<: *ipam, spec: {ipv4Network: {<<: *network, prefixSize: 21}}}
        refused: "spec.ipv4Network.prefixSize: must be at least 22"
      - apply:
          <<: *ipam
          spec:
            ipv4Network:
              <<: *network
              exclusions: [10.2.4.0, 10.2.0.0/32, "::1"]
              allocations: {far: 10.2.4.0/28, narrow: 10.2.0.0/29, plain: 10.2.0.0}
              defaultGateway: true
              routes: [{dst: 10.9.0.1}, {dst: "2001:db8::/32"}, {dst: 10.0.0.0/0}]
        refused:
          - exclusions[0]
          - exclusions[1]
          - exclusions[2]
          - "allocations[far]: must be a /28 subnet of 10.2.0.0/22"
          - allocations[narrow]
          - allocations[plain]
          - "routes[0].dst: must be a CIDR"
          - "routes[1].dst: must be a CIDR of the same IP family"
          - "routes[2].dst: cannot be the default route"

  - name: a range may grow, but not shrink, move or change its block
    steps:
      - apply: {<<: *ipam, spec: {ipv4Subnet: *subnet}}
      - patch: {DPUServiceIPAM/blue: {spec: {ipv4Subnet: {subnet: 10.1.0.0/25}}}}
        refused: must contain all of the former range, 10.1.0.0/24
      - patch: {DPUServiceIPAM/blue: {spec: {ipv4Subnet: {subnet: 10.3.0.0/16, gateway: 10.3.0.1}}}}
        refused: must contain all of the former range
      - patch: {DPUServiceIPAM/blue: {spec: {ipv4Subnet: null, ipv4Network: {network: 10.1.0.0/24, prefixSize: 28}}}}
        refused: cannot take the place of spec.ipv4Subnet
      - patch: {DPUServiceIPAM/blue: {spec: {ipv4Subnet: {subnet: 10.0.0.0/15, perNodeIPCount: 4}}}}
      - cluster: *east
        expect: {IPPool/blue: {spec: {$exactly: {subnet: 10.0.0.0/15, gateway: 10.1.0.1, perNodeBlockSize: 4}}}}
