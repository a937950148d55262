kind: Library
description: Topology constraints, in the form that the cluster's Grove takes.
public: [profileName, profileKind, topologyProfile, topologyCondition, packing]

sources:
  # Grove v0.1.0-alpha.9 gave the kind a new name.
  clusterTopologies: &profile {apiVersion: grove.io/v1alpha1, kind: ClusterTopology, live: true, when: "${params.grove != 'disabled'}"}
  topologyBindings: {<<: *profile, kind: ClusterTopologyBinding}
  cliqueSetDefinition:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    name: podcliquesets.grove.io
    when: ${featureOn('grove')}

let:
  profileName: ${self.spec.topologyConstraint.topologyProfile}
  profileKind: "${topologyBindings.served ? 'ClusterTopologyBinding' : 'ClusterTopology'}"
  # As an optional.
  topologyProfile:
    $first:
      - {$if: "${topologyBindings.served}", $then: "${topologyBindings.get(profileName)}"}
      - {$if: "${clusterTopologies.served}", $then: "${clusterTopologies.get(profileName)}"}

  # The fields that a constraint may have. A schema that does not say goes by the kinds that are served.
  constraintFields:
    $let:
      versions: ${cliqueSetDefinition.get('podcliquesets.grove.io').?spec.?versions.orValue([])}
      schema: ${named(versions, 'v1alpha1').?schema.?openAPIV3Schema.orValue({})}
    $first:
      - ${schema.at('properties.spec.properties.template.properties.topologyConstraint.properties').optMap(fields, fields.keys())}
      - {$if: "${topologyBindings.served}", $then: [topologyName, pack]}
      - [packDomain]

  topologyCondition:
    $let:
      grove: ${liveCliqueSet.condition('TopologyLevelsUnavailable')}
      notFound: ${grove.?reason.orValue('') == 'ClusterTopologyNotFound'}
    $first:
      - {$if: "${!onGrove || !has(self.spec.topologyConstraint) || !liveCliqueSet.hasValue()}", $then: null}
      - {$if: "${!grove.hasValue()}", status: Unknown, reason: TopologyConditionPending, message: Grove has not reported yet}
      - $if: ${grove.value().status == 'True'}
        status: false
        reason: "${notFound ? 'TopologyDefinitionNotFound' : 'TopologyLevelsUnavailable'}"
        message: ${grove.?message}
      - {status: true, reason: AllTopologyLevelsAvailable}

defs:
  # holder is the graph's spec, or a service.
  packing(holder):
    $let:
      domain: ${holder.?topologyConstraint.?packDomain.orValue('')}
    $if: ${domain != ''}
    $first:
      - {$if: "${'pack' in constraintFields}", topologyName: "${profileName}", pack: {required: "${domain}"}}
      - {$if: "${'topologyName' in constraintFields}", topologyName: "${profileName}", packDomain: "${domain}"}
      - packDomain: ${domain}
