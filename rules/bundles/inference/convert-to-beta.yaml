kind: Library
description: A v1alpha1 service as a v1beta1 component, and the entry that keeps the rest of it.
public: [flatFields, counterparts, switchedFeatures, alphaOnly, betaType, betaComponent, withMode, sidecarOf, alphaEntry,
  betaReplicaStatus, namesInBeta, lostNames]

let:
  # The fields that become the pod template's main container, and their counterparts there.
  flatFields: [resources, envs, envFromSecret, volumeMounts, livenessProbe, readinessProbe]
  counterparts: [resources, env, envFrom, volumeMounts, livenessProbe, readinessProbe]
  experimentalFeatures: [gpuMemoryService, failover, checkpoint]
  switchedFeatures: ${experimentalFeatures + ['scalingAdapter']}
  alphaOnly: [dynamoNamespace, autoscaling, ingress, annotations, labels]
  respelt: [serviceName, componentType, subComponentType, sharedMemory, extraPodSpec, extraPodMetadata, frontendSidecar]
  betaModes: {intraPod: IntraPod, interPod: InterPod}

defs:
  betaType(svc):
    $if: ${typeOf(svc) == 'worker' && svc.?subComponentType.orValue('') in ['prefill', 'decode']}
    $then: ${svc.subComponentType}
    $else: ${typeOf(svc)}

  betaComponent(name, svc, entry):
    $let:
      template: ${templateOf(svc, entry)}
      experimental:
        $for:
          feature: ${experimentalFeatures}
        $if: ${isEnabled(svc[?feature])}
        ${feature}: ${withMode(svc[feature].omit(['enabled']), betaModes)}
    $merge: ${svc.omit(flatFields + switchedFeatures + alphaOnly + respelt)}
    name: ${name}
    type: ${nonEmpty(betaType(svc))}
    sharedMemorySize: ${sharedMemorySize(svc)}
    scalingAdapter: {$if: "${hasAdapter(svc)}", $then: {}}
    experimental: {$if: "${!empty(experimental) || has(entry.experimental)}", $then: "${experimental}"}
    compilationCache: "${cachesOf(svc).first().optMap(cache, {'pvcName': cache.name, ?'mountPath': nonEmpty(cache.?mountPoint)})}"
    podTemplate: {$if: "${hasTemplate(svc) || has(entry.podTemplate)}", $then: "${template}"}
    frontendSidecar: ${sidecarOf(svc, entry)}

  withMode(feature, modes):
    $merge: ${feature}
    mode: ${modes[?feature.?mode.orValue('')]}

  sharedMemorySize(svc):
    $first:
      - {$if: "${!hasSharedMemory(svc)}", $then: "0"}
      - {$if: "${isSize(svc.?sharedMemory.?size)}", $then: "${svc.sharedMemory.size}"}

  # The name of the container that is the frontend sidecar, if there is one.
  sidecarOf(svc, entry):
    $let:
      noted: ${entry.?frontendSidecar.orValue('')}
      isGone: >-
        ${noted in namesOf(entry.?podTemplate.?spec.?containers.orValue([]))
          && !(noted in namesOf(templateOf(svc, entry).spec.containers))}
    $first:
      - {$if: "${has(svc.frontendSidecar)}", $then: "${sidecarName}"}
      - {$if: "${type(noted) == string && noted != '' && !isGone}", $then: "${noted}"}

  alphaEntry(svc):
    $let:
      lost: ${lostInBeta(svc)}
      given: ${givenMain(svc)}
      overlaps: ${given.keys().exists(field, field == 'name' || (field in counterparts && field != 'envFrom'))}
    $merge:
      - ${lost}
      - $if: ${has(svc.?extraPodSpec.mainContainer) && (!specNote.hasValue() || !empty(lost) || overlaps)}
        $then: ${origins(svc)}

  lostInBeta(svc):
    $let:
      resources: "${svc.resources.transformMap(side, v, type(v) == map || !empty(v), type(v) == map ? v.compact() : v)}"
      comesBack: ${!empty(resources) && asFlatResources(asContainerResources(resources)) == resources}
    $merge:
      - ${svc.pick(['dynamoNamespace', 'annotations', 'labels', 'envFromSecret']).compact()}
      - ${svc.pick(['autoscaling', 'ingress', 'frontendSidecar'])}
      - ${svc.pick(switchedFeatures).transformMap(feature, settings, !isEnabled(settings), settings)}
    subComponentType: {$if: "${betaType(svc) == typeOf(svc)}", $then: "${nonEmpty(svc.?subComponentType)}"}
    sharedMemory: {$if: "${!hasSharedMemory(svc) && isSize(svc.sharedMemory.?size)}", $then: "${svc.sharedMemory}"}
    resources: {$if: "${has(svc.resources) && !comesBack}", $then: "${svc.resources}"}
    volumeMounts: {$if: "${cachesOf(svc).size() > 1}", $then: "${svc.volumeMounts}"}
    extraPodMetadata: {$if: "${has(svc.extraPodMetadata) && empty(svc.extraPodMetadata.compact())}", $then: {}}
    extraPodSpec: {$if: "${has(svc.extraPodSpec) && empty(svc.extraPodSpec)}", $then: {}}

  # Which parts of main were written flat, and which in mainContainer.
  origins(svc):
    $let:
      flat: ${svc.pick(flatFields).transformMap(field, value, type(value) == map || !empty(value), value)}
      given: ${givenMain(svc).pick(counterparts + ['name'])}
    $if: ${!empty(flat) || !empty(given)}
    $merge: ${flat}
    extraPodSpec: {mainContainer: "${given}"}

  betaReplicaStatus(status):
    $merge: ${status.omit(['componentName', 'componentNames'])}
    componentNames: ${nonEmpty(namesInBeta(status))}
  namesInBeta(status): ${nonEmpty(status.?componentNames).orValue([?nonEmpty(status.?componentName)])}

  # What a status note keeps of a replica status.
  lostNames(status):
    $if: ${status.?componentName.orValue('') != status.?componentNames.orValue([]).last().orValue('')}
    $then: ${status.pick(['componentName', 'componentNames'])}
