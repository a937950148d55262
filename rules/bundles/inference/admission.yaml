kind: Admission
name: graph-defaults
watch: {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, namespace: "${params.restrictedNamespace}"}
operations: [create]
mutate:
  - $if: ${!self.annotation('nvidia.com/dynamo-operator-origin-version').hasValue()}
    metadata:
      annotations: {nvidia.com/dynamo-operator-origin-version: "${params.operatorVersion}"}
  - $for:
      name, svc: ${declaredServices}
    $if: ${!has(svc.replicas)}
    spec:
      services:
        ${name}: {replicas: 1}
---
kind: Admission
name: graph-checks
watch: {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, namespace: "${params.restrictedNamespace}"}
exclude:
  - when: ${exemptFromChecks}

let:
  spec: ${self.?spec.orValue({})}
  strategy: ${spec.?restart.?strategy.orValue({})}

  metadataProblems:
    - $if: ${self.annotation('nvidia.com/dynamo-operator-origin-version').optMap(v, !isSemver(v, true))}
      field: metadata.annotations[nvidia.com/dynamo-operator-origin-version]
      message: must be a semantic version, such as 1.1.0
    - $if: ${self.annotation('nvidia.com/dynamo-kube-discovery-mode').optMap(mode, !(mode in ['pod', 'container']))}
      field: metadata.annotations[nvidia.com/dynamo-kube-discovery-mode]
      message: must be pod or container
    - ${executorProblem('metadata', self.metadata)}

  claimProblems:
    - $for:
        i, pvc: ${claims}
      $first:
        - {$if: "${empty(pvc.?name)}", field: "spec.pvcs[${i}].name", message: must not be empty}
        - $if: ${pvc.?create.orValue(false) && (empty(pvc.?storageClass) || empty(pvc.?volumeAccessMode) || !isSize(pvc.?size))}
          field: spec.pvcs[${i}]
          message: needs storageClass, volumeAccessMode and a size above 0 when create is true

  restartProblems:
    - $if: ${!empty(strategy.?order)}
      $first:
        - $if: ${strategy.?type.orValue('') == 'Parallel'}
          field: spec.restart.strategy.order
          message: cannot be given with the type Parallel
        - $if: ${strategy.order.sort() != serviceNames}
          field: spec.restart.strategy.order
          message: "must name each service once: ${serviceNames.join(', ')}"

  # From the broadest to the narrowest.
  domains: ${topologyProfile.?spec.?levels.orValue([]).map(level, level.domain)}
  graphDomain: ${spec.?topologyConstraint.?packDomain.orValue('')}
  topologyProblems:
    $if: ${!topologyProfile.hasValue()}
    $then:
      - field: spec.topologyConstraint.topologyProfile
        message: there is no ${profileKind} ${profileName}
    $else:
      - ${domainProblem('spec', spec)}
      - $for:
          name, svc: ${declaredServices}
        $do: ${domainProblem('spec.services.' + name, svc)}

  oldServices: ${oldObject.?spec.?services.orValue({})}
  updateProblems:
    - ${backendProblem(oldObject)}
    - $if: ${oldServices.keys() != serviceNames}
      field: spec.services
      message: services cannot be added or removed; create a new graph
    - $if: ${oldObject.?spec.?topologyConstraint != spec.?topologyConstraint}
      field: spec.topologyConstraint
      message: cannot change
    - $if: ${oldObject.?spec.?restart.?id != spec.?restart.?id && updateIsOpen(oldObject)}
      field: spec.restart.id
      message: cannot change during a rolling update
    - $for:
        name: ${serviceNames.filter(name, name in oldServices)}
      $let:
        old: ${oldServices[name]}
        svc: ${declaredServices[name]}
      $splice:
        - $if: ${isMultinode(old) != isMultinode(svc)}
          field: spec.services.${name}.multinode
          message: a service cannot change between one node and several
        - $if: ${old.?topologyConstraint != svc.?topologyConstraint}
          field: spec.services.${name}.topologyConstraint
          message: cannot change
        - $splice: ${interPodChanges('spec.services.' + name, old, svc)}
        - $if: ${hasAdapter(svc) && replicasOf(old) != replicasOf(svc) && !mayScale(name, svc)}
          field: spec.services.${name}.replicas
          message: belongs to the scaling adapter; scale the DynamoGraphDeploymentScalingAdapter ${childName(name)} instead

