kind: Rule
name: generated-workload
description: Writes the workload of a converted pod that names none.
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/enabled=true}

let:
  decisions: ${fromJSON(self.annotation('operon.dev/workload').value())}
  # A pod's author can write any annotation, and must not get workers by that.
  spec: ${decisions.spec.omit(['replicas'])}
  features: tensor-fusion.ai/disable-features
  pendingWorkload: ${asked('pending-owned-workload').optFlatMap(name, workloads.get(name))}
  convertedAt: ${decisions.?time.orValue(self.metadata.creationTimestamp)}

steps:
  - name: generate
    when: ${self.annotation('operon.dev/workload').hasValue() && !asked('workload').hasValue()}
    steps:
      - name: workload
        shared: true
        keep: true
        update: never
        apply:
          apiVersion: tensor-fusion.ai/v1
          kind: TensorFusionWorkload
          metadata:
            name: ${decisions.name}
            labels:
              tensor-fusion.ai/gpupool: ${spec.poolName}
            annotations:
              tensor-fusion.ai/workload-mode: dynamic
              operon.dev/spec-time: ${convertedAt}
              ${features}: ${coalesce([self.annotation(features), self.label(features)])}
            ownerReferences:
              - ${self.metadata.?ownerReferences[0].orValue(controllerRef(self))}
          spec: ${spec}

      # Each pod writes the spec once, unless a pod that was converted after it got there first.
      - name: latestSpec
        when: ${fresh}
        patch: ${steps.workload.object}
        with:
          $if: ${timestamp(convertedAt) >= timestamp(it.annotation('operon.dev/spec-time').orValue(convertedAt))}
          $merge: ${it.omit(['spec'])}
          metadata: {annotations: {operon.dev/spec-time: "${convertedAt}"}}
          spec: ${spec}

  # TensorFusion's operator made the workload of an ownerless pod before the pod had a UID, and left this note.
  - name: handOver
    when: ${pendingWorkload.hasValue()}
    steps:
      - name: own
        when: ${empty(pendingWorkload.?metadata.ownerReferences)}
        patch: ${pendingWorkload}
        with:
          metadata:
            ownerReferences: ["${controllerRef(self)}"]
      - name: dropNote
        patch: ${self}
        with:
          metadata:
            annotations: {tensor-fusion.ai/pending-owned-workload: null}

  - name: settle
    after: [generate]
    when: ${fresh}
    patch: ${self}
    with:
      metadata:
        annotations: {operon.dev/fresh: null}
---
kind: Rule
name: client-pod
description: Gives a remote client the connection that its variables name, whoever injected them.
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/component=client}
adopt:
  labels: tensor-fusion.ai/workload
  finalizers: [tensor-fusion.ai/finalizer]

let:
  workload: ${asked('selected-workload')}
  connectionsNamed:
    - $for: {container: "${self.spec.containers}"}
      $let:
        name: ${nonEmpty(variable(container, 'TENSOR_FUSION_CONNECTION_NAME').?value)}
        space: ${nonEmpty(variable(container, 'TENSOR_FUSION_CONNECTION_NAMESPACE').?value)}
      $if: ${name.hasValue() && space.hasValue()}
      name: ${name}
      namespace: ${space}

steps:
  - name: connection
    when: ${workload.hasValue() && !empty(connectionsNamed)}
    shared: true
    keep: true
    update: never
    apply:
      apiVersion: tensor-fusion.ai/v1
      kind: TensorFusionConnection
      metadata:
        name: ${connectionsNamed[0].name}
        namespace: ${connectionsNamed[0].namespace}
        labels:
          tensor-fusion.ai/workload: ${workload}
        ownerReferences:
          - ${ownerRef(self)}
      spec:
        workloadName: ${workload}
        clientPod: ${self.metadata.name}

  - name: dropFinalizer
    when: ${finalizer in self.metadata.?finalizers.orValue([])}
    patch: ${self}
    with:
      $merge: ${it}
      metadata:
        finalizers: ${it.metadata.finalizers.filter(f, f != finalizer)}
---
kind: Rule
name: worker-pod
description: Keeps the finalizer on every worker, so that whoever watches workers sees each one being deleted.
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/component=worker}
finalizer: tensor-fusion.ai/finalizer
