apiVersion: operon.dev/v1alpha1
kind: Bundle
name: distributed-compute
description: Runs Ray, Spark, Dask and MPI clusters, in place of Domino's distributed-compute-operator.

params:
  istioEnabled:
    type: boolean
    default: false
    description: Istio mode. When false, Istio's kinds are neither read nor written.
  launchStyle:
    type: string
    enum: [auto, original, current]
    default: auto
    description: The command lines of Ray and Dask. auto takes original where the image's tag is a version that accepts it.
  mpiInitImage:
    type: string
    default: ""
    description: Image of the MPI init container. MPI workers wait until it is set.
  mpiSyncImage:
    type: string
    default: ""
    description: Image of the MPI sync sidecar. MPI workers wait until it is set.

let:
  group: distributed-compute.dominodatalab.com
  api: ${group}/v1alpha1

  app: ${self.kind.replace('Cluster', '').lowerAscii()} # ray, spark, dask or mpi
  componentsByApp: {ray: [head, worker], spark: [master, worker], dask: [scheduler, worker], mpi: [worker]}
  components: ${componentsByApp[app]}
  prefix: ${self.metadata.name}-${app}
  # Admission stores the defaults. Laying them on again keeps the rules working where it is switched off.
  spec: ${merge(givenSpec, missingDefaults)}
  imageName: ${image([spec.image.?registry, spec.image.repository].compact().join('/') + ':' + spec.image.tag).full}

  # A StatefulSet's selector is immutable and its other labels reach the pods, so these are the former operator's, exactly.
  clusterSelector:
    app.kubernetes.io/name: ${app}
    app.kubernetes.io/instance: ${self.metadata.name}
  baseLabels:
    $merge: ${clusterSelector}
    app.kubernetes.io/version: ${spec.image.tag}
    app.kubernetes.io/managed-by: distributed-compute-operator
  commonLabels: ${merge([baseLabels, spec.?globalLabels])}
  clientLabels: ${spec.networkPolicy.?clientLabels.orValue({})}

defs:
  selectorOf(component):
    $merge: ${clusterSelector}
    app.kubernetes.io/component: ${component}
  baseLabelsOf(component):
    $merge: ${baseLabels}
    app.kubernetes.io/component: ${component}
  labelsOf(component): ${merge([baseLabelsOf(component), spec.?globalLabels])}

  # The head, master, scheduler or worker part of the spec.
  block(component): ${spec[?component].orValue({})}

  # Whether to launch as the former operator did. Releases from `removedIn` on refuse those commands.
  launchesAsOriginal(removedIn):
    $let:
      version: ${regex.extract(spec.image.tag, r'^v?([0-9]+\.[0-9]+(?:\.[0-9]+)?)(?:[-_.+a-z].*)?$').orValue('')}
    $if: ${params.launchStyle == 'auto'}
    $then: ${isSemver(version, true) && semver(version, true).isLessThan(semver(removedIn))}
    $else: ${params.launchStyle == 'original'}