defs:
  domainProblem(path, holder):
    $let:
      domain: ${holder.?topologyConstraint.?packDomain.orValue('')}
    $if: ${domain != ''}
    $first:
      - $if: ${!(domain in domains)}
        field: ${path}.topologyConstraint.packDomain
        message: "must be a level of the ${profileKind}: ${domains.join(', ')}"
      - $if: ${domains.indexOf(domain) < domains.indexOf(graphDomain)}
        field: ${path}.topologyConstraint.packDomain
        message: must not be broader than the graph's ${graphDomain}

  # Without operatorPrincipal, operon's own write is known by its value: the replicas that the adapter asks for.
  mayScale(name, svc):
    $first:
      - {$if: "${request.userInfo.username.matches('^system:serviceaccount:[^:]+:planner-serviceaccount$')}", $then: true}
      - {$if: "${params.operatorPrincipal != ''}", $then: "${request.userInfo.username == params.operatorPrincipal}"}
      - ${liveAdapters.get(childName(name)).?spec.?replicas.orValue(-1) == replicasOf(svc)}

  # The length of the names from which Grove builds those of a service's pods.
  groveNameLength(name, svc): "${(podsOf12 ? shortSetName : graphName).size() + nameCost(name, svc)}"

validate:
  - {$if: "${empty(declaredServices)}", field: spec.services, message: must have at least one service}
  - $splice: ${metadataProblems + claimProblems + restartProblems}
  - $for:
      name, svc: ${declaredServices}
    $splice:
      - $splice: ${serviceProblems('spec.services.' + name, svc)}
      - $if: ${has(svc.topologyConstraint) && !has(spec.topologyConstraint)}
        field: spec.services.${name}.topologyConstraint
        message: needs spec.topologyConstraint to name a topologyProfile
      - $if: ${!has(svc.topologyConstraint) && has(spec.topologyConstraint) && graphDomain == ''}
        field: spec.services.${name}.topologyConstraint
        message: is required, since spec.topologyConstraint has no packDomain
      - $if: ${onGrove && groveNameLength(name, svc) > 45}
        field: spec.services.${name}
        message: >-
          with the graph's name it makes ${groveNameLength(name, svc)} characters, and Grove takes 45; shorten
          ${podsOf12 ? 'the name of the service' : 'either, or set operatorVersion to 1.2.0, which shortens the first'}
      - $if: ${typeOf(svc) == 'epp' && !inferencePoolAPI.served}
        field: spec.services.${name}.componentType
        message: an epp needs the API group inference.networking.k8s.io, which the cluster does not serve
  - {$if: "${oldObject == null && onGrove && has(spec.topologyConstraint)}", $splice: "${topologyProblems}"}
  - {$if: "${oldObject != null}", $splice: "${updateProblems}"}

warn:
  - $for:
      name, svc: ${declaredServices}
    $splice:
      - $if: ${!empty(svc.?dynamoNamespace)}
        field: spec.services.${name}.dynamoNamespace
        message: is ignored; the service runs in ${dynamoNamespaceOf(svc)}
      - $if: ${has(svc.autoscaling)}
        field: spec.services.${name}.autoscaling
        message: is ignored; enable scalingAdapter and point an autoscaler at the adapter
---
kind: Admission
name: component-checks
watch: {apiVersion: nvidia.com/v1alpha1, kind: DynamoComponentDeployment, namespace: "${params.restrictedNamespace}"}
exclude:
  - when: ${exemptFromChecks}
validate:
  - $splice: ${serviceProblems('spec', withoutNulls(self.?spec.orValue({})))}
  - $if: ${oldObject != null}
    $splice:
      - ${backendProblem(oldObject)}
      - $splice: ${interPodChanges('spec', oldObject.?spec.orValue({}), self.?spec.orValue({}))}
