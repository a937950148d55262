kind: Library
description: A v1beta1 component as a v1alpha1 service, and the entry that keeps the rest of it.
public: [alphaService, asFlatResources, betaEntry, saysSomething, alphaReplicaStatus]

let:
  betaOnly: [name, type, sharedMemorySize, scalingAdapter, experimental, compilationCache, podTemplate, frontendSidecar]
  alphaModes: {IntraPod: intraPod, InterPod: interPod}
  # The flat fields that main's give up as they are.
  movedFields: {env: envs, livenessProbe: livenessProbe, readinessProbe: readinessProbe}

defs:
  alphaService(component, entry):
    $let:
      kind: ${component.?type.orValue('')}
      isSubtype: ${kind in ['prefill', 'decode']}
      switchedOn:
        $merge:
          - $for:
              feature, settings: ${component.?experimental}
            ${feature}: {$merge: "${withMode(settings, alphaModes)}", enabled: true}
        scalingAdapter: {$if: "${has(component.scalingAdapter)}", enabled: true}
      switchedOff: ${entry.pick(switchedFeatures).transformMap(f, settings, !isEnabled(settings) && !(f in switchedOn), settings)}
    $merge:
      - ${component.omit(betaOnly)}
      - ${entry.pick(alphaOnly).transformMap(field, value, value != '', value)}
      - ${switchedOn}
      - ${switchedOff}
      - ${podFields(component, entry)}
    componentType: "${nonEmpty(isSubtype ? 'worker' : kind)}"
    subComponentType: "${nonEmpty(isSubtype ? kind : entry.?subComponentType.orValue(''))}"
    sharedMemory:
      $if: ${has(component.sharedMemorySize)}
      $first:
        - {$if: "${isSize(component.?sharedMemorySize)}", size: "${component.sharedMemorySize}"}
        - {$if: "${!hasSharedMemory(entry)}", $then: "${entry.sharedMemory}"}
        - disabled: true

  containersOf(component): ${component.?podTemplate.?spec.?containers.orValue([]).map(c, tidy(c))}

  # Only a sidecar that was written as v1alpha1's field becomes one again.
  fieldSidecar(component, entry):
    $if: ${has(entry.frontendSidecar) && component.?frontendSidecar.orValue('') == sidecarName}
    $then: ${named(containersOf(component), sidecarName)}

  podFields(component, entry):
    $let:
      sidecar: ${fieldSidecar(component, entry)}
      main: ${named(containersOf(component), 'main')}
      split: ${splitMain(main.orValue({}), component.?compilationCache, entry)}
      hadMainContainer: ${main.hasValue() && has(entry.?extraPodSpec.mainContainer)}
      pod:
        $merge: ${component.?podTemplate.?spec.orValue({}).omit(['containers'])}
        containers: ${nonEmpty(containersOf(component).filter(c, c.name != 'main' && c.name != sidecar.?name.orValue('')))}
        mainContainer: {$if: "${!empty(split.mainContainer) || hadMainContainer}", $then: "${split.mainContainer}"}
      metadata: ${component.?podTemplate.?metadata.orValue({}).pick(['labels', 'annotations']).compact()}
    $merge: ${split.omit(['mainContainer'])}
    extraPodSpec: {$if: "${!empty(pod) || entry.?extraPodSpec.orValue(null) == {}}", $then: "${pod}"}
    extraPodMetadata: {$if: "${!empty(metadata) || has(entry.extraPodMetadata)}", $then: "${metadata}"}
    frontendSidecar:
      $if: ${sidecar.hasValue()}
      image: ${sidecar.?image.orValue('')}
      args: ${sidecar.?args}
      envs: ${sidecar.?env}
      envFromSecret: ${soleSecret(sidecar)}

  # The flat fields, and what is left for mainContainer. A part that has not changed goes back to where it was written.
  splitMain(main, cache, entry):
    $let:
      hasOrigins: ${has(entry.?extraPodSpec.mainContainer)}
      given: ${givenMain(entry)}
      rebuilt: ${templateMain(entry)}
      unchanged: ${counterparts.filter(field, hasOrigins && rebuilt[?field] == main[?field])}
      secretIsBack: ${!empty(entry.?envFromSecret) && main.?envFrom.orValue([]) == secretEnv(entry)}
      resources: ${main.?resources.orValue({})}
      resourcesAreBack: ${has(entry.resources) && asContainerResources(entry.resources) == resources}
      mounts: ${splitMounts(main.?volumeMounts.orValue([]), cache, entry)}
    $merge:
      - $for:
          field, flat: ${movedFields}
        ${flat}: "${nonEmpty(field in unchanged ? entry[?flat] : main[?field])}"
    resources:
      $if: ${'resources' in unchanged || resourcesAreBack}
      $then: ${entry.?resources}
      $else: ${nonEmpty(asFlatResources(resources))}
    envFromSecret: {$if: "${secretIsBack || 'envFrom' in unchanged}", $then: "${nonEmpty(entry.?envFromSecret)}"}
    volumeMounts: ${nonEmpty(mounts.flat)}
    mainContainer:
      $merge:
        - ${main.omit(counterparts + ['name'])}
        - {$if: "${!secretIsBack}", envFrom: "${main.?envFrom}"}
        - ${given.pick(unchanged + ['name']).omit(['volumeMounts'])}
      volumeMounts: ${nonEmpty(mounts.given)}

  splitMounts(mounts, cache, entry):
    $let:
      caches:
        - $given: {cache: "${cache}"}
          name: ${cache.?pvcName.orValue('')}
          mountPoint: ${nonEmpty(cache.?mountPath)}
          useAsCompilationCache: true
      given: ${givenMain(entry).?volumeMounts.orValue([])}
      rebuilt: ${templateMain(entry).?volumeMounts.orValue([]).map(m, mountKey(m))}
      withoutCache: ${mounts.filter(m, !isListed(m, caches)).map(m, mountKey(m))}
      unchanged: >-
        ${has(entry.?extraPodSpec.mainContainer) && (rebuilt == withoutCache || (!empty(given) && given == mounts))}
      # A former cache that main still mounts is now an ordinary mount.
      ordinary: ${entry.?volumeMounts.orValue([]).filter(m, !isCache(m) || empty(given)).map(m, m.omit(['useAsCompilationCache']))}
      flat:
        $if: ${unchanged}
        $then: ${ordinary + caches}
        $else: ${(caches + mounts.map(m, asFlatMount(m))).distinctBy(m, mountKey(m))}
      notedCaches: ${cachesOf(entry)}
    given: "${unchanged ? given.map(m, mounts.filter(live, mountKey(live) == mountKey(m)).first().orValue(m)) : []}"
    flat:
      $if: ${notedCaches.size() > 1 && isListed(notedCaches[0], caches)}
      $then: ${notedCaches + flat.filter(m, !isListed(m, notedCaches))}
      $else: ${flat}

  asFlatMount(mount):
    name: ${mount.?name.orValue('')}
    mountPoint: ${nonEmpty(mount.?mountPath)}

  asFlatResources(resources):
    $merge:
      - $for:
          side: [requests, limits]
        $let:
          amounts: ${resources[?side].orValue({})}
        $if: ${!empty(amounts)}
        ${side}:
          cpu: ${amounts.?cpu}
          memory: ${amounts.?memory}
          gpu: ${amounts[?'nvidia.com/gpu']}
          custom: ${nonEmpty(amounts.omit(['cpu', 'memory', 'nvidia.com/gpu']))}
    claims: ${nonEmpty(resources.?claims)}

  # svc is what alphaService made of the component.
  betaEntry(component, svc):
    name: ${nonEmpty(component.?name)}
    frontendSidecar: {$if: "${!has(svc.frontendSidecar)}", $then: "${nonEmpty(component.?frontendSidecar)}"}
    experimental: {$if: "${component.?experimental.orValue(null) == {}}", $then: {}}
    podTemplate: {$if: "${has(component.podTemplate)}", $then: "${lostInAlpha(component, svc)}"}

  # An entry with only a name is still worth its place if it says that a template was first written as v1beta1.
  saysSomething(entry, component): >-
    ${!empty(entry.omit(['name'])) || (has(component.podTemplate) && !specNote.hasValue() && !statusNote.hasValue())}

  # What the service's template would lack of the component's, if anything.
  lostInAlpha(component, svc):
    $let:
      live: ${containersOf(component)}
      rebuilt: "${hasTemplate(svc) ? templateOf(svc, {}).spec.containers : []}"
      gainsMain: ${'main' in namesOf(rebuilt) && !('main' in namesOf(live))}
      reordered: ${namesOf(live) != namesOf(rebuilt).filter(name, name != 'main' || !gainsMain)}
      metadata: ${component.podTemplate.?metadata.orValue({}).omit(['labels', 'annotations']).compact()}
      sidecar: ${named(live, sidecarName).orValue({})}
      sidecarRest:
        $if: ${has(svc.frontendSidecar) && sidecar != named(rebuilt, sidecarName).orValue({})}
        $merge: ${sidecar.omit(['image', 'args', 'env', 'envFrom'])}
        envFrom: {$if: "${sidecar.?envFrom.orValue([]) != secretEnv(svc.frontendSidecar)}", $then: "${sidecar.?envFrom}"}
      others:
        - $for:
            container: ${live}
          $first:
            - {$if: "${container.name == sidecarName && sidecarRest.hasValue()}", $then: "${sidecarRest}"}
            - $if: ${reordered || (!has(svc.frontendSidecar) && container.name == component.?frontendSidecar.orValue(''))}
              name: ${container.name}
      main:
        - $for:
            main: ${[?named(live, 'main')]}
          $let:
            lacksMount: ${!has(main.volumeMounts) && has(named(rebuilt, 'main').volumeMounts)}
          $if: ${(!empty(others) || !empty(metadata) || live != rebuilt) && (has(main.volumeMounts) || main.size() == 1 || lacksMount)}
          $then: ${main.pick(['name', 'volumeMounts'])}
      kept: ${mergeBy('name', others, main).sortBy(c, namesOf(live).indexOf(c.name))}
    $if: ${!empty(kept) || !empty(metadata) || gainsMain || (empty(live) && empty(rebuilt))}
    metadata: ${nonEmpty(metadata)}
    spec: {containers: "${kept}"}

  # noted is what a status note kept of it.
  alphaReplicaStatus(status, noted):
    $let:
      names: ${status.?componentNames.orValue([])}
    $if: ${!empty(noted) && namesInBeta(noted) == names}
    $then:
      $merge: ${status.omit(['componentNames'])}
      componentName: ${noted.?componentName.orValue('')}
      componentNames: ${nonEmpty(noted.?componentNames)}
    $else:
      $merge: ${status}
      componentName: ${names.last().orValue('')}
