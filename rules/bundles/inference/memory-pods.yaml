kind: Library
description: >-
  The GPU memory service as a pod of its own beside the engines, on each node of a Grove scaling group.
  They share the node's GPUs through a claim, and sockets through a folder of the host.
public: [serverPod, enginePod]

let:
  socketFolder: /run/gms/shared
  serverScript: |
    rm -f ${socketFolder}/gms_*.sock
    exec python3 -m gpu_memory_service.cli.server

defs:
  serverPod(svc, rank):
    $let:
      # The server opens two sockets for each GPU. A pattern that matches nothing stays one word.
      allSockets: 'set -- ${socketFolder}/gms_*.sock; [ "$#" -ge ${2 * sharedGPUs(svc)} ]'
    $as: PodSpec
    $pipe:
      - ${podSpec(svc, singleNode)}
      - containers: [{name: main, livenessProbe: null, readinessProbe: null, startupProbe: null}]
      - containers:
          - name: main
            command: [bash, -c]
            args: ["${serverScript}"]
            startupProbe:
              {exec: {command: [sh, -c, "${allSockets}"]}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
      - $patch: ${sharedSockets(it, rank)}
      - ${withOrderedEnv(svc, it)}

  enginePod(svc, rank):
    $let:
      role:
        $first:
          - {$if: "${!isMultinode(svc)}", $then: single}
          - {$if: "${rank == 0}", $then: leader}
          - follower
    $as: PodSpec
    $pipe:
      - "${podSpec(svc, {'role': role, 'rank': rank})}"
      - containers:
          - name: main
            env:
              - name: ENGINE_ID
                valueFrom: {fieldRef: {fieldPath: "metadata.labels['grove.io/podclique-pod-index']"}}
                $$patch: replace
              - {name: FAILOVER_LOCK_PATH, value: "${socketFolder}/failover.lock"}
              - {name: DYN_SYSTEM_STARTING_HEALTH_STATUS, value: notready}
              - {name: DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS, $$patch: delete}
      - $patch: ${sharedSockets(it, rank)}
      - ${withOrderedEnv(svc, it)}
      # An engine that ends takes its group with it; see the rule failover-cascade.
      - $if: ${failsOverAcrossPods(svc)}
        restartPolicy: Never

  sharedSockets(pod, rank):
    $let:
      mount:
        name: gms-shared
        mountPath: ${socketFolder}
        subPathExpr: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)/rank-${rank}
    containers:
      - name: main
        env:
          - {name: DYN_VLLM_GMS_SHADOW_MODE, value: "true"}
          - {name: GMS_SOCKET_DIR, value: "${socketFolder}"}
        volumeMounts: ["${mount}"]
    initContainers:
      - name: fix-gms-perms
        image: ${named(pod.containers, 'main').?image}
        command: [sh, -c, "chmod 1777 ${socketFolder}"]
        securityContext: {runAsUser: 0, runAsNonRoot: false}
        volumeMounts: ["${mount}"]
    volumes:
      - name: gms-shared
        hostPath: {path: /run/gms, type: DirectoryOrCreate}
    tolerations: ${(pod.?tolerations.orValue([]) + [gpuToleration]).distinct()}
