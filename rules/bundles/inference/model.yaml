kind: Rule
name: model
description: Finds the workers of a base model, and has each of them load a LoRA adapter.
watch:
  apiVersion: nvidia.com/v1alpha1
  kind: DynamoModel
  namespace: ${params.restrictedNamespace}
exclude:
  - when: ${outOfScope}
finalizer: nvidia.com/finalizer

let:
  isLora: ${self.spec.?modelType.orValue('') == 'lora'}
  slices: "${modelSlices.list(ns, {'nvidia.com/dynamo-base-model-hash': baseModelHash(self.spec.baseModelName)})}"
  # An endpoint that moves between slices is in both for a moment.
  endpoints: ${listed.distinctBy(endpoint, endpoint.address).sortBy(endpoint, endpoint.address)}
  listed:
    - $for:
        slice: ${slices}
        endpoint: ${nonEmpty(slice.?endpoints)}
        address: ${endpoint.addresses}
      $if: ${endpoint.?targetRef.?kind.orValue('') == 'Pod' && isIP(address)}
      address: "http://${address.contains(':') ? '[' + address + ']' : address}:9090"
      podName: ${endpoint.targetRef.?name}

  loadedAsKey: inference.operon.dev/loaded-as
  formerName: ${self.annotation(loadedAsKey).orValue(self.spec.modelName)}

  # A worker that restarts has lost its adapters, and shows as a change of its slice.
  inputs: ${hash([self.spec, slices.map(slice, slice.metadata.resourceVersion)])}
  isDue: ${isLora && (last.?inputs.orValue('') != inputs || last.?retryAt.optMap(time, reached(time)).orValue(false))}
  called: ${isDue && steps.load.state == 'done'}
  loaded: "${called ? steps.load.items.filter(i, i.state == 'done').map(i, i.each.endpoint.address) : last.?loaded.orValue([])}"
  ready: ${endpoints.filter(endpoint, endpoint.address in loaded)}
  retryAt: "${called ? now() + duration('30s') : timestamp(last.?retryAt.orValue(now()))}"

defs:
  # A name's slashes stay, as the worker's route takes them. What would end or change the path does not.
  adapterURL(endpoint, name):
    $let:
      parts: ${name.replace('%', '%25').replace('?', '%3F').replace('#', '%23').replace(' ', '%20').split('/')}
    $do: "${endpoint.address}/v1/loras/${parts.map(part, part in ['.', '..'] ? part.replace('.', '%2E') : part).join('/')}"
  failures(items): ${items.filter(item, item.state != 'done').map(item, item.message)}

steps:
  - name: rename
    when: ${isLora && formerName != self.spec.modelName}
    steps:
      - name: unloadFormer
        forEach:
          endpoint: ${endpoints}
        call: &call
          method: DELETE
          url: ${adapterURL(endpoint, formerName)}
          allow: ${params.workerNetworks}
          optional: true
          concurrency: 10
          timeout: 15s
          within: 30s

      - name: reportUnloadFormer
        when: ${!empty(failures(steps.unloadFormer.items))}
        event:
          type: Warning
          reason: UnloadFailed
          message: "${formerName} may still be loaded: ${failures(steps.unloadFormer.items).join('; ')}"

  - name: recordName
    after: [rename]
    when: ${isLora}
    patch: ${self}
    with:
      metadata:
        annotations:
          ${loadedAsKey}: ${self.spec.modelName}

  - name: load
    after: [recordName]
    when: ${isDue}
    forEach:
      endpoint: ${endpoints}
    call:
      <<: *call
      method: POST
      url: ${endpoint.address}/v1/loras
      body:
        lora_name: ${self.spec.modelName}
        source: {uri: "${self.spec.?source.?uri}"}

  - name: reportLoad
    when: ${called && !empty(failures(steps.load.items))}
    event: {type: Warning, reason: LoadFailed, message: "${failures(steps.load.items).join('; ')}"}

  - name: retry
    when: ${isLora && ready.size() < endpoints.size()}
    require: ${reached(retryAt)}
    message: The workers are asked again every 30 s, until each has loaded the adapter

remember:
  inputs: "${called ? inputs : last.?inputs.orValue('')}"
  loaded: ${loaded}
  retryAt: {$if: "${ready.size() < endpoints.size()}", $then: "${retryAt}"}

finalize:
  - name: unload
    when: ${isLora}
    forEach:
      name: ${[formerName, self.spec.modelName].distinct()}
      endpoint: ${endpoints}
    call:
      <<: *call
      url: ${adapterURL(endpoint, name)}

  - name: reportUnload
    when: ${!empty(failures(steps.unload.items))}
    event:
      type: Warning
      reason: UnloadFailed
      message: "${self.spec.modelName} may still be loaded: ${failures(steps.unload.items).join('; ')}"

status:
  $if: ${!self.deleting()}
  endpoints:
    $if: ${empty(endpoints)}
    $then: null
    $else: "${endpoints.map(endpoint, merge(endpoint, {'ready': endpoint in ready}))}"
  totalEndpoints: ${endpoints.size()}
  readyEndpoints: ${ready.size()}

conditions:
  ServicesFound:
    $if: ${!self.deleting()}
    $first:
      - {$if: "${empty(endpoints)}", status: false, reason: NoServicesFound, message: "No worker serves ${self.spec.baseModelName}"}
      - {status: true, reason: ServicesFound, message: "Workers serve ${self.spec.baseModelName}"}
  EndpointsReady:
    $if: ${!self.deleting()}
    $let:
      count: ${ready.size()} of ${endpoints.size()} endpoints have loaded the adapter
    $first:
      - {$if: "${empty(endpoints)}", status: false, reason: NoEndpoints, message: There are no endpoints}
      - {$if: "${!isLora}", status: true, reason: EndpointsDiscovered, message: There is nothing to load}
      - {$if: "${ready.size() == endpoints.size()}", status: true, reason: AllEndpointsReady, message: "${count}"}
      - {status: false, reason: NotReady, message: "${count}"}
---
kind: Library
sources:
  modelSlices:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    namespace: ${params.restrictedNamespace}
    labels: nvidia.com/dynamo-base-model-hash
---
kind: Admission
name: model-checks
watch: {apiVersion: nvidia.com/v1alpha1, kind: DynamoModel, namespace: "${params.restrictedNamespace}"}
exclude:
  - when: ${exemptFromChecks}
validate:
  - $for:
      field: [modelName, baseModelName]
    $if: ${empty(self.?spec[?field])}
    field: spec.${field}
    message: must not be empty
  - $if: ${self.?spec.?modelType.orValue('') == 'lora' && !self.spec.?source.?uri.orValue('').matches('^(s3|hf)://')}
    field: spec.source.uri
    message: must start with s3:// or hf:// for a lora
  - $for:
      field: [modelType, baseModelName]
    $if: ${oldObject != null && oldObject.?spec[?field] != self.?spec[?field]}
    field: spec.${field}
    message: cannot change
