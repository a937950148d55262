kind: Library
description: >-
  A service as its pods are built from it. Dynamo 1.2 builds them from the v1beta1 form, and a write through v1beta1 may
  respell the stored service. Every spelling resolves to the same value, so such a write rolls nothing.
public: [resolved, fingerprint]

let:
  # The annotations that steer the bundle. v1beta1 has no other place for them than the pod template.
  settings:
    - $splice: ${inheritedAnnotations.filter(key, key != 'nvidia.com/dynamo-discovery-backend' || !onGrove)}
    - nvidia.com/disable-image-pull-secret-discovery
    - nvidia.com/deployment-strategy

defs:
  resolved(svc, entry): "${podsOf12 ? normalForm(svc, entry) : svc}"

  # Everything about the pod is in extraPodSpec. frontendSidecar gives way to sidecarName, which names a container there.
  normalForm(svc, entry):
    $let:
      template: ${templateOf(svc, entry)}
      rebuilt: ${flatFields + switchedFeatures + ['frontendSidecar', 'sharedMemory', 'extraPodSpec', 'extraPodMetadata']}
      kind: ${betaType(svc)}
      main: ${templateMain(svc)}
      pod: ${template.spec.transformMap(field, value, type(value) == map || !empty(value), value)}
      envFrom: ${(givenMain(svc).?envFrom.orValue([]) + secretEnv(svc)).distinct()}
    $merge:
      - ${svc.omit(rebuilt).compact()}
      - ${svc.pick(switchedFeatures).transformMap(feature, settings, isEnabled(settings), settings)}
    annotations: ${nonEmpty(svc.?extraPodMetadata.?annotations.orValue({}).transformMap(key, value, key in settings, value))}
    componentType: ${nonEmpty(kind)}
    subComponentType: {$if: "${kind in ['prefill', 'decode']}", $then: "${kind}"}
    globalDynamoNamespace: ${svc.?globalDynamoNamespace.orValue(false)}
    sharedMemory:
      $first:
        - {$if: "${!hasSharedMemory(svc)}", disabled: true}
        - {$if: "${isSize(svc.?sharedMemory.?size)}", size: "${string(quantity(svc.sharedMemory.size))}"}
    sidecarName: ${sidecarOf(svc, entry)}
    compilationCache: ${cacheMounts(svc).first()}
    extraPodMetadata: ${nonEmpty(svc.?extraPodMetadata.orValue({}).compact())}
    extraPodSpec:
      $merge: ${pod.omit(['containers', 'initContainers', 'volumes'])}
      containers: ${nonEmpty(template.spec.containers.filter(c, c.name != 'main').map(c, plainContainer(c)))}
      initContainers: ${nonEmpty(pod.?initContainers.orValue([]).map(c, plainContainer(tidy(c))))}
      volumes: ${pod.?volumes.optMap(volumes, volumes.map(volume, plainVolume(volume)))}
      mainContainer:
        $merge: ${plainContainer(main).omit(['envFrom', 'volumeMounts'])}
        envFrom: ${nonEmpty(envFrom)}
        volumeMounts: ${nonEmpty(allMounts(svc, entry))}

  # In the template, mainContainer's mounts replace the flat ones. A pod gets both, and the caches last.
  allMounts(svc, entry):
    $let:
      noted: ${notedMounts(entry)}
      flat:
        - $for:
            mount: ${svc.?volumeMounts.orValue([]).map(m, asContainerMount(m))}
          # A cache that the template does not list takes nothing from another mount of its claim.
          $if: ${isListed(mount, cacheMounts(svc)) && !isListed(mount, noted)}
          $then: ${mount}
          $else: ${mendedMount(mount, noted)}
      mounts: ${(givenMain(svc).?volumeMounts.orValue([]) + flat).distinctBy(m, mountKey(m)).map(m, withoutFalse(m))}
    $do: ${mounts.sortBy(m, [isListed(m, cacheMounts(svc)), isListed(m, cachesOf(svc))])}

  withoutFalse(mount): ${mount.compact().transformMap(field, value, value != false, value)}

  plainContainer(container):
    $merge: ${container}
    env: ${container.?env.optMap(env, env.map(variable, variable.compact()))}

  plainVolume(volume):
    $merge:
      - ${volume}
      - $if: ${isQuantity(volume.?emptyDir.?sizeLimit.orValue(null))}
        emptyDir: {sizeLimit: "${string(quantity(volume.emptyDir.sizeLimit))}"}

  # What tells one generation of a service's pods from the next.
  fingerprint(svc, entry):
    $let:
      form: ${normalForm(svc, entry).omit(['replicas', 'scalingAdapter', 'annotations.nvidia.com/restartAt'])}
    $do: ${hash(form.compact())}
