kind: Library
description: How admission gives one container the CUDA shim.
public: [mode, connectionName, withShim, injectorSecurity, inPatchOrder]

let:
  mode:
    $if: ${local}
    $then:
      image: ${client.?embeddedModeImage}
      containerPatch: ${client.?patchToEmbeddedWorkerContainer}
      podPatch: ${client.?patchEmbeddedWorkerToPod}
    $else:
      image: ${client.?remoteModeImage}
      containerPatch: ${client.?patchToContainer}
      podPatch: ${client.?patchToPod}

  connectionName:
    $first:
      - ${earlier.?connection}
      - ${fitted(coalesce([self.metadata.?generateName, self.metadata.?name]).value(), 234)}-tf-vgpu-${random(10)}
  connectionUrl: >-
    ${client.?operatorEndpoint.orValue('')}/api/connection?name=${connectionName}&namespace=${self.metadata.namespace}

  # Beside a container that is confined as Pod Security's `restricted` asks, the injected one is confined likewise.
  injectorSecurity:
    $given: {own: "${self.spec.containers.filter(c, c.name in chosenNames).first().?securityContext}"}
    $if: ${!own.?allowPrivilegeEscalation.orValue(true) && 'ALL' in own.?capabilities.drop.orValue([])}
    $merge: ${own.pick(['runAsNonRoot', 'runAsUser', 'runAsGroup', 'seccompProfile'])}
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}

defs:
  # As with kubectl patch, the init containers that the pool's patch lists ahead of any that the pod has run first.
  inPatchOrder(initContainers):
    $let:
      inPod: ${self.spec.?initContainers.orValue([]).map(c, c.name) + ['inject-lib']}
      inPatch: ${nonEmpty(mode.?podPatch.spec.initContainers).orValue([]).map(c, c.name)}
      ahead: ${inPatch.takeWhile(name, !(name in inPod))}
    $do: ${initContainers.filter(c, c.name in ahead) + initContainers.filter(c, !(c.name in ahead))}

  withShim(container):
    $as: Container
    $pipe:
      - ${container}
      - env:
          - ${env('TF_PREPEND_PATH', '/tensor-fusion')}
          - ${env('TF_PREPEND_LD_LIBRARY_PATH', '/tensor-fusion')}
        volumeMounts:
          - {name: tf-libs, mountPath: /tensor-fusion}
          - {name: tf-libs, mountPath: /etc/ld.so.preload, subPath: ld.so.preload, readOnly: true}
      - $if: ${local}
        $let:
          identity:
            - ${fieldEnv('POD_NAMESPACE', 'metadata.namespace')}
            - ${fieldEnv('POD_NAME', 'metadata.name')}
            - ${env('CONTAINER_NAME', container.name)}
            - ${env('NVIDIA_VISIBLE_DEVICES', 'all')}
        env:
          - $splice: ${unlessSet(container, identity)}
          - ${env('TF_NVML_LIB_PATH', '/lib/x86_64-linux-gnu/libnvidia-ml.so.1')}
          - ${env('TF_CUDA_LIB_PATH', '/lib/x86_64-linux-gnu/libcuda.so')}
          - ${env('TENSOR_FUSION_NGPU_PATH', '/tensor-fusion/libcuda.so')}
          - ${fieldEnv('HYPERVISOR_IP', 'status.hostIP')}
          - ${env('HYPERVISOR_PORT', hypervisorPort(podPool))}
          - $splice: ${unlessSet(container, switchesOf(self))}
        volumeMounts:
          - ${sharedMemoryMount('/run/tensor-fusion/shm')}
      - $patch: ${mode.?containerPatch}
      - ${it.omit(['resources.requests.nvidia.com/gpu', 'resources.limits.nvidia.com/gpu'])}
      - $if: ${!local}
        env:
          - ${env('TENSOR_FUSION_CONNECTION_NAME', connectionName)}
          - ${env('TENSOR_FUSION_CONNECTION_NAMESPACE', self.metadata.namespace)}
          - ${env('TENSOR_FUSION_OPERATOR_GET_CONNECTION_URL', connectionUrl)}
