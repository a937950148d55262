kind: Library
description: What a pod, a profile, a workload or a quota that was written for TensorFusion 2.x asks for, and the data plane of v1.43.5 cannot give.
public: [refusalsOf2x, workloadRefusalsOf2x]

let:
  wishes:
    - {annotation: isolation, field: isolation, only: soft}
    - {annotation: vendor, field: vendor, only: NVIDIA}
    - {annotation: sidecar-worker, field: sidecarWorker, only: "false"}
    - {annotation: gang-enabled, field: gangScheduling, only: "false"}
    - {annotation: autoscale, field: autoScalingConfig.autoSetResources.enable, only: "false"}
    - {annotation: gpu-indices, field: gpuIndices}
    - {annotation: partition, field: partition}
    - {annotation: partition-id, field: partitionTemplateID}
    - {annotation: container-gpu-count, field: containerGPUCount}
    - {annotation: worker-pod-template, field: workerPodTemplate}

  hasCount: ${annotated('gpu-count').hasValue() || profile.?spec.gpuCount.orValue(0) > 0}
  hasAmounts: ${amounts.values().exists(side, side.values().exists(amount, quantity(amount) != quantity(0)))}
  wholeGpus: ${sumQuantities(self.spec.containers.filter(c, c.name in chosenNames).map(c, wholeGpusOf(c))).whole()}

  refusalsOf2x:
    - $for: {wish: "${wishes}"}
      $given:
        given: ${setting(wish.annotation, wish.field)}
      $if: ${!has(wish.only) || given.value != wish.only}
      $then: ${refusalOf(wish, given.place)}
    - $for: {side: [request, limit]}
      $given:
        percent: ${setting('compute-percent-' + side, 'resources.' + side + 's.compute')}
      $if: ${!isZero(percent.value) && !hasTflops(side)}
      $then: ${percent.place} is for TensorFusion 2.x; give the share in TFLOPS, with tensor-fusion.ai/tflops-${side}
    - $for: {side: [{name: requests, field: defaultRequests}, {name: limits, field: defaultLimits}]}
      $if: ${!isZero(quotaDefaults[?side.field].compute.orValue(0)) && !dedicated && isZero(amounts[side.name].tflops)}
      $then: >-
        spec.single.${side.field}.compute of the namespace's GPUResourceQuota is for TensorFusion 2.x;
        give the share in spec.single.${side.field}.tflops
    - $if: ${wholeGpus > 1 && !hasCount}
      $then: >-
        nvidia.com/gpu: ${wholeGpus} sets the number of GPUs only in TensorFusion 2.x; add the annotation tensor-fusion.ai/gpu-count
    - $if: ${params.standalone && wholeGpus > 0 && !hasCount && !dedicated && !hasAmounts}
      $then: >-
        nvidia.com/gpu takes a whole GPU only in TensorFusion 2.x; ask for a share with tensor-fusion.ai/tflops-request
        and tensor-fusion.ai/vram-request, or for all of it with tensor-fusion.ai/dedicated-gpu

defs:
  refusalOf(wish, place): >-
    ${place} is for TensorFusion 2.x; remove it${has(wish.only) ? ', or set it to "' + wish.only + '"' : ''}
  fieldText(object, field): "${nonEmpty(object.at('spec.' + field)).optMap(found, type(found) == string ? found : toJSON(found))}"

  workloadRefusalsOf2x(workload):
    - $for: {wish: "${wishes}"}
      $given: {text: "${fieldText(workload, wish.field)}"}
      $if: ${!has(wish.only) || text != wish.only}
      $then: ${refusalOf(wish, 'spec.' + wish.field)}
    - $for: {side: [requests, limits]}
      $let: {share: "${workload.?spec.resources[?side].orValue({})}"}
      $if: ${!isZero(share.?compute.orValue(0)) && isZero(share.?tflops.orValue(0))}
      $then: spec.resources.${side}.compute is for TensorFusion 2.x; give the share in spec.resources.${side}.tflops

  # The pod's annotation, or else its profile's field.
  setting(key, field):
    $first:
      - $given: {text: "${asked(key)}"}
        place: annotation tensor-fusion.ai/${key}
        value: ${text}
      - $given: {found: "${profile.optFlatMap(p, fieldText(p, field))}"}
        place: spec.${field} of WorkloadProfile "${asked('workload-profile').value()}" (tensor-fusion.ai/${key})
        value: ${found}

  isZero(text): ${isQuantity(text) && quantity(text) == quantity(0)}
  wholeGpusOf(container): ${container.?resources.limits[?'nvidia.com/gpu'].or(container.?resources.requests[?'nvidia.com/gpu'])}
  hasTflops(side):
    $let:
      own: ${annotated('tflops-' + side).orValue('')}
      inProfile: ${profile.?spec.resources[?(side + 's')].tflops.orValue(0)}
    $do: ${dedicated || (isQuantity(own) && !isZero(own)) || !isZero(inProfile)}
---
kind: Rule
name: quota-settings
description: Says which of a quota's bounds have no effect.
when: ${params.standalone}
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPUResourceQuota}

let:
  ignored:
    - $for: {bound: [single.maxRequests, single.maxLimits, total.requests, total.limits]}
      $if: ${!isZero(self.at('spec.' + bound + '.compute').orValue(0))}
      $then: spec.${bound}.compute

steps:
  - name: notSupported
    when: ${!empty(ignored)}
    event: {type: Warning, reason: NotSupported, message: "Without effect: ${ignored.join(', ')}. Give the bound in tflops"}
---
kind: Admission
name: limit-without-request
description: TensorFusion 2.x takes a lone limit for the request too. Here the request is 0, so nothing is set aside.
when: ${params.standalone}
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/enabled=true}
failurePolicy: Ignore
warn:
  - $for: {resource: [tflops, vram]}
    $if: ${amountOf(self, resource + '-limit') > quantity(0) && amountOf(self, resource + '-request') == quantity(0)}
    message: tensor-fusion.ai/${resource}-limit without tensor-fusion.ai/${resource}-request sets nothing aside on the GPU
