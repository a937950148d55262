kind: Library
description: >-
  The pod template that the fields of a v1alpha1 service amount to. v1beta1 shows this template, and the pods of
  Dynamo 1.2 are built from it. An entry is the service's part of a note; see notes.yaml.
public: [sidecarName, hasTemplate, templateOf, templateMain, givenMain, notedMounts, mendedMount, templateSidecar, namesOf, named,
  tidy, tunedProbe, secretEnv, soleSecret, amountsOf, asContainerResources, isCache, cachesOf, cacheMounts, asContainerMount,
  mountKey, isListed]

let:
  sidecarName: sidecar-frontend
  flatProbes: [livenessProbe, readinessProbe]

defs:
  hasTemplate(svc): >-
    ${['resources', 'livenessProbe', 'readinessProbe', 'extraPodMetadata', 'frontendSidecar'].exists(field, field in svc)
      || ['envs', 'envFromSecret', 'extraPodSpec'].exists(field, !empty(svc[?field]))
      || svc.?volumeMounts.orValue([]).exists(mount, !isCache(mount))}

  templateOf(svc, entry):
    $let:
      noted: ${entry.?podTemplate.?spec.?containers.orValue([])}
      main: ${mendedMain(svc, entry)}
      containers:
        - {$if: "${!has(entry.podTemplate) || main.size() > 1 || 'main' in namesOf(noted)}", $then: "${main}"}
        - $splice: ${svc.?extraPodSpec.?containers.orValue([]).map(c, tidy(c))}
        - {$if: "${has(svc.frontendSidecar)}", $then: "${mendedSidecar(svc.frontendSidecar, named(noted, sidecarName))}"}
    metadata: ${nonEmpty(merge([entry.?podTemplate.?metadata, svc.?extraPodMetadata]).compact())}
    spec:
      $merge: ${svc.?extraPodSpec.orValue({}).omit(['mainContainer'])}
      containers:
        $if: ${namesOf(noted).sort() == namesOf(containers).sort()}
        $then: ${containers.sortBy(c, namesOf(noted).indexOf(c.name))}
        $else: ${containers}

  # The flat fields, with mainContainer over them.
  templateMain(svc):
    $let:
      given: ${givenMain(svc)}
    $merge:
      - resources: ${nonEmpty(asContainerResources(svc.?resources.orValue({})))}
        envFrom: ${nonEmpty(secretEnv(svc))}
        volumeMounts: ${nonEmpty(svc.?volumeMounts.orValue([]).map(mount, asContainerMount(mount)))}
      - ${given.omit(flatProbes)}
    name: main
    env: ${nonEmpty(mergeBy('name', svc.?envs.orValue([]), given.?env.orValue([])))}
    livenessProbe: ${tunedProbe(svc.?livenessProbe, given.?livenessProbe)}
    readinessProbe: ${tunedProbe(svc.?readinessProbe, given.?readinessProbe)}

  givenMain(svc): ${tidy(svc.?extraPodSpec.?mainContainer.orValue({}))}

  # The flat list has only names and paths, and always has the cache. The entry says how the mounts were written.
  mendedMain(svc, entry):
    $let:
      main: ${templateMain(svc)}
      noted: ${notedMounts(entry)}
      strayCache: ${cacheMounts(svc).filter(cache, !isListed(cache, noted))}
      mounts: ${main.?volumeMounts.orValue([]).filter(m, !isListed(m, strayCache)).map(m, mendedMount(m, noted))}
    $if: ${has(entry.podTemplate) && !has(givenMain(svc).volumeMounts)}
    $then: {$merge: "${main.omit(['volumeMounts'])}", volumeMounts: "${nonEmpty(mounts)}"}
    $else: ${main}

  notedMounts(entry): ${named(entry.?podTemplate.?spec.?containers.orValue([]), 'main').?volumeMounts.orValue([])}

  mendedMount(mount, noted):
    $let:
      namesakes: ${noted.filter(m, m.name == mount.name)}
    $merge:
      - $first:
          - ${namesakes.filter(m, mountKey(m) == mountKey(mount)).first()}
          - {$if: "${namesakes.size() == 1}", $then: "${namesakes[0]}"}
      - ${mount}

  templateSidecar(sidecar):
    name: ${sidecarName}
    image: ${nonEmpty(sidecar.?image)}
    args: ${nonEmpty(sidecar.?args)}
    env: ${nonEmpty(sidecar.?envs)}
    envFrom: ${nonEmpty(secretEnv(sidecar))}

  mendedSidecar(sidecar, noted):
    $let:
      stillMeant: ${empty(sidecar.?envFromSecret) || soleSecret(noted) == sidecar.?envFromSecret}
    $merge:
      - ${templateSidecar(sidecar)}
      - ${tidy(noted.orValue({})).omit(['image', 'args', 'env', 'envFrom'])}
      - {$if: "${stillMeant}", envFrom: "${nonEmpty(noted.?envFrom)}"}

  # Containers

  namesOf(items): ${items.map(item, item.name)}
  named(items, name): ${items.filter(item, item.name == name).first()}

  # Without the empty values that Go clients write for what is unset, and with quantities in their canonical form.
  tidy(container):
    $let:
      resources: ${nonEmpty(container.?resources).orValue({}).compact()}
    $merge: ${container.omit(['resources']).transformMap(field, value, type(value) == map || !empty(value), value)}
    resources: "${nonEmpty(resources.transformMap(side, amounts, side == 'claims' ? amounts : canonical(amounts)))}"
  canonical(amounts): "${amounts.transformMap(resource, amount, isQuantity(amount) ? dyn(string(quantity(amount))) : amount)}"

  # A probe with the user's fields over it. In a probe and in its check, 0 and empty values mean unset.
  tunedProbe(probe, given): ${nonEmpty(merge([probe, setFields(given.orValue({})).transformMap(field, v, withoutUnset(v))]))}
  withoutUnset(value): "${type(value) == map ? setFields(value) : value}"
  setFields(object): ${object.compact().transformMap(field, value, value != 0, value)}

  secretEnv(holder):
    - $if: ${!empty(holder.?envFromSecret)}
      secretRef: {name: "${holder.envFromSecret}"}
  soleSecret(container):
    $if: ${container.?envFrom.orValue([]).size() == 1}
    $then: ${container.?envFrom[?0].?secretRef.?name}

  # Resources

  # One side of the flat resources, by resource name.
  amountsOf(side):
    $let:
      asked: ${side.compact()}
    $merge:
      - cpu: ${asked.?cpu}
        memory: ${asked.?memory}
        ${asked.?gpuType.orValue('nvidia.com/gpu')}: ${asked.?gpu}
      - ${asked.?custom}

  asContainerResources(resources):
    $merge:
      - $for:
          side: [requests, limits]
        $let:
          amounts: ${amountsOf(resources[?side].orValue({}))}
        ${side}: ${nonEmpty(canonical(amounts.transformMap(resource, amount, isQuantity(amount), amount)))}
    claims: ${nonEmpty(resources.?claims)}

  # Mounts

  isCache(mount): ${mount.?useAsCompilationCache.orValue(false)}
  cachesOf(svc): ${svc.?volumeMounts.orValue([]).filter(mount, isCache(mount))}
  # The compilation cache is the first of them. This gives its mount, in a list of one or none.
  cacheMounts(svc): ${[?cachesOf(svc).first()].map(cache, asContainerMount(cache))}
  asContainerMount(mount): {name: "${mount.name}", mountPath: "${mount.?mountPoint.orValue('')}"}
  # Of a flat mount or of a container's.
  mountKey(mount): ${[mount.?name.orValue(''), mount.?mountPath.or(mount.?mountPoint).orValue('')]}
  isListed(mount, mounts): ${mounts.exists(other, mountKey(other) == mountKey(mount))}
