kind: Library
description: The checks that graphs and components share.
public: [exemptFromChecks, backendProblem, executorProblem, serviceProblems, interPodChanges]

sources:
  liveAdapters:
    apiVersion: nvidia.com/v1alpha1
    kind: DynamoGraphDeploymentScalingAdapter
    namespace: ${params.restrictedNamespace}
    live: true

let:
  # Under a live lease the restricted installation does the checking.
  exemptFromChecks: ${self.deleting() || !restricted && leaseIsLive}

defs:
  backendProblem(old):
    $if: ${old.?spec.?backendFramework.orValue('') != self.?spec.?backendFramework.orValue('')}
    field: spec.backendFramework
    message: cannot change

  executorProblem(path, holder):
    $if: ${holder.?annotations[?'nvidia.com/vllm-distributed-executor-backend'].optMap(e, !(e.lowerAscii() in ['mp', 'ray']))}
    field: ${path}.annotations[nvidia.com/vllm-distributed-executor-backend]
    message: must be mp or ray

  serviceProblems(path, svc):
    - ${executorProblem(path, svc)}
    - $if: ${svc.?ingress.?enabled.orValue(false) && empty(svc.ingress.?host)}
      field: ${path}.ingress.host
      message: is required when the ingress is enabled
    - $for:
        i, mount: ${svc.?volumeMounts}
      $if: ${empty(mount.?mountPoint) && !mount.?useAsCompilationCache.orValue(false)}
      field: ${path}.volumeMounts[${i}].mountPoint
      message: is required unless useAsCompilationCache is true
    - $if: ${has(svc.sharedMemory) && hasSharedMemory(svc) && !isSize(svc.sharedMemory.?size)}
      field: ${path}.sharedMemory.size
      message: must be above 0 unless disabled is true
    - $if: ${has(svc.frontendSidecar) && 'sidecar-frontend' in svc.at('extraPodSpec.containers.name').orValue([])}
      field: ${path}.frontendSidecar
      message: adds the container sidecar-frontend, which extraPodSpec.containers already has
    - $if: ${typeOf(svc) == 'epp'}
      $splice:
        - {$if: "${isMultinode(svc)}", field: "${path}.multinode", message: an epp runs on one node}
        - {$if: "${replicasOf(svc) != 1}", field: "${path}.replicas", message: must be 1 for an epp}
        - $if: ${has(svc.?eppConfig.configMapRef) == has(svc.?eppConfig.config)}
          field: ${path}.eppConfig
          message: must have exactly one of configMapRef and config
        - $if: ${svc.?eppConfig.?configMapRef.optMap(ref, empty(ref.?name))}
          field: ${path}.eppConfig.configMapRef.name
          message: must not be empty
    - $if: ${usesMemoryService(svc) && !isWorker(svc)}
      field: ${path}.gpuMemoryService
      message: is only for the types worker, prefill and decode
    - $if: ${usesMemoryService(svc) && sharedGPUs(svc) < 1}
      field: ${path}.resources.limits.gpu
      message: must be a whole number of at least 1 for the GPU memory service
    - $if: ${isEnabled(svc.?checkpoint)}
      field: ${path}.checkpoint
      message: enables a feature that this bundle does not support
    - $splice: ${failoverProblems(path, svc)}

  failoverProblems(path, svc):
    - $if: ${isEnabled(svc.?failover) && !(usesMemoryService(svc) && modeOf(svc.?gpuMemoryService) == modeOf(svc.?failover))}
      field: ${path}.failover
      message: needs gpuMemoryService, enabled and with the mode ${modeOf(svc.?failover)}
    - $if: ${failsOverInPod(svc) && shadowsOf(svc) != 1}
      field: ${path}.failover.numShadows
      message: must be 1 for the mode intraPod
    - $if: ${failsOverInPod(svc) && isGraph && !discoversPerContainer(self.metadata)}
      field: ${path}.failover
      message: "with the mode intraPod, the graph needs the annotation nvidia.com/dynamo-kube-discovery-mode: container"
    - $if: ${sharesMemoryAcrossPods(svc) && !onGrove}
      field: ${path}.gpuMemoryService.mode
      message: interPod is only for a graph that runs on Grove
    - $if: ${sharesMemoryAcrossPods(svc) && self.spec.?backendFramework.orValue('') != 'vllm'}
      field: ${path}.gpuMemoryService.mode
      message: "interPod needs spec.backendFramework: vllm"

  # These decide which cliques there are, and Grove lets no update change that.
  interPodChanges(path, old, svc):
    - $if: ${sharesMemoryAcrossPods(old) != sharesMemoryAcrossPods(svc)}
      field: ${path}.gpuMemoryService
      message: the mode interPod cannot be turned on or off
    - $first:
        - $if: ${failsOverAcrossPods(old) != failsOverAcrossPods(svc)}
          field: ${path}.failover
          message: the mode interPod cannot be turned on or off
        - $if: ${failsOverAcrossPods(svc) && shadowsOf(old) != shadowsOf(svc)}
          field: ${path}.failover.numShadows
          message: cannot change in the mode interPod
