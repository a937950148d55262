kind: Library
description: The mounts of a service's main container, and the volumes of its pod.
public: [mountsOf, cacheRootOf, withSharedMemory, podVolumes]

let:
  sharedMemoryMount: {name: shared-memory, mountPath: /dev/shm}

defs:
  # Before shared memory. defaults are those of the service's type.
  mountsOf(svc, defaults):
    $let:
      given: ${svc.?extraPodSpec.?mainContainer.?volumeMounts.orValue([])}
      unshadowed: ${defaults.filter(mount, !given.exists(m, m.?mountPath == mount.?mountPath))}
    $if: ${podsOf12}
    $then: ${(unshadowed + given.map(m, withPath(svc, m))).distinctBy(m, m.mountPath)}
    $else: ${nonEmpty(given).orValue(defaults) + svc.?volumeMounts.orValue([]).map(m, withPath(svc, asContainerMount(m)))}

  # Admission lets only a compilation cache go without a path.
  withPath(svc, mount):
    $merge: ${mount}
    mountPath:
      $first:
        - ${nonEmpty(mount.?mountPath)}
        - {$if: "${backendOf(svc) == 'vllm'}", $then: /root/.cache/vllm}
        - ${fail('volume mount ' + mount.name + ' needs a mountPoint; only the compilation cache of vLLM has a default')}

  cacheRootOf(svc):
    $if: ${podsOf12}
    $then: ${svc.?compilationCache.optMap(cache, withPath(svc, cache).mountPath)}
    $else: ${nonEmpty(cachesOf(svc).first().?mountPoint)}

  withSharedMemory(svc, mounts):
    $if: ${hasSharedMemory(svc)}
    $then: ${mounts.filter(m, m.name != sharedMemoryMount.name && m.mountPath != sharedMemoryMount.mountPath) + [sharedMemoryMount]}
    $else: ${mounts}

  # A mount that names none of the given volumes names a claim.
  podVolumes(svc, given, mounts):
    $let:
      size: ${quantity(svc.?sharedMemory.?size.orValue(0))}
      sharedMemory:
        name: ${sharedMemoryMount.name}
        emptyDir: {medium: Memory, sizeLimit: "${size > quantity(0) ? size : quantity('8Gi')}"}
    $pipe:
      - $if: ${podsOf12}
        $then: ${mounts.map(m, named(given, m.name).orValue(claimVolume(m.name))) + given}
        $else: ${given + svc.?volumeMounts.orValue([]).map(m, claimVolume(m.name))}
      - ${it.distinctBy(v, v.name)}
      - $if: ${hasSharedMemory(svc)}
        $then: ${it.filter(v, v.name != sharedMemory.name) + [sharedMemory]}

  claimVolume(name):
    name: ${name}
    persistentVolumeClaim: {claimName: "${name}"}
