kind: Library
description: >-
  Tells a DPF that is newer than this bundle. Its API has the same version and its finalizers the same names, but its
  children would look like surplus here. Every rule and admission excludes all objects while dpfIsNewer. A `when` would
  not do, since a rule that is off loses its finalizers.
public: [dpfIsNewer]

sources:
  networkAttachments: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceNAD}

let:
  dpfIsNewer: ${signOfNewerDPF.hasValue()}

  signOfNewerDPF:
    $first:
      - $if: ${networkAttachments.served}
        $then: the kind DPUServiceNAD is served
      - $given:
          deployment: ${allOf(deployments).filter(d, has(d.spec) && !listsItsChains(d)).first()}
        $do: spec.serviceChains of DPUDeployment ${keyOf(deployment)} is not a list
      - $given:
          config: ${allOf(operatorConfigs).filter(c, reportsItsVersion(c)).first()}
        $do: DPFOperatorConfig ${keyOf(config)} has status.version

defs:
  listsItsChains(deployment): ${type(deployment.at('spec.serviceChains').orValue(null)) == list}
  reportsItsVersion(config): ${'version' in config.?status.keys()} # no supported release's schema has the field
---
kind: Rule
name: guard
description: Says why nothing is being done.
let:
  explanation: >-
    The dpu bundle supports DPF 24.10 and 25.1. This cluster has a later one, since ${signOfNewerDPF.value()},
    so the bundle changes nothing. Leave DPF's own controllers running.
steps:
  - name: warn
    when: ${dpfIsNewer}
    event:
      type: Warning
      reason: UnsupportedDPF
      message: ${explanation}
  - name: supportedDPF # the commands that record no Events show a step that waits
    require: ${!dpfIsNewer}
    reason: UnsupportedDPF
    message: ${explanation}
