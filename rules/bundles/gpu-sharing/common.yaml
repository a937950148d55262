kind: Library
description: The pieces that clients, workers and node pods have in common.
public: [scheduler, finalizer, dataVolume, featureSwitches, running, serving, controlledBy, hypervisorPort, env, fieldEnv,
  variable, unlessSet, disabledFeatures, switchesOf, hostVolume, sharedMemoryMount, sliceAnnotations, templateWith,
  templateContainers, afterFirst, fitted, toAllocator, unplaced]

let:
  scheduler: tensor-fusion-scheduler
  finalizer: tensor-fusion.ai/finalizer
  dataVolume: ${hostVolume('tf-data', '/run/tensor-fusion')}
  # The patch that sends a pod to whatever hands out GPUs.
  toAllocator:
    $if: ${params.standalone}
    # With the finalizer there from the start, no write of it races with the allocator's.
    $then: {metadata: {finalizers: ["${finalizer}"]}, spec: {schedulingGates: [{name: "${gpuGate}"}]}}
    $else: {spec: {schedulerName: "${scheduler}"}}
  featureSwitches:
    gpu-limiter: {name: DISABLE_GPU_LIMITER, value: "true"}
    gpu-opt: {name: TF_ENABLE_DISPATCH_FORWARD, value: "1"}
    mem-manager: {name: TF_DISABLE_MEMORY_MANAGER, value: "1"}

defs:
  fitted(name, most): "${name.size() <= most ? name : shortName(name, math.least(most, 63))}"
  # The patch that takes off what a copied manifest brings along from an earlier placement.
  unplaced(pod):
    metadata:
      annotations:
        tensor-fusion.ai/gpu-ids: null
        ${allocatedAtKey}: null
    spec:
      schedulerName: {$if: "${pod.spec.?schedulerName.orValue('') == scheduler}", $then: default-scheduler}

  running(pod): ${pod.?status.phase.orValue('') == 'Running'}
  serving(pod): ${running(pod) && pod.isTrue('Ready')}
  controlledBy(object, owner): ${object.controller().?uid.orValue('') == owner.metadata.uid}
  hypervisorPort(pool): ${pool.?spec.componentConfig.hypervisor.portNumber.orValue(8000)}

  # Variables merge by name. The null drops the other form, should the container have one of that name already.
  env(name, value): {name: "${name}", value: "${string(value)}", valueFrom: null}
  fieldEnv(name, path): {name: "${name}", value: null, valueFrom: {fieldRef: {fieldPath: "${path}"}}}
  variable(container, name): ${container.?env.orValue([]).filter(v, v.name == name).first()}
  unlessSet(container, variables): ${variables.filter(v, !variable(container, v.name).hasValue())}

  disabledFeatures(object): ${object.annotation('tensor-fusion.ai/disable-features').orValue('').split(',')}
  switchesOf(object): ${featureSwitches.keys().filter(f, f in disabledFeatures(object)).map(f, featureSwitches[f])}

  hostVolume(name, path):
    name: ${name}
    hostPath: {path: "${path}", type: DirectoryOrCreate}

  # The memory that a worker shares with its node's hypervisor.
  sharedMemoryMount(path):
    name: tf-data
    mountPath: ${path}
    subPathExpr: shm/$(POD_NAMESPACE)/$(POD_NAME)
    mountPropagation: HostToContainer

  # What the scheduler reads to place a pod, from the spec of a workload.
  sliceAnnotations(spec):
    tensor-fusion.ai/gpupool: ${spec.poolName}
    tensor-fusion.ai/gpu-model: ${nonEmpty(spec.?gpuModel)}
    tensor-fusion.ai/tflops-request: ${quantity(spec.?resources.requests.tflops.orValue(0))}
    tensor-fusion.ai/vram-request: ${quantity(spec.?resources.requests.vram.orValue(0))}
    tensor-fusion.ai/tflops-limit: ${quantity(spec.?resources.limits.tflops.orValue(0))}
    tensor-fusion.ai/vram-limit: ${quantity(spec.?resources.limits.vram.orValue(0))}

  # The pod template in one section of a pool's componentConfig, with its containers replaced.
  templateWith(section, containers):
    metadata:
      labels: ${section.podTemplate.?template.metadata.labels}
      annotations: ${section.podTemplate.?template.metadata.annotations}
    spec:
      $merge: ${section.podTemplate.?template.spec}
      containers: ${containers}
  templateContainers(section): ${nonEmpty(section.?podTemplate.template.spec.containers).orValue([])}
  afterFirst(items): ${items.transformList(i, item, i > 0, item)}
