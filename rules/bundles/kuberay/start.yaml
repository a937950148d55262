kind: Library
description: The parameters of `ray start`, and its command line.
public: [gcsPort, headHost, headServiceName, startParams, startCommand]

let:
  gcsPort: ${startParamsOf(head).?port.orValue('6379')}
  headServiceName: ${coalesce([head.?headService.metadata.name]).orValue(name + '-head-svc')}
  headHost: ${headServiceName}.${self.metadata.namespace}.svc.${params.clusterDomain}
  keepTheirValue: [log-color, include-dashboard, include-log-monitor]

defs:
  startParams(group, isHead):
    $let:
      container: ${rayContainerOf(group)}
      given: ${merge(startParamsOf(group), fromGroupResources(group.?resources.orValue({})))}
    $merge:
      - {metrics-export-port: "8080", dashboard-agent-listen-port: "52365"}
      - $if: ${isHead}
        $then: {dashboard-host: 0.0.0.0}
        $else: {address: "${headHost}:${gcsPort}"}
      - ${fromContainer(container)}
      - ${given}
      - {$if: "${isHead}", $then: "${redisParams}"}
      - block: "true"
        no-monitor: {$if: "${isHead && autoscaling}", $then: "true"}
        labels: ${nonEmpty(group.?labels.orValue({}).transformList(key, value, key + '=' + value).join(','))}
        resources: ${withAccelerator(given.?resources.orValue('{}'), container.?resources.limits.orValue({}))}

  startCommand(parameters, isHead):
    $let:
      options:
        - {$if: "${isHead}", $then: --head}
        - $for:
            key, value: ${parameters}
          $first:
            - {$if: "${key in keepTheirValue || !(value.lowerAscii() in ['true', 'false'])}", $then: "--${key}=${value}"}
            - {$if: "${value.lowerAscii() == 'true'}", $then: "--${key}"}
    $do: ray start ${options.join(' ')}

  fromGroupResources(resources):
    $let:
      amounts: ${resources.transformMap(key, amount, isQuantity(amount), amount)}
      custom: ${amounts.transformMap(key, amount, parameterFor(key.lowerAscii()) == '', asNumber(amount))}
    $merge:
      - $for:
          key, amount: ${amounts}
        $if: ${!(key in custom)}
        ${parameterFor(key.lowerAscii())}: ${string(amount.whole())}
      - {$if: "${!empty(custom)}", resources: "'${toJSON(custom)}'"}

  # Rounded to the nine places that a quantity has, or 0.3 would be 0.30000000000000004.
  asNumber(amount): ${double('%.9f'.format([quantity(amount).asApproximateFloat()]))}

  parameterFor(resource):
    $first:
      - {$if: "${resource == 'cpu'}", $then: num-cpus}
      - {$if: "${resource == 'memory'}", $then: memory}
      - {$if: "${isGPU(resource)}", $then: num-gpus}
      - ""

  fromContainer(container):
    $let:
      limits: ${aboveZero(container.?resources.limits.orValue({}))}
      requests: ${aboveZero(container.?resources.requests.orValue({}))}
    num-cpus: ${limits.?cpu.or(requests.?cpu).optMap(amount, string(amount.whole()))}
    memory: ${limits.?memory.optMap(amount, string(amount.whole()))}
    num-gpus: ${limits.filter(key, isGPU(key)).first().optMap(key, string(limits[key].whole()))}

  aboveZero(amounts): ${amounts.transformMap(key, amount, quantity(amount) > quantity(0), amount)}

  # The parameter `resources` with the container's accelerator. Absent if there is nothing to add, or it cannot be read.
  withAccelerator(given, allLimits):
    $given:
      accelerator:
        $let: {limits: "${aboveZero(allLimits)}"}
        $first:
          - $given: {amount: "${limits[?'aws.amazon.com/neuroncore']}"}
            neuron_cores: ${asNumber(amount)}
          - $given: {amount: "${limits[?'google.com/tpu']}"}
            TPU: ${asNumber(amount)}
      resources: ${tryJSON(regex.replace(given, '^[\'"` ]+|[\'"` ]+$', ''))}
    $if: ${type(resources) == map && !('neuron_cores' in resources) && !('TPU' in resources)}
    $then: "'${toJSON(merge(resources, accelerator))}'"
