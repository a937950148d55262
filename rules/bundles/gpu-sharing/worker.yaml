kind: Library
description: The worker pod, which runs a remote client's CUDA calls on a GPU node.
public: [workerPort, poolOf, isFixed, podsOf, workersOf, canMakeWorkers, whyNoWorkers, workerHash, hashOf, workerTemplate]

let:
  workerPort: 8000

defs:
  poolOf(workload): ${nonEmpty(workload.?spec.poolName).optFlatMap(name, pools.get(name))}
  isFixed(workload): ${has(workload.?spec.replicas)}
  podsOf(workload): "${workerPods.list(workload.metadata.namespace, {'tensor-fusion.ai/workload': workload.metadata.name})}"
  workersOf(workload): ${podsOf(workload).filter(p, !p.deleting())}

  workerSection(workload): ${poolOf(workload).?spec.componentConfig.worker.orValue({})}
  canMakeWorkers(workload): ${!empty(templateContainers(workerSection(workload))) && empty(refusalsOf(workload))}
  refusalsOf(workload):
    - $splice: ${workloadRefusalsOf2x(workload)}
    - $for: {side: [requests, limits], resource: [tflops, vram]}
      $if: ${params.standalone && quantity(workload.?spec.resources[?side][?resource].orValue(0)) < quantity(0)}
      $then: spec.resources.${side}.${resource} must not be negative
    - $if: ${params.standalone && workload.?spec.gpuCount.orValue(0) > 128}
      $then: spec.gpuCount must be at most 128
  # An Event.
  whyNoWorkers(workload):
    $first:
      - $given: {refused: "${nonEmpty(refusalsOf(workload))}"}
        type: Warning
        reason: NotSupported
        message: 'TensorFusionWorkload "${workload.metadata.name}" gets no workers: ${refused.join("; ")}'
      - type: Warning
        reason: WaitingForPool
        message:
          $if: ${poolOf(workload).hasValue()}
          $then: GPUPool "${workload.spec.poolName}" needs a container in spec.componentConfig.worker.podTemplate
          $else: GPUPool "${workload.?spec.poolName.orValue('')}" does not exist

  # Without the number of replicas, so that scaling spares the workers that stay.
  workerHash(workload): ${hash([workerSection(workload), workload.spec.omit(['replicas']), isFixed(workload)])}
  hashOf(pod): ${pod.label('tensor-fusion.ai/pod-template-hash').orValue('')}

  workerTemplate(workload):
    $let:
      section: ${workerSection(workload)}
      containers: ${templateContainers(section)}
    $as: PodTemplateSpec
    $pipe:
      - ${templateWith(section, [workerContainer(workload, containers[0])] + afterFirst(containers))}
      - metadata:
          labels:
            tensor-fusion.ai/component: worker
            tensor-fusion.ai/workload: ${workload.metadata.name}
            tensor-fusion.ai/pod-template-hash: ${workerHash(workload)}
          annotations:
            $merge: ${sliceAnnotations(workload.spec)}
            tensor-fusion.ai/gpu-count: ${string(math.greatest(workload.spec.?gpuCount.orValue(0), 1))}
            tensor-fusion.ai/qos: ${workload.spec.?qos.orValue('medium')}
            tensor-fusion.ai/inject-container: tensorfusion-worker
          finalizers: ["${finalizer}"]
        spec:
          enableServiceLinks: false
          terminationGracePeriodSeconds: 5
          volumes: ["${dataVolume}"]
      - $patch: ${toAllocator}
      - $if: ${params.standalone}
        $patch: ${unplaced(it)}

  workerContainer(workload, container):
    $as: Container
    $pipe:
      - ${container}
      - name: tensorfusion-worker
        image: ${nonEmpty(workerSection(workload).?image)}
        ports:
          - {name: remote-vgpu, containerPort: "${workerPort}", protocol: TCP}
        env:
          - ${env('NVIDIA_VISIBLE_DEVICES', 'all')}
          - ${fieldEnv('HYPERVISOR_IP', 'status.hostIP')}
          - ${env('HYPERVISOR_PORT', hypervisorPort(poolOf(workload)))}
          - ${fieldEnv('POD_NAME', 'metadata.name')}
          - ${fieldEnv('POD_NAMESPACE', 'metadata.namespace')}
          - ${env('CONTAINER_NAME', 'tensorfusion-worker')}
          - ${env('LD_PRELOAD', '/home/app/libcuda_limiter.so')}
          - $splice: ${unlessSet(container, switchesOf(workload))}
        volumeMounts:
          - ${sharedMemoryMount('/tensor-fusion')}
      - $if: ${empty(container.?command)}
        command:
          $if: ${'start-worker' in disabledFeatures(workload)}
          $then: [sleep, infinity]
          $else: [./tensor-fusion-worker, -p, "${string(workerPort)}"]
      - $if: ${empty(container.?resources.requests)}
        resources: {requests: {cpu: 50m, memory: 128Mi}}
