kind: Library
description: Checks the parts of a spec that go into pods as they are.
public: [sharedPodProblems, podProblems]

let:
  # The CRDs leave the inside of these open.
  typesInSpec: {podSecurityContext: PodSecurityContext, envVars: EnvVar}
  typesInBlock:
    resources: ResourceRequirements
    affinity: Affinity
    securityContext: SecurityContext
    tolerations: Toleration
    initContainers: Container
    volumes: Volume
    volumeMounts: VolumeMount
    volumeClaimTemplates.spec: PersistentVolumeClaimSpec

  sharedPodProblems:
    - $splice: ${mistyped('', typesInSpec)}
    - $given: {account: "${nonEmpty(spec.?serviceAccount.name)}"}
      $do: ${wellFormed('serviceAccount.name', account, format.dns1123Subdomain().validate(account))}
    - $for: {"i, v": "${spec.?envVars}"}
      $splice:
        - $if: ${!v.name.matches('^[ -<>-~]+$')}
          field: spec.envVars.${i}.name
          message: must be printable ASCII with no =
        - $if: ${!empty(v.?value) && !empty(v.?valueFrom)}
          field: spec.envVars.${i}
          message: has both value and valueFrom

defs:
  podProblems(component, added):
    $let:
      wrongTypes: ${mistyped(component + '.', typesInBlock)}
    $if: ${empty(wrongTypes)}
    $then: ${resourceProblems(component) + containerProblems(component, added) + volumeProblems(component, added)}
    $else: ${wrongTypes}

  mistyped(stem, types):
    - $for:
        path, typeName: ${types}
        value: ${[spec.at(stem + path).orValue([])].flatten()}
        problem: ${typeProblems(value, typeName)}
      field: spec.${stem}${path}
      message: ${problem}

  resourceProblems(component):
    - $for:
        resource, request: ${block(component).?resources.requests}
      $given:
        fault: ${requestFault(resource, quantity(request), block(component).resources.?limits[?resource].optMap(limit, quantity(limit)))}
      field: spec.${component}.resources.requests
      message: ${resource} ${fault}

  requestFault(resource, request, limit):
    $let:
      isExact: ${resource.startsWith('hugepages-') || (resource.contains('/') && !resource.contains('kubernetes.io/'))}
    $first:
      - {$if: "${request < quantity(0)}", $then: is negative}
      - {$if: "${request > limit.orValue(request)}", $then: is above its limit}
      - {$if: "${isExact && limit != optional.of(request)}", $then: needs a limit of the same amount}

  containerProblems(component, added):
    - $splice: ${nameListProblems(component + '.initContainers', added.containers)}
    - $for: {"i, container": "${block(component).?initContainers}"}
      $do: ${required(component + '.initContainers.' + string(i) + '.image')}

  volumeProblems(component, added):
    $let:
      node: ${block(component)}
      mounts: ${node.?volumeMounts.orValue([])}
      volumes: ${node.?volumes.orValue([]) + node.?volumeClaimTemplates.orValue([]) + added.volumes}
    $do:
      - $splice: ${nameListProblems(component + '.volumes', added.volumes.map(v, v.name))}
      - $splice: ${nameListProblems(component + '.volumeClaimTemplates', [])}
      - $for: {"i, claim": "${node.?volumeClaimTemplates}", field: [accessModes, resources.requests.storage]}
        $do: ${required(component + '.volumeClaimTemplates.' + string(i) + '.spec.' + field)}
      - $splice: ${unique(component + '.volumeMounts', mounts.map(m, m.mountPath), added.mounts.map(m, m.mountPath))}
      - $splice: ${unique('kerberosKeytab.mountPath', added.mounts.map(m, m.mountPath), [])}
      - $for:
          path: [volumeMounts, initContainers.volumeMounts]
          mount: ${node.at(path).orValue([]).flatten()}
        $if: ${!volumes.exists(v, v.name == mount.?name.orValue(''))}
        field: spec.${component}.${path}
        message: no volume or claim template is named ${toJSON(mount.?name.orValue(''))}

  nameListProblems(path, taken):
    $let:
      names: ${spec.at(path).orValue([]).map(item, item.name)}
    $do:
      - $splice: ${unique(path, names, taken)}
      - $for: {name: "${names}"}
        $do: ${wellFormed(path, name, format.dns1123Label().validate(name))}
