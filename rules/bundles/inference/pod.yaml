kind: Library
description: The one pod builder behind Deployments, LeaderWorkerSets and Grove cliques. svc is resolved.
public: [probes, podSpec, withOrderedEnv, noQuantity]

let:
  probes: [livenessProbe, readinessProbe, startupProbe]

defs:
  podSpec(svc, node):
    $let:
      defaults: ${defaultPod(svc)}
      given: ${svc.?extraPodSpec.orValue({}).omit(['mainContainer']).compact()}
      mainDefaults: ${defaultContainer(svc, typeOf(svc))}
      mounts: ${mountsOf(svc, mainDefaults.?volumeMounts.orValue([]))}
      main: ${mainContainer(svc, mainDefaults, mounts)}
      containers: ${allContainers(svc, main, mounts)}
      pulled: "${podsOf12 ? containers + given.?initContainers.orValue([]) : [main, ?svc.?frontendSidecar]}"
    $as: PodSpec
    $pipe:
      - $merge: ["${defaults}", "${given}"]
        containers: ${containers}
        volumes: ${nonEmpty(podVolumes(svc, given.?volumes.orValue([]) + defaults.?volumes.orValue([]), mounts))}
      - $if: ${node.role == 'follower' && backendOf(svc) != ''}
        containers: [{name: main, livenessProbe: null, readinessProbe: null, startupProbe: null}]
      - $if: ${node.role != 'single'}
        $patch: ${multinodeLaunch(svc, node, main)}
      - $if: ${annotationOf(svc, 'nvidia.com/disable-image-pull-secret-discovery') != 'true'}
        imagePullSecrets: ${nonEmpty(pullSecretsFor(pulled.filter(c, has(c.image)).map(c, c.image)))}
      - $if: ${usesMemoryService(svc) && !sharesMemoryAcrossPods(svc)}
        $patch: ${memorySidecar(svc, main, it)}
      - $if: ${failsOverInPod(svc)}
        $then: ${withSpareEngine(svc, node, it)}
      - ${withOrderedEnv(svc, it)}

  # The user's own containers stay as they are written.
  withOrderedEnv(svc, pod):
    $let:
      users: ${namesOf(svc.?extraPodSpec.?containers.orValue([])).filter(name, name != svc.?sidecarName.orValue(''))}
    $merge: ${pod}
    containers:
      - $for:
          container: ${pod.containers}
        $merge: ${container}
        env: {$if: "${!(container.name in users)}", $then: "${inOrderOfUse(container.env)}"}

  allContainers(svc, main, mounts):
    $let:
      given: ${svc.?extraPodSpec.?containers.orValue([])}
      sidecar: ${svc.?sidecarName.orValue('')}
    $first:
      - $if: ${!podsOf12}
        $then: ${given + [main, ?svc.?frontendSidecar.optMap(s, frontendSidecar(svc, templateSidecar(s), []))]}
      - $if: ${sidecar != '' && !(sidecar in namesOf(given))}
        $then: ${fail('frontendSidecar names ' + sidecar + ', but the podTemplate has no such container beside main')}
      - "${[main] + given.map(c, c.name == sidecar ? frontendSidecar(svc, c, mounts) : c)}"

  mainContainer(svc, defaults, mounts):
    $let:
      given: ${svc.?extraPodSpec.?mainContainer.orValue({}).compact()}
    $pipe:
      - $merge: ["${defaults.omit(probes)}", "${given.omit(probes + ['resources'])}"]
        name: main
        livenessProbe: ${probeOf(svc, 'livenessProbe', defaults, given)}
        readinessProbe: ${probeOf(svc, 'readinessProbe', defaults, given)}
        startupProbe: ${given.?startupProbe.or(defaults.?startupProbe)}
        env: ${sortedEnv([defaults.env, ?given.?env, ?svc.?envs])}
        envFrom: ${nonEmpty(given.?envFrom.orValue([]) + secretEnv(svc))}
        resources: ${nonEmpty(containerResources(svc, given.?resources.orValue({})))}
        volumeMounts: ${nonEmpty(withSharedMemory(svc, mounts))}
      - $if: ${backendOf(svc) == 'vllm'}
        env: "${mergeBy('name', it.env, envList({?'VLLM_CACHE_ROOT': cacheRootOf(svc)}))}"
      - $if: ${sharesMemoryAcrossPods(svc) && !programWords(it).exists(word, word.matches('^--load[-_]format(=|$)'))}
        $then: ${withFlags(it, 'vllm', '--load-format gms')}

  probeOf(svc, probe, defaults, given):
    $if: ${podsOf12}
    $then: ${given[?probe].or(defaults[?probe])}
    $else: ${svc[?probe].or(tunedProbe(defaults[?probe], given[?probe]))}

  # given over the frontend's defaults. It gains those of the mounts that it lacks.
  frontendSidecar(svc, given, mounts):
    $let:
      defaults: ${defaultContainer(svc, 'frontend')}
      own: ${given.?volumeMounts.orValue([])}
      lacking: ${mounts.filter(m, !own.exists(o, o.name == m.name || o.mountPath == m.mountPath))}
    $merge: ["${defaults.omit(probes.filter(probe, probe in given))}", "${given}"]
    env: ${sortedEnv([defaults.env, ?given.?env])}
    volumeMounts: ${nonEmpty(own + lacking)}

  containerResources(svc, given):
    requests: ${nonEmpty(resourceList(svc, given, 'requests'))}
    limits: ${nonEmpty(resourceList(svc, given, 'limits'))}
    claims: ${nonEmpty((given.?claims.orValue([]) + svc.?resources.?claims.orValue([])).distinct())}

  resourceList(svc, given, side):
    $for:
      resource, amount: ${merge([given[?side], amountsOf(svc.?resources[?side].orValue({}))])}
    # The memory service gets its GPUs through a claim.
    $if: ${!(usesMemoryService(svc) && resource == 'nvidia.com/gpu') && !(sharesMemoryAcrossPods(svc) && isGPU(resource))}
    ${resource}:
      $if: ${isQuantity(amount)}
      $then: ${quantity(amount)}
      $else: ${fail(noQuantity(side, resource, amount))}

  noQuantity(side, resource, amount): 'resources.${side}: ${resource} is "${amount}", which is no quantity'
