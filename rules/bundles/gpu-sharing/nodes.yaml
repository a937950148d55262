kind: Library
description: Which nodes belong to which pool.
public: [poolLabel, poolLabels, gpusOn]

defs:
  poolFor(node): ${pools.list().filter(p, !p.deleting() && matchNode(p.?spec.nodeManagerConfig.nodeSelector, node)).first()}
  cordoned(node): ${node.?spec.unschedulable.orValue(false)}
  madeForPool(gpuNode): ${gpuNode.controller().?kind.orValue('') == 'GPUPool'}
  poolLabel(pool): tensor-fusion.ai/pool-${pool.metadata.name}
  poolLabels(gpuNode): ${gpuNode.metadata.?labels.keys().filter(key, key.startsWith('tensor-fusion.ai/pool-'))}
  gpusOn(node): "${gpus.list({'tensor-fusion.ai/managed-by': node.metadata.name})}"
---
kind: Rule
name: node
description: Gives each node of a pool its GPUNode.
watch: {apiVersion: v1, kind: Node, labels: "${params.initialGpuNodeLabelSelector}"}

let:
  pool: ${poolFor(self).value()}
  provisioner: ${nonEmpty(self.label('tensor-fusion.ai/node-provisioner'))}
  existing: ${gpuNodes.get(self.metadata.name)}
  membership:
    labels:
      tensor-fusion.ai/managed-by: ${pool.metadata.name}
      tensor-fusion.ai/node-provisioner: ${provisioner}
      ${poolLabel(pool)}: "true"
    ownerReferences: ["${controllerRef(pool)}"]

steps:
  - name: join
    when: ${!cordoned(self) && poolFor(self).hasValue()}
    steps:
      - name: gpuNode
        shared: true
        keep: true
        update: never
        apply:
          apiVersion: tensor-fusion.ai/v1
          kind: GPUNode
          metadata:
            $merge: ${membership}
            name: ${self.metadata.name}
          spec:
            manageMode: "${provisioner.hasValue() ? 'Provisioned' : 'AutoSelect'}"

      # A node changes pools in place, since its GPUs hold the record of what runs on them.
      - name: move
        when: ${madeForPool(existing) && !controlledBy(existing, pool)}
        steps:
          - name: moveGpus
            patch: ${gpusOn(self)}
            with:
              metadata:
                labels: {tensor-fusion.ai/gpupool: "${pool.metadata.name}"}
          - name: moveGpuNode
            patch: ${existing}
            with:
              - ${it.omit(poolLabels(it).map(key, 'metadata.labels.' + key) + ['metadata.ownerReferences'])}
              - metadata: ${membership}
---
kind: Rule
name: departed-node
description: Deletes a GPUNode whose node is gone, or in no pool any more.
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUNode}

let:
  node: ${nodes.get(self.metadata.name)}
  departed:
    $first:
      - $if: ${!node.hasValue() || node.deleting()}
        $then: true
      # Nodes without the label are none of our business, unless they had it once.
      - $if: ${!matchLabels(params.initialGpuNodeLabelSelector, node.?metadata.labels)}
        $then: ${madeForPool(self)}
      - ${!cordoned(node) && !poolFor(node.value()).hasValue()}

steps:
  - name: delete
    when: ${departed}
    delete: ${self}
