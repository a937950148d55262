kind: Library
description: What a DPUDeployment refers to, whether that fits on a DPU, and the mark that keeps it from being deleted.
public: [dependencies, dependencyProblems, shortfalls, templateOf, configurationOf, isMarked, markOrRelease]

let:
  userLabel: dpu.nvidia.com/consumed-by-dpudeployment-name
  inUseFinalizer: dpu.nvidia.com/dpudeployment

  candidates: ${bfbs.list(ns) + flavors.list(ns) + templates.list(ns) + configurations.list(ns)}
  # What the deployment refers to now, and what it marked earlier.
  dependencies: ${candidates.filter(o, refersTo(self, o) || o.label(userLabel).orValue('') == name)}

  dependencyProblems:
    - $if: ${!bfbs.get(self.spec.dpus.bfb).hasValue()}
      $then: BFB ${self.spec.dpus.bfb} does not exist
    - $if: ${!flavors.get(self.spec.dpus.flavor).hasValue()}
      $then: DPUFlavor ${self.spec.dpus.flavor} does not exist
    - $for:
        service, ref: ${self.spec.services}
      $splice:
        - ${problemWith(service, 'DPUServiceTemplate ' + ref.serviceTemplate, templates.get(ref.serviceTemplate))}
        - ${problemWith(service, 'DPUServiceConfiguration ' + ref.serviceConfiguration, configurations.get(ref.serviceConfiguration))}

  flavor: ${flavors.get(self.spec.dpus.flavor).value().?spec.orValue({})}
  # Everything that takes from the flavor's resources: the system, and each service.
  demands:
    - ${flavor.?systemReservedResources}
    - $splice: ${self.spec.services.keys().map(service, templateOf(service).?resourceRequirements.orValue({}))}
  shortfalls:
    - $for:
        resource: ${(demands.map(d, d.keys()).flatten() + flavor.?dpuResources.keys()).distinct().sort()}
      $let:
        lack: ${sumQuantities(demands.map(d, d[?resource])) - quantity(flavor.dpuResources[?resource].orValue(0))}
      $if: ${has(flavor.dpuResources) && lack > quantity(0)}
      $then: ${string(lack)} of ${resource}

defs:
  templateOf(service): ${templates.get(self.spec.services[service].serviceTemplate).value().spec}
  configurationOf(service): ${configurations.get(self.spec.services[service].serviceConfiguration).value().spec}

  problemWith(service, title, found):
    $first:
      - $if: ${!found.hasValue()}
        $then: ${title} does not exist
      - $if: ${found.value().spec.deploymentServiceName != service}
        $then: ${title} is for the service ${found.value().spec.deploymentServiceName}, not ${service}

  refersTo(deployment, object):
    $let:
      referred:
        BFB: ["${deployment.spec.dpus.bfb}"]
        DPUFlavor: ["${deployment.spec.dpus.flavor}"]
        DPUServiceTemplate: ${deployment.spec.services.values().map(s, s.serviceTemplate)}
        DPUServiceConfiguration: ${deployment.spec.services.values().map(s, s.serviceConfiguration)}
    $do: ${has(deployment.spec) && object.metadata.name in referred[object.kind]}

  # A deployment that is being deleted needs its dependencies until its last child is gone.
  tornDown(deployment):
    $let:
      owned: ${ownerLabelOf(deployment)}
    $do: >-
      ${deployment.deleting() &&
        empty(chains.list(ns, owned) + interfaces.list(ns, owned) + services.list(ns, owned) + dpuSets.list(ns, owned))}

  isMarked(object): ${object.label(userLabel).hasValue() || inUseFinalizer in object.metadata.?finalizers.orValue([])}

  # A patch that marks the object if any deployment uses it, and releases it if none does.
  markOrRelease(object):
    $let:
      users: ${names(deployments.list(ns).filter(d, refersTo(d, object) && !tornDown(d)))}
      preferred: ${[?object.label(userLabel), name] + users} # the label stays with its user for as long as it can
      finalizers: ${object.metadata.?finalizers.orValue([])}
    $first:
      - $if: ${!empty(users)}
        metadata:
          labels:
            ${userLabel}: ${preferred.filter(user, user in users)[0]}
          finalizers: # the API server adds none to an object that is being deleted
            $if: ${!object.deleting()}
            $then: ${(finalizers + [inUseFinalizer]).distinct()}
      - $if: ${isMarked(object)}
        metadata:
          labels:
            ${userLabel}: null
          finalizers: ${finalizers.filter(f, f != inUseFinalizer)}
