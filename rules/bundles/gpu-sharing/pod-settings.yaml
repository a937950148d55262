kind: Library
description: What a pod that is being admitted asks for, and what may be wrong with that.
public: [annotated, asked, fresh, earlier, podPoolName, podPool, client, local, gpuCount, qos, containerNames, chosenNames,
  workloadName, workloadSpec, refusals, profile, quotaDefaults, amounts, dedicated]

sources:
  profiles: {apiVersion: tensor-fusion.ai/v1, kind: WorkloadProfile}
  quotas: {apiVersion: tensor-fusion.ai/v1, kind: GPUResourceQuota}
  # Asked only before a refusal, since a pod may arrive right behind its profile or its pool.
  liveProfiles: {apiVersion: tensor-fusion.ai/v1, kind: WorkloadProfile, live: true}
  livePools: {apiVersion: tensor-fusion.ai/v1, kind: GPUPool, live: true}

defs:
  annotated(key): ${self.annotation('tensor-fusion.ai/' + key)}
  asked(key): ${nonEmpty(annotated(key))}
  defaultAmong(all): ${all.filter(p, p.annotation('tensor-fusion.ai/is-default-pool').orValue('') == 'true').first()}

  amount(annotation, fromProfile, fromQuota):
    $first:
      - $given: {text: "${annotated(annotation)}"}
        $if: ${isQuantity(text)}
        $then: ${quantity(text)}
      - $given: {value: "${fromProfile}"}
        $if: ${quantity(value) != quantity(0)}
        $then: ${quantity(value)}
      - ${quantity(fromQuota.orValue(0))}

