kind: Library
public: [karpenterStarted, karpenterVersion]
sources:
  nodeClaims: {apiVersion: karpenter.sh/*, kind: NodeClaim, when: "${enabled('node')}"}
  karpenterDeployments:
    apiVersion: apps/v1
    kind: Deployment
    labels: ${karpenterLabels}
    when: ${enabled('karpenter')}

let:
  karpenterLabels: app.kubernetes.io/instance in (karpenter,dzkarp)
  karpenter: ${karpenterDeployments.list().sortBy(deployment, !hasReadyReplica(deployment)).first()}
  # The policy's status remembers that the collector has started, so it goes on while Karpenter restarts.
  karpenterStarted: ${hasReadyReplica(karpenter) || 'karpenter' in policy.at('status.activeCollectors').orValue([])}
  karpenterContainers: ${karpenter.at('spec.template.spec.containers').orValue([])}
  karpenterVersion: ${karpenterContainers.filter(c, c.name == 'controller' && isImage(c.image)).map(c, image(c.image).tag).first()}

defs:
  hasReadyReplica(deployment): ${deployment.at('status.readyReplicas').orValue(0) > 0}
  lifecycleRecord(keyPrefix, nodeName, condition):
    $merge: ${about(self)}
    type: node_lifecycle_transition
    event: add
    key: ${keyPrefix}/${self.metadata.name}/${condition.type}
    data:
      node_name: ${nodeName}
      node_claim_name: ${self.metadata.name}
      condition: ${condition.type}
      status: ${condition.?status}
      last_transition_time: ${condition.?lastTransitionTime}
      instance_type: ${self.label('node.kubernetes.io/instance-type').or(self.label('beta.kubernetes.io/instance-type'))}
      reservation_type: {$if: "${self.kind == 'NodeClaim'}", $then: "${self.label('karpenter.sh/capacity-type')}"}
---
kind: Rule
name: node
description: Exports nodes, and how those that Karpenter does not manage came up.
watch: {apiVersion: v1, kind: Node}
when: ${enabled('node')}
exclude:
  - when: ${excluded(collectors.node, self)}
operations: [add, update, delete]

let:
  createdAt: ${self.metadata.creationTimestamp}
  launch: {type: Launched, status: "True", lastTransitionTime: "${createdAt}"}
  claimed: ${nodeClaims.served && !empty(nodeClaims.where('status.nodeName', self.metadata.name))}
  managedByKarpenter: ${self.label('karpenter.sh/nodepool').hasValue() || self.label('karpenter.sh/registered').hasValue() || claimed}
  readySince: ${timestamp(self.condition('Ready').at('lastTransitionTime').orValue(createdAt))}
  # A node that is found ready, but has been so only since long after its creation, has recovered rather than come up.
  foundReady: ${operation == 'add' && readySince <= timestamp(createdAt) + duration('1h')}
  cameUp: ${self.isTrue('Ready') && (foundReady || operation == 'update' && !oldObject.isTrue('Ready'))}
  reportedReady: ${operation != 'add' && last.orValue(false)}
remember: ${reportedReady || cameUp}

steps:
  - name: object
    when: ${isNews(collectors.node, operation, oldObject)}
    export: ${objectRecord(collectors.node, operation)}

  - name: launched
    when: ${operation == 'add' && !managedByKarpenter}
    export: ${lifecycleRecord('node-lifecycle', self.metadata.name, launch)}

  - name: becameReady
    when: ${cameUp && !reportedReady && !managedByKarpenter}
    export: ${lifecycleRecord('node-lifecycle', self.metadata.name, self.condition('Ready').value())}
---
kind: Rule
name: karpenter_nodeclaims
description: Exports NodeClaims, and how their nodes come up.
watch: {apiVersion: karpenter.sh/*, kind: NodeClaim}
when: ${running(collectors.karpenter_nodeclaims)}
operations: [add, update, delete]
defs:
  state(claim, stage): ${claim.condition(stage).pick(['status', 'lastTransitionTime'])}
steps:
  - name: object
    export: ${objectRecord(collectors.karpenter_nodeclaims, operation)}

  - name: lifecycle
    forEach: {stage: [Launched, Registered, Initialized, Ready]}
    when: ${operation != 'delete' && self.condition(stage).hasValue() && state(self, stage) != state(oldObject, stage)}
    export: ${lifecycleRecord('nodeclaim-lifecycle', self.at('status.nodeName'), self.condition(stage).value())}
---
kind: Rule
name: karpenter_installation
description: Exports Karpenter's own Deployment, once.
watch: {apiVersion: apps/v1, kind: Deployment, labels: "${karpenterLabels}"}
when: ${enabled('karpenter')}
exclude:
  - when: ${outOfScope(self)}
operations: [add, update]
let:
  sent: ${last.orValue(false)}
remember: ${sent || hasReadyReplica(self)}
steps:
  - name: installation
    when: ${hasReadyReplica(self) && !sent}
    export:
      $merge: ${about(self)}
      type: karpenter
      event: add
      key: karpenter/installation/${self.metadata.uid}
      data: ${karpenterSummary(cleaned(self))}
