kind: Library
description: The checks of the API that the kinds share. Each gives problems, or nothing. A path is relative to spec.
public: [commonProblems, scalingProblems, required, atLeast, atMost, oneOf, wellFormed, unique, portProblems]

let:
  commonProblems:
    - ${required('image.repository')}
    - ${required('image.tag')}
    - ${atLeast('worker.replicas', 0)}
    - ${oneOf('istioMutualTLSMode', ['UNSET', 'DISABLE', 'PERMISSIVE', 'STRICT'])}
    - {$if: "${has(spec.kerberosKeytab)}", $then: "${required('kerberosKeytab.contents')}"}
    - {$if: "${has(spec.kerberosKeytab)}", $then: "${required('kerberosKeytab.mountPath')}"}

  scalingProblems:
    - ${required('worker.resources.requests.cpu')}
    - ${required('worker.resources.requests.memory')}
    - ${atLeast('autoscaling.minReplicas', 1)}
    - ${atLeast('autoscaling.maxReplicas', math.greatest(1, spec.?autoscaling.minReplicas.orValue(1)))}
    - ${atLeast('autoscaling.averageCPUUtilization', 1)}
    - ${atLeast('autoscaling.averageMemoryUtilization', 1)}
    - ${atLeast('autoscaling.scaleDownStabilizationWindowSeconds', 0)}

defs:
  required(path):
    $let:
      value: ${spec.at(path).orValue('')}
    $if: "${empty(type(value) == string ? value.trim() : value)}"
    field: spec.${path}
    message: is required

  atLeast(path, least):
    $if: ${spec.at(path).orValue(least) < least}
    field: spec.${path}
    message: must be at least ${least}

  atMost(path, most):
    $if: ${spec.at(path).orValue(most) > most}
    field: spec.${path}
    message: must be at most ${most}

  oneOf(path, choices):
    $if: ${!(spec.at(path).orValue('') in choices + [''])}
    field: spec.${path}
    message: must be one of ${choices.join(', ')}

  # `faults` is what format.NAME().validate(text) gives.
  wellFormed(path, text, faults):
    $given: {reasons: "${faults}"}
    field: spec.${path}
    message: "${toJSON(text)}: ${reasons.join('; ')}"

  # `taken` are the values that the bundle itself puts beside the user's.
  unique(path, values, taken):
    - $for:
        value, same: ${values.groupBy(v, string(v))}
      $if: ${same.size() > 1 || same[0] in taken}
      field: spec.${path}
      message: "${value} ${same[0] in taken ? 'is taken by the cluster itself; choose another' : 'appears twice'}"

  # Each path names a port or a list of ports. They all listen in one pod.
  portProblems(paths, least):
    $let:
      most: 5000 # each is an entry in a Service and a StatefulSet, and an object holds 1.5 MiB
      tooLong: ${paths.filter(path, numbersAt(path).size() > most)}
      ports:
        - $for:
            path: ${paths.filter(path, !(path in tooLong))}
            number: ${numbersAt(path)}
          field: spec.${path}
          number: ${number}
      byNumber: ${ports.groupBy(p, p.number)}
    $do:
      - $for: {path: "${tooLong}"}
        field: spec.${path}
        message: may list at most ${most} ports
      - $for: {p: "${ports}"}
        $if: ${p.number < least || p.number > 65535}
        field: ${p.field}
        message: ${p.number} is not between ${least} and 65535
      - $for: {sharers: "${byNumber.values()}", later: "${sharers.slice(1, sharers.size())}"}
        field: ${later.field}
        message: ${later.number} is already used by ${sharers[0].field}

  numbersAt(path): ${[spec.at(path).orValue([])].flatten()}