let:
  # Admission may be called again with its own result. What it chose the first time then stands.
  # A stored pod soon loses the mark, so a copy of it gets a connection and a port of its own.
  fresh: ${self.annotation('operon.dev/fresh').hasValue()}
  earlier: {$if: "${fresh}", $then: "${tryJSON(self.annotation('operon.dev/workload'))}"}

  profile: ${asked('workload-profile').optFlatMap(name, profiles.get(name).or(liveProfiles.get(name)))}
  quotaDefaults: ${quotas.list(self.metadata.namespace).first().?spec.single}
  defaultPool: ${defaultAmong(pools.list()).or(defaultAmong(livePools.list()))}

  podPoolName: ${asked('gpupool').or(nonEmpty(profile.?spec.poolName)).or(defaultPool.?metadata.name)}
  podPool: ${podPoolName.optFlatMap(name, pools.get(name).or(livePools.get(name)))}
  client: ${podPool.?spec.componentConfig.client}
  local:
    $if: ${annotated('is-local-gpu').hasValue() || has(profile.?spec.isLocalGPU)}
    $then: ${annotated('is-local-gpu').orValue('') == 'true' || profile.?spec.isLocalGPU.orValue(false)}
    $else: ${podPool.?spec.defaultUsingLocalGPU.orValue(false)}
  gpuModel: ${coalesce([annotated('gpu-model'), profile.?spec.gpuModel])}
  askedCount: ${int(annotated('gpu-count').orValue(math.greatest(profile.?spec.gpuCount.orValue(0), 1)))}
  gpuCount: "${params.standalone && askedCount == 0 ? 1 : askedCount}"
  qos:
    # The medium that an earlier call filled in is not the pod's wish.
    $if: ${!earlier.?defaultQos.orValue(false) || annotated('qos').orValue('') != 'medium'}
    $then: ${coalesce([annotated('qos'), profile.?spec.qos])}

  dedicated: ${annotated('dedicated-gpu').orValue('') == 'true'}
  wholeGpu: ${params.gpuModels.filter(m, gpuModel.hasValue() && gpuModel.value() in [m.model, ?m.?fullModelName]).first()}
  amounts:
    $if: ${dedicated}
    $then:
      $for: {side: [requests, limits]}
      ${side}:
        tflops: ${quantity(wholeGpu.value().fp16TFlops)}
        vram: ${quantity(wholeGpu.value().vram)}
    $else:
      requests:
        tflops: ${amount('tflops-request', profile.?spec.resources.requests.tflops, quotaDefaults.?defaultRequests.tflops)}
        vram: ${amount('vram-request', profile.?spec.resources.requests.vram, quotaDefaults.?defaultRequests.vram)}
      limits:
        tflops: ${amount('tflops-limit', profile.?spec.resources.limits.tflops, quotaDefaults.?defaultLimits.tflops)}
        vram: ${amount('vram-limit', profile.?spec.resources.limits.vram, quotaDefaults.?defaultLimits.vram)}

  containerNames: ${self.spec.containers.map(c, c.name)}
  chosenNames: "${containerNames.size() == 1 ? containerNames : annotated('inject-container').orValue('').split(',')}"

  # It is also the value of a label.
  workloadName: ${asked('workload').orValue(fitted(ownName, 63))}
  ownName:
    $first:
      - ${self.metadata.?ownerReferences[0].name}
      - ${self.metadata.?name}
      - ${earlier.?name}
      - ${self.metadata.generateName}-${random(8)}
  workloadSpec:
    poolName: ${podPoolName}
    resources: ${amounts}
    gpuCount: ${gpuCount}
    gpuModel: ${gpuModel}
    isLocalGPU: {$if: "${local}", $then: true}
    qos:
      $first:
        - {$if: "${amounts.requests == amounts.limits}", $then: critical}
        - ${qos}
        - ${podPool.?spec.qosConfig.defaultQoS}
        - medium

  refusals:
    - $if: ${asked('workload-profile').hasValue() && !profile.hasValue()}
      $then: >-
        annotation tensor-fusion.ai/workload-profile must name a WorkloadProfile in namespace ${self.metadata.namespace},
        and "${asked('workload-profile')}" is none
    - $if: ${!podPoolName.hasValue()}
      $then: annotation tensor-fusion.ai/gpupool must name a GPUPool, since none is marked tensor-fusion.ai/is-default-pool
    - $if: ${podPoolName.hasValue() && !podPool.hasValue()}
      $then: >-
        GPUPool "${podPoolName}" does not exist; annotation tensor-fusion.ai/gpupool, or else the profile's poolName,
        must be one of [${pools.list().map(p, p.metadata.name).join(', ')}]
    - $if: ${podPool.hasValue() && !client.hasValue()}
      $then: GPUPool "${podPoolName}" has no spec.componentConfig.client; add it, or name another in tensor-fusion.ai/gpupool
    - $if: ${containerNames.size() > 1 && !annotated('inject-container').hasValue()}
      $then: annotation tensor-fusion.ai/inject-container must say which of [${containerNames.join(', ')}] use the GPU
    - $if: ${!isInt(annotated('gpu-count').orValue('1')) || gpuCount < 0}
      $then: annotation tensor-fusion.ai/gpu-count must be a whole number of GPUs, not "${annotated('gpu-count')}"
    - $if: ${!isInt(annotated('enabled-replicas').orValue('1'))}
      $then: annotation tensor-fusion.ai/enabled-replicas must be a whole number of pods, not "${annotated('enabled-replicas')}"
    - $if: ${!(qos.orValue('medium') in ['low', 'medium', 'high', 'critical'])}
      $then: annotation tensor-fusion.ai/qos must be low, medium, high or critical, not "${qos}"
    - $if: ${greyRelease && !self.controller().hasValue()}
      $then: annotation tensor-fusion.ai/enabled-replicas is only for pods that have a controller, such as a ReplicaSet
    - $if: ${dedicated && !wholeGpu.hasValue()}
      $then: >-
        with tensor-fusion.ai/dedicated-gpu, annotation tensor-fusion.ai/gpu-model must be one of
        [${params.gpuModels.map(m, m.model).join(', ')}], not "${gpuModel.orValue('')}"
    - $if: ${wantsHostPort && !(portName in portNames)}
      $then: >-
        with tensor-fusion.ai/host-port, label tensor-fusion.ai/port-name must be one of the container ports
        [${portNames.join(', ')}], not "${portName}"
    - $if: ${asked('workload').orValue('').size() > 63}
      $then: annotation tensor-fusion.ai/workload must name a workload of at most 63 characters, since the name goes into a label
    - $splice: ${refusalsOf2x}
    - $if: ${params.standalone}
      $splice: ${refusalsOfAllocator}

  refusalsOfAllocator:
    - $for: {side: [request, limit], resource: [tflops, vram]}
      $if: ${!dedicated && quantity(amounts[side + 's'][resource]) < quantity(0)}
      $then: annotation tensor-fusion.ai/${resource}-${side}, or else the profile's or the quota's amount, must not be negative
    - $if: ${isInt(annotated('gpu-count').orValue('1')) && gpuCount > 128}
      $then: annotation tensor-fusion.ai/gpu-count must be at most 128, not ${gpuCount}
    - $if: ${local && !empty(self.spec.?nodeName)}
      $then: a local pod goes where its GPUs are, so it cannot have spec.nodeName; use a nodeSelector
