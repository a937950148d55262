kind: Library
description: The variables of the containers that the bundle builds, and their order.
public: [envList, withoutEnv, sortedEnv, inOrderOfUse]

let:
  addressEnv:
    $let:
      addresses:
        NATS_SERVER: ${params.natsAddress}
        ETCD_ENDPOINTS: ${params.etcdAddress}
        MODEL_EXPRESS_URL: ${params.modelExpressURL}
        PROMETHEUS_ENDPOINT: ${params.prometheusEndpoint}
    $do: ${envList(addresses.compact())}

defs:
  envList(variables):
    - $for:
        name, value: ${variables}
      name: ${name}
      value: ${nonEmpty(value)}

  withoutEnv(env, names): ${env.filter(variable, !(variable.name in names))}

  # Later layers win, and all of them win over the addresses from the parameters.
  sortedEnv(layers): ${([addressEnv] + layers).flatten().reverse().distinctBy(v, v.name).sortBy(v, v.name)}

  # The kubelet expands $(NAME) only from the variables above. So one that refers to a later variable moves to just
  # after it. The others keep their order, since any change of it restarts the pod.
  inOrderOfUse(env):
    $let:
      names: ${namesOf(env)}
      # For each variable that refers to others, their names.
      needs:
        $for:
          variable: ${env.filter(v, nonEmpty(v.?value).orValue('').contains('$(')).distinctBy(v, v.name)}
        $let:
          references: ${regex.extractAll(variable.value.replace('$$', ''), r'\$\(([^)]+)\)')}
        ${variable.name}: ${references.filter(name, name != variable.name && name in names)}
      # A place is a list of indexes: [7, 2] is where the variable 2 stands once it has moved behind the variable 7.
      # Each round follows the references one step further.
      places:
        $pipe:
          - {}
          - $for:
              round: ${needs.keys()}
            $do: >-
              ${needs.transformMap(name, others, ([[]] + others.map(other, it[?other].orValue([names.indexOf(other)])))
                .map(place, place + [names.indexOf(name)]).sortBy(place, place).last().value())}
    $if: ${empty(needs)}
    $then: ${env}
    $else: ${env.sortBy(v, places[?v.name].orValue([names.indexOf(v.name)]))}
