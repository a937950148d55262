kind: Library
description: What the conversions of graphs and components share.
public: []

let:
  # To find what a server-side apply removes, the API server converts parts of objects, with nulls for the rest.
  source: ${withoutNulls(self)}

defs:
  # The object with these in place of its spec, its status and its notes. Each is an optional.
  rewritten(parts):
    $let:
      annotations:
        $merge: ${source.?metadata.?annotations.orValue({}).omit([[specNoteKey], [statusNoteKey]])}
        ${specNoteKey}: ${parts.?specNote.optMap(note, toJSON(note))}
        ${statusNoteKey}: ${nonEmpty(parts.?statusNote).optMap(note, toJSON(note))}
    $merge: ${source.omit(['spec', 'status', 'metadata.annotations'])}
    metadata: {annotations: "${nonEmpty(annotations)}"}
    spec: {$if: "${has(source.spec)}", $then: "${parts.spec}"}
    status: {$if: "${has(source.status)}", $then: "${parts.status}"}

  renamed(object, from, to):
    $merge: ${object.omit([from])}
    ${to}: ${object[?from]}
---
kind: Conversion
name: dynamographdeployments.nvidia.com
when: ${params.conversion}
hub: v1alpha1

let:
  spec: ${source.?spec.orValue({})}
  status: ${source.?status.orValue({})}

  alphaNote:
    pvcs: ${nonEmpty(spec.?pvcs)}
    services: ${nonEmpty(alphaEntries.compact())}
  alphaEntries:
    $for:
      name, svc: ${spec.?services}
    ${name}:
      $merge: ${alphaEntry(svc)}
      serviceName: {$if: "${svc.?serviceName.orValue('') != name}", $then: "${nonEmpty(svc.?serviceName)}"}
  lostStatuses:
    $for:
      name, service: ${status.?services}
    ${name}: ${lostNames(service)}

  components: ${spec.?components.orValue([]).map(component, withoutNulls(component))}
  alphaServices:
    $for:
      component: ${components}
    $let:
      entry: ${notedSpec.?services[?component.name].orValue({})}
    ${component.name}:
      $merge: ${alphaService(component, entry)}
      serviceName: ${nonEmpty(entry.?serviceName)}
  betaEntries:
    - $for:
        component: ${components}
      $let:
        entry: ${betaEntry(component, alphaServices[component.name])}
      $if: ${saysSomething(entry, component) || !namesOf(components).isSorted()}
      $then: ${entry}

  inBeta:
    specNote: {$if: "${!empty(alphaNote)}", $then: "${writtenNote(alphaNote)}"}
    statusNote: {services: "${nonEmpty(lostStatuses)}"}
    spec:
      $merge: ${renamed(spec, 'envs', 'env').omit(['services', 'pvcs', 'topologyConstraint'])}
      components: ${nonEmpty(inNotedOrder(spec.?services.keys()).map(name, betaComponent(name, spec.services[name], entryFor(name))))}
      topologyConstraint: ${spec.?topologyConstraint.optMap(c, renamed(c, 'topologyProfile', 'clusterTopologyName'))}
    status:
      $merge: ${status.omit(['services', 'rollingUpdate'])}
      components: ${status.?services.optMap(all, all.transformMap(name, service, betaReplicaStatus(service)))}
      rollingUpdate: ${status.?rollingUpdate.optMap(u, renamed(u, 'updatedServices', 'updatedComponents'))}

  inAlpha:
    specNote: {$if: "${!empty(betaEntries)}", $then: "${writtenNote({'components': betaEntries})}"}
    spec:
      $merge: ${renamed(spec, 'env', 'envs').omit(['components', 'topologyConstraint'])}
      services: ${nonEmpty(alphaServices)}
      pvcs: ${nonEmpty(notedSpec.?pvcs)}
      topologyConstraint: ${spec.?topologyConstraint.optMap(c, renamed(c, 'clusterTopologyName', 'topologyProfile'))}
    status:
      $merge: ${status.omit(['components', 'rollingUpdate'])}
      services:
        $if: ${has(status.components)}
        $then: ${status.components.transformMap(name, c, alphaReplicaStatus(c, statusNote.?services[?name].orValue({})))}
      rollingUpdate: ${status.?rollingUpdate.optMap(u, renamed(u, 'updatedComponents', 'updatedServices'))}

versions:
  v1beta1:
    fromHub: ${rewritten(inBeta)}
    toHub: ${rewritten(inAlpha)}
---
kind: Conversion
name: dynamocomponentdeployments.nvidia.com
when: ${params.conversion}
hub: v1alpha1

let:
  spec: ${source.?spec.orValue({})}
  status: ${source.?status.orValue({})}
  objectName: ${source.?metadata.?name.orValue('')}

  # v1beta1 needs a name, so the note records that there was none.
  nameless: {path: serviceName, nil: true}
  isNameless: ${empty(spec.?serviceName)}
  wasNameless: ${attempt(nameless in specNote.?rawJSON.orValue([])).orValue(false)}

  inBeta:
    $let:
      entry: ${alphaEntry(spec)}
    specNote:
      $if: ${!empty(entry) || isNameless || (hasTemplate(spec) && !specNote.hasValue())}
      $merge: ${writtenNote(entry)}
      rawJSON: {$if: "${isNameless}", $then: ["${nameless}"]}
    statusNote:
      podSelector: ${nonEmpty(status.?podSelector)}
      service: ${lostNames(status.?service.orValue({}))}
    spec: "${betaComponent(isNameless ? objectName : spec.serviceName, spec, notedSpec)}"
    status:
      $merge: ${status.omit(['service', 'podSelector'])}
      component: ${status.?service.optMap(service, betaReplicaStatus(service))}

  inAlpha:
    $let:
      svc: ${alphaService(spec, notedSpec)}
      entry: ${betaEntry(spec, svc)}
      name: ${nonEmpty(spec.?name).orValue(objectName)}
    specNote: {$if: "${saysSomething(entry, spec)}", $then: "${writtenNote(entry)}"}
    spec:
      $merge: ${svc}
      serviceName: {$if: "${!wasNameless || name != objectName}", $then: "${nonEmpty(name)}"}
    status:
      $merge: ${status.omit(['component'])}
      podSelector: ${statusNote.?podSelector}
      service: ${status.?component.optMap(c, alphaReplicaStatus(c, statusNote.?service.orValue({})))}

versions:
  v1beta1:
    fromHub: ${rewritten(inBeta)}
    toHub: ${rewritten(inAlpha)}
---
kind: Conversion
name: dynamographdeploymentscalingadapters.nvidia.com
when: ${params.conversion}
hub: v1alpha1
versions:
  v1beta1:
    fromHub:
      $if: ${has(source.?spec.dgdRef)}
      spec:
        dgdRef: {serviceName: null, componentName: "${source.spec.dgdRef.?serviceName}"}
    toHub:
      $if: ${has(source.?spec.dgdRef)}
      spec:
        dgdRef: {componentName: null, serviceName: "${source.spec.dgdRef.?componentName}"}
