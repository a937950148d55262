kind: Admission
name: check-ipam
description: Refuses a DPUServiceIPAM whose addresses do not fit its range, and an edit that would take addresses away.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM}
when: ${params.network}
exclude:
  - when: ${dpfIsNewer}

let:
  block: ${blockOf(self).value()}
  range: ${cidr(block.range)}

  # Nothing more can be checked without one block, and a range in it.
  blockProblem:
    $first:
      - $if: ${has(self.?spec.ipv4Subnet) == has(self.?spec.ipv4Network)}
        field: spec
        message: needs exactly one of ipv4Subnet and ipv4Network
      - $if: ${!isCIDR(block.range)}
        field: ${block.rangeField}
        message: must be a CIDR, such as 10.0.0.0/24

  addressProblems:
    - $if: ${block.name == 'ipv4Subnet' && !isInRange(block.spec.gateway)}
      field: spec.ipv4Subnet.gateway
      message: must be an address in ${block.range}
    - $if: ${block.name == 'ipv4Network' && block.spec.prefixSize < range.prefixLength()}
      field: spec.ipv4Network.prefixSize
      message: must be at least ${range.prefixLength()}, so that a node's subnet fits in ${block.range}
    - $for:
        i, address: ${block.spec.?exclusions}
      $if: ${!isInRange(address)}
      field: spec.ipv4Network.exclusions[${i}]
      message: must be an address in ${block.range}
    - $for:
        node, subnet: ${block.spec.?allocations}
      $if: ${!(isCIDR(subnet) && range.containsCIDR(cidr(subnet)) && cidr(subnet).prefixLength() == block.spec.prefixSize)}
      field: spec.ipv4Network.allocations[${node}]
      message: must be a /${block.spec.prefixSize} subnet of ${block.range}
    - $for:
        i, route: ${block.spec.?routes}
      $given:
        problem: ${routeProblem(route.dst)}
      field: spec.${block.name}.routes[${i}].dst
      message: ${problem}

  # An IPAM that got in unchecked, with no range that can be read, may be given any.
  updateProblem:
    $given:
      before: ${blockOf(oldObject)}
    $first:
      - $if: ${before.name != block.name}
        field: spec.${block.name}
        message: cannot take the place of spec.${before.name}; make a new DPUServiceIPAM
      - $if: ${isCIDR(before.range) && !range.containsCIDR(cidr(before.range))}
        field: ${block.rangeField}
        message: must contain all of the former range, ${before.range}

defs:
  blockOf(ipam):
    $first:
      - $given:
          spec: ${ipam.?spec.?ipv4Subnet}
        name: ipv4Subnet
        spec: ${spec}
        range: ${spec.subnet}
        rangeField: spec.ipv4Subnet.subnet
      - $given:
          spec: ${ipam.?spec.?ipv4Network}
        name: ipv4Network
        spec: ${spec}
        range: ${spec.network}
        rangeField: spec.ipv4Network.network

  isInRange(address): ${isIP(address) && range.containsIP(ip(address))}

  routeProblem(destination):
    $first:
      - $if: ${!isCIDR(destination) || cidr(destination).ip().family() != range.ip().family()}
        $then: must be a CIDR of the same IP family as ${block.range}
      - $if: ${block.spec.?defaultGateway.orValue(false) && cidr(destination).prefixLength() == 0}
        $then: cannot be the default route while defaultGateway is true

validate:
  - $if: ${ns != ipamNamespace}
    field: metadata.namespace
    message: must be ${ipamNamespace}
  - ${blockProblem}
  - $if: ${!blockProblem.hasValue()}
    $splice: ${addressProblems + [?updateProblem]}
