kind: Library
description: Refuses a cluster whose children Kubernetes would refuse, and that would so be half built.
public: [labelWarnings, changesSpec, childProblems]

let:
  nameProblems:
    $let:
      name: ${self.metadata.name}
      # A pod's label holds its StatefulSet's name and 11 characters more.
      longest: ${52 - components.map(component, ('-' + app + '-' + component).size()).max()}
    $do:
      - $if: ${!name.matches('^[a-z][-a-z0-9]*$')}
        field: metadata.name
        message: must start with a letter and have no dot, since it names Services
      - $if: ${name.size() > longest}
        field: metadata.name
        message: may have at most ${longest} characters, since it names StatefulSets and their pods

  imageProblems:
    - $if: ${!empty(spec.image.?repository) && !empty(spec.image.?tag) && !isImage(givenImage)}
      field: spec.image
      message: ${toJSON(givenImage)} is no image; write the repository in lower case, and the tag as TAG or TAG@sha256:DIGEST
    - ${oneOf('image.pullPolicy', ['Always', 'IfNotPresent', 'Never'])}

  pathsOfPodLabels: ${['globalLabels', 'envoyFilterLabels'] + components.map(component, component + '.labels')}
  pathsOfSelectors:
    - $splice: ${components.map(component, component + '.nodeSelector')}
    - $splice: [networkPolicy.clientLabels, networkPolicy.dashboardLabels, networkPolicy.dashboardNamespaceLabels, driver.selector]

  labelProblems:
    - $for:
        path: ${pathsOfPodLabels + pathsOfSelectors}
        key, value: ${spec.at(path)}
      $splice:
        - ${wellFormed(path, key, format.qualifiedName().validate(key))}
        - ${wellFormed(path, value, format.labelValue().validate(value))}
    - $for:
        path: ${components.map(component, component + '.annotations')}
        key: ${spec.at(path).keys()}
      $do: ${wellFormed(path, key, format.qualifiedName().validate(key.lowerAscii()))}

  labelWarnings:
    - $for:
        path: ${pathsOfPodLabels}
        key, value: ${spec.at(path)}
      $if: ${key in selectorOf('worker') && value != clusterSelector[?key].orValue('')}
      field: spec.${path}
      message: ${key} keeps the cluster's own value, by which its pods are selected

  clientPortProblems:
    $let:
      path: additionalClientPorts
      ports: ${spec.?additionalClientPorts.orValue([])}
    $do:
      - $splice: ${unique(path, ports.map(p, p.?name.orValue('')).compact(), [])}
      - $splice: ${unique(path, ports.map(p, string(p.port) + '/' + nonEmpty(p.?protocol).orValue('TCP')), [])}
      - $for: {"i, p": "${ports}"}
        $let:
          item: ${path}.${i}
          target: ${p.?targetPort.orValue(0)}
        $splice:
          - {$if: "${ports.size() > 1}", $then: "${required(item + '.name')}"}
          - $given: {name: "${nonEmpty(p.?name)}"}
            $do: ${wellFormed(item + '.name', name, format.dns1123Label().validate(name))}
          - ${oneOf(item + '.protocol', ['TCP', 'UDP', 'SCTP'])}
          - $splice: ${portProblems([item + '.port'], 1)}
          - $if: "${type(target) == string ? target != '' && !isPortName(target) : target < 0 || target > 65535}"
            field: spec.${item}.targetPort
            message: must be a port's number, or its name of up to 15 letters, digits and -
          - $if: ${p.?nodePort.orValue(0) != 0}
            field: spec.${item}.nodePort
            message: cannot be set, since the Service is a ClusterIP

defs:
  isPortName(text): ${text.size() <= 15 && text.matches('^[a-z0-9]+(-[a-z0-9]+)*$') && text.matches('[a-z]')}

  # A stored cluster, or null. It can be labelled and paused whatever is wrong with it.
  changesSpec(stored): ${stored == null || stored.?spec.orValue({}) != givenSpec}

  # `additions` has, for each component, what the bundle adds to its pods: `containers` by name, `volumes` and `mounts`.
  childProblems(stored, additions):
    - {$if: "${stored == null}", $splice: "${nameProblems}"}
    - $if: ${changesSpec(stored)}
      $splice:
        - $splice: ${imageProblems + labelProblems + clientPortProblems + sharedPodProblems}
        - $for: {component: "${components}"}
          $splice: ${podProblems(component, additions[component])}
