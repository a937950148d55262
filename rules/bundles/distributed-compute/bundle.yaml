apiVersion: operon.dev/v1alpha1
kind: Bundle
name: distributed-compute
description: Runs Ray, Spark, Dask and MPI clusters, in place of Domino's distributed-compute-operator.
public: [group, api, likeFormerOperator, app, components, prefix, spec, givenImage, imageName, block, takesOriginalCommand]

params:
  istioEnabled:
    type: boolean
    default: false
    description: Istio mode. When false, Istio's kinds are neither read nor written.
  launchStyle:
    type: string
    enum: [auto, original, current]
    default: auto
    description: >-
      original launches every cluster as the former operator did, faults and all. current takes the command lines of
      today's Ray and Dask, and auto chooses them by the image's tag.
  bitnamiImages:
    type: array
    items: {type: string}
    default: ["*bitnami*", "*:*-debian-*-r*"]
    description: Globs of the Spark images that start through Bitnami's entry point. Others are started with spark-class.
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
  likeFormerOperator: ${params.launchStyle == 'original'}

  app: ${self.kind.replace('Cluster', '').lowerAscii()} # ray, spark, dask or mpi
  componentsByApp: {ray: [head, worker], spark: [master, worker], dask: [scheduler, worker], mpi: [worker]}
  components: ${componentsByApp[app]}
  prefix: ${self.metadata.name}-${app}
  # Admission stores the defaults. Laying them on again keeps the rules working where it is switched off.
  spec: ${merge(givenSpec, missingDefaults)}
  givenImage: ${[spec.image.?registry, spec.image.?repository].compact().join('/')}:${spec.image.?tag.orValue('')}
  imageName: ${image(givenImage).full}

defs:
  # The head, master, scheduler or worker part of the spec.
  block(component): ${spec[?component].orValue({})}

  # Whether to take the former operator's command line. Releases from `removedIn` on refuse it.
  takesOriginalCommand(removedIn):
    $let:
      version: ${regex.extract(spec.image.tag, r'^v?([0-9]+\.[0-9]+(?:\.[0-9]+)?)(?:[-_.+@a-z].*)?$').orValue('')}
    $if: ${params.launchStyle == 'auto'}
    $then: ${isSemver(version, true) && semver(version, true).isLessThan(semver(removedIn))}
    $else: ${likeFormerOperator}
