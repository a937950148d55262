kind: Library
description: What a graph's kvTransferPolicy, and the legacy variable DYN_DEPLOYMENT_CONFIG, change in its services.
public: [withKVPolicy, configFaults, withDeploymentConfig]

let:
  kvPolicy: ${self.?spec.?experimental.?kvTransferPolicy}
  kvVariables: [DYN_KV_TRANSFER_DOMAIN, DYN_KV_TRANSFER_ENFORCEMENT, DYN_KV_TRANSFER_PREFERRED_WEIGHT]
  kvEnv:
    - {name: DYN_KV_TRANSFER_DOMAIN, value: "${kvPolicy.?domain}"}
    - {name: DYN_KV_TRANSFER_ENFORCEMENT, value: "${nonEmpty(kvPolicy.?enforcement).orValue('required')}"}
    - $given: {weight: "${kvPolicy.?preferredWeight}"}
      name: DYN_KV_TRANSFER_PREFERRED_WEIGHT
      value: ${toJSON(weight)}
  configVariable: DYN_DEPLOYMENT_CONFIG

defs:
  withKVPolicy(svc):
    $if: ${kvPolicy.hasValue() && isWorker(svc)}
    $then: ${withOwnEnv(svc, kvVariables, kvEnv)}
    $else: ${svc}

  # The service with env in place of the variables of those names, wherever it has them.
  withOwnEnv(svc, names, env):
    $merge: ${svc}
    envs: ${withoutEnv(svc.?envs.orValue([]), names) + env}
    extraPodSpec:
      $if: ${namesOf(givenMain(svc).?env.orValue([])).exists(name, name in names)}
      mainContainer: {env: "${withoutEnv(givenMain(svc).env, names)}"}

  # The text of the variable, as an optional. On Grove it has no effect.
  configText(svc):
    $let:
      flat: ${named(svc.?envs.orValue([]), configVariable)}
      given: ${named(svc.?extraPodSpec.?mainContainer.?env.orValue([]), configVariable)}
    $if: ${(flat.hasValue() || given.hasValue()) && !onGrove}
    $then: "${nonEmpty((podsOf12 ? given.or(flat) : flat.or(given)).?value)}"

  configFaults(svc):
    - $if: ${configText(svc).hasValue() && !jsonMap(configText(svc)).hasValue()}
      $then: has a ${configVariable} that is no JSON object

  withDeploymentConfig(svc):
    $let:
      config: ${tryJSON(configText(svc)).orValue(null)}
      isFrontend: ${typeOf(svc) == 'frontend'}
      keys: ${[svc.serviceName] + config.keys().filter(key, isFrontend && key.lowerAscii() == 'frontend')}
      key: ${keys.filter(key, type(config[?key].orValue(null)) == map).first()}
      entry: ${key.optMap(key, config[key]).orValue({})}
      rewritten: "${toJSON(overlay(config, key.optMap(key, {key: {'port': 8000}}).orValue({})))}"
    $if: ${configText(svc).hasValue() && type(config) == map}
    $then:
      $pipe:
        - ${withServiceArgs(svc, mapAt(entry, 'ServiceArgs'))}
        - $if: ${isFrontend}
          $then: "${withOwnEnv(it, [configVariable], envList({configVariable: rewritten}))}"
    $else: ${svc}

  withServiceArgs(svc, args):
    $let:
      resources: ${mapAt(args, 'resources')}
      amounts:
        $merge: ${amountsAsText(resources.pick(['cpu', 'memory', 'gpu']))}
        custom: ${nonEmpty(amountsAsText(mapAt(resources, 'custom')))}
      # The request and the limit must name the same resource, though the service may give its type for only one.
      gpuType: {$if: "${has(amounts.gpu)}", $then: "${coalesce([svc.?resources.?limits.?gpuType, svc.?resources.?requests.?gpuType])}"}
      asked: {$merge: "${amounts}", gpuType: "${gpuType}"}
      overruled:
        - $for:
            side: [requests, limits]
            resource: ${amountsOf(amounts).keys()}
          $do: [extraPodSpec, mainContainer, resources, "${side}", "${resource}"]
    $merge: ${svc.omit(overruled)}
    resources: {$if: "${!empty(amounts)}", requests: "${asked}", limits: "${asked}"}
    replicas: {$if: "${!has(svc.replicas) && isInt(args.?workers.orValue(''))}", $then: "${int(args.workers)}"}

  mapAt(holder, key): "${type(holder[?key].orValue(null)) == map ? holder[key] : {}}"
  amountsAsText(amounts): "${amounts.compact().transformMap(resource, amount, type(amount) == string ? amount : toJSON(amount))}"
