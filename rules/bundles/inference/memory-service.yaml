kind: Library
description: The GPU memory service, which shares a worker's GPUs through a DRA claim. Here it is a sidecar.
public: [gpuToleration, usesMemoryService, modeOf, sharesMemoryAcrossPods, sharedGPUs, memoryServiceLacks, claimTemplate,
  claimTemplateSpec, memorySidecar]

sources:
  deviceClasses: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, when: "${params.dra != 'disabled'}"}

let:
  gpuToleration: {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

defs:
  usesMemoryService(svc): ${isEnabled(svc.?gpuMemoryService)}
  modeOf(feature): ${nonEmpty(feature.?mode).orValue('intraPod')}
  sharesMemoryAcrossPods(svc): ${usesMemoryService(svc) && modeOf(svc.?gpuMemoryService) == 'interPod'}
  sharedGPUs(svc): ${gpuCount(svc, ['limits', 'requests'])}
  deviceClassOf(svc): ${nonEmpty(svc.gpuMemoryService.?deviceClassName).orValue('gpu.nvidia.com')}
  claimTemplateName(svc): ${childName(svc.serviceName)}-gpu

  # Empty when the service's claim template can be made.
  memoryServiceLacks(svc):
    $first:
      - {$if: "${!featureOn('dra')}", $then: "DRA (resource.k8s.io), which is not served or is disabled"}
      - {$if: "${!deviceClasses.get(deviceClassOf(svc)).hasValue()}", $then: "the DeviceClass ${deviceClassOf(svc)}"}
      - ""

  claimTemplate(svc):
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata:
      name: ${claimTemplateName(svc)}
    spec: ${claimTemplateSpec(svc, 'gpus')}

  claimTemplateSpec(svc, request):
    spec:
      devices:
        requests:
          - name: ${request}
            exactly:
              deviceClassName: ${deviceClassOf(svc)}
              allocationMode: ExactCount
              count: ${sharedGPUs(svc)}

  # A patch for the pod.
  memorySidecar(svc, main, pod):
    $let:
      claim: {name: intrapod-shared-gpu}
      socketEnv: {name: GMS_SOCKET_DIR, value: /gms-intrapod-control}
      socketMount: {name: gms-intrapod-control, mountPath: /gms-intrapod-control}
    containers:
      - name: main
        env: ["${socketEnv}"]
        volumeMounts: ["${socketMount}"]
        resources:
          claims: ${(main.?resources.?claims.orValue([]) + [claim]).distinct()}
    initContainers:
      - name: gms-server
        image: ${main.?image}
        command: [python3, -m, gpu_memory_service.cli.server]
        restartPolicy: Always
        env: ["${socketEnv}"]
        volumeMounts: ["${socketMount}"]
        resources:
          claims: ["${claim}"]
        startupProbe:
          $if: ${!podsOf12}
          exec: {command: [test, -f, /gms-intrapod-control/gms-ready]}
          periodSeconds: 1
          failureThreshold: 300
    volumes: [{name: gms-intrapod-control, emptyDir: {}}]
    resourceClaims: [{name: "${claim.name}", resourceClaimTemplateName: "${claimTemplateName(svc)}"}]
    tolerations: ${(pod.?tolerations.orValue([]) + [gpuToleration]).distinct()}
