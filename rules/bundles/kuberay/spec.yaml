kind: Library
description: Reads the spec of a cluster, whether a RayCluster, a RayJob or a RayService holds it.
public: [spec, head, groups, origin, autoscaling, autoscaler, faultTolerant, headOf, rayContainerOf, startParamsOf, portOf, variableOf,
  rayIsAtLeast, isGPU, shapeNote, shapeOf]

let:
  spec: ${cleanSpec(writtenSpec)}
  writtenSpec:
    $first:
      - {$if: "${self.kind == 'RayJob'}", $then: "${self.spec.?rayClusterSpec.orValue({})}"}
      - {$if: "${self.kind == 'RayService'}", $then: "${self.spec.rayClusterConfig}"}
      - ${self.spec}
  head: ${spec.headGroupSpec}
  groups: ${spec.?workerGroupSpecs.orValue([])}
  origin: ${self.label('ray.io/originated-from-crd').orValue('RayCluster')}
  autoscaling: ${spec.?enableInTreeAutoscaling.orValue(false)}
  autoscaler: ${spec.?autoscalerOptions.orValue({})}
  faultTolerant: ${has(spec.gcsFaultToleranceOptions) || self.annotation('ray.io/ft-enabled').orValue('').lowerAscii() == 'true'}
  rayVersion: ${regex.extract(spec.?rayVersion.orValue(''), r'^\s*v?([0-9]+\.[0-9]+(?:\.[0-9]+)?)').orValue('')}

  # The annotation in which a head Pod, or a RayService's cluster, notes the shape for which it was made.
  shapeNote: operon.dev/ray-shape
  shapeless:
    - suspend
    - upgradeStrategy
    - headGroupSpec.template.spec.tolerations
    - headGroupSpec.template.spec.schedulingGates
    - workerGroupSpecs.replicas
    - workerGroupSpecs.minReplicas
    - workerGroupSpecs.maxReplicas
    - workerGroupSpecs.scaleStrategy.workersToDelete
    - workerGroupSpecs.template.spec.tolerations
    - workerGroupSpecs.template.spec.schedulingGates

defs:
  headOf(cluster): ${cleanGroup(cluster.spec.headGroupSpec)}
  rayContainerOf(group): ${group.template.spec.containers[0]}
  startParamsOf(group): ${group.?rayStartParams.orValue({})}
  variableOf(container, variable): ${container.?env.orValue([]).filter(v, v.name == variable).first()}
  portOf(container, portName, usual): >-
    ${container.?ports.orValue([]).filter(port, port.?name.orValue('') == portName).first().?containerPort.orValue(usual)}

  rayIsAtLeast(version): ${isSemver(rayVersion, true) && !semver(rayVersion, true).isLessThan(semver(version))}
  isGPU(resource): ${resource.endsWith('gpu') || resource.matches(r'^nvidia\.com/mig-[0-9]+g\.[0-9]+gb$')}

  # A hash of what cannot change in running Pods. Clients respell specs, so it is blind to empty values and to notation.
  shapeOf(clusterSpec): >-
    ${hash(clusterSpec.omit(shapeless).leaves().transformMap(path, value,
      takesQuantity(path) && isQuantity(value) ? dyn(inDecimal(value)) : value))}
  takesQuantity(path): >-
    ${path.matches(r'\.(limits|requests|overhead)\.|\.(sizeLimit|divisor)$|^(headGroupSpec|workerGroupSpecs\.[0-9]+)\.resources\.')}
  # A product has the notation of its first term, so 1Gi and 1073741824 give the same text.
  inDecimal(amount): ${string(quantity(1) * quantity(amount))}
