kind: Library
description: >-
  Notes. What one version of the API cannot hold is kept in an annotation, as a sparse spec or status of the other
  version. A service's part of a spec note is its entry. Live fields always win over a note.
public: [specNoteKey, statusNoteKey, specNote, notedSpec, statusNote, entryOn, entryFor, inNotedOrder, writtenNote, jsonMap]

let:
  specNoteKey: "${isGraph ? 'nvidia.com/dgd-spec' : 'nvidia.com/dcd-spec'}"
  statusNoteKey: "${isGraph ? 'nvidia.com/dgd-status' : 'nvidia.com/dcd-status'}"

  # Anyone can edit an annotation, and one object that does not convert fails every list of its kind.
  # So a note that does not have the shape of one counts as none.
  specNote: ${specNoteOn(self, specNoteKey)}
  notedSpec: ${specIn(specNote.orValue({}))}
  statusNote:
    $given:
      note: ${jsonMap(self.annotation(statusNoteKey))}
    $if: ${fits(note, shapeOfStatus) && (note.?services.values() + [?note.?service]).all(s, fits(s, shapeOfStatus))}
    $then: ${note}

  shapeOfSpec: {services: map, components: items, pvcs: items}
  shapeOfStatus: {services: map, service: map, podSelector: map, componentName: text, componentNames: list}
  shapeOfEntry:
    {name: text, serviceName: text, dynamoNamespace: text, subComponentType: text, envFromSecret: text, envs: items,
     volumeMounts: items, annotations: map, labels: map, autoscaling: map, ingress: map, scalingAdapter: map,
     gpuMemoryService: map, failover: map, checkpoint: map, sharedMemory: map, resources: map, livenessProbe: map,
     readinessProbe: map, extraPodMetadata: map, extraPodSpec: map, podTemplate: map, experimental: map}
  shapeOfPod: {metadata: map, spec: map, containers: items, mainContainer: map}
  shapeOfContainer: {name: text, env: items, envFrom: list, volumeMounts: items}

defs:
  specNoteOn(object, key):
    $given:
      note: ${jsonMap(object.annotation(key))}
    $let:
      spec: ${specIn(note)}
      entries: ${[spec] + spec.?components.orValue([]) + spec.?services.values()}
    $if: ${attempt(fits(spec, shapeOfSpec) && entries.all(entry, isEntry(entry))).orValue(false)}
    $then: ${note}

  # The entry that a component's own note is.
  entryOn(component): ${specIn(specNoteOn(component, 'nvidia.com/dcd-spec').orValue({}))}
  # The entry of one of a graph's services.
  entryFor(name): ${named(notedSpec.?components.orValue([]), name).orValue({})}

  # Sorted names of a graph's services, in the order of its components in v1beta1.
  inNotedOrder(names):
    $let:
      noted: ${namesOf(notedSpec.?components.orValue([]))}
    $if: ${noted.isSorted()}
    $then: ${names}
    $else: ${(noted.filter(name, name in names) + names).distinct()}

  # Without the key spec, the whole note is one.
  specIn(note):
    $let:
      spec: ${note.?spec.orValue(note)}
    $merge: ${spec}
    components: ${spec.?components.optMap(entries, entries.map(entry, withoutNulls(entry)))}
  writtenNote(spec): {version: 1, spec: "${spec}"}

  # A JSON object, as an optional. Its nulls stand for what is unset.
  jsonMap(text):
    $let:
      value: ${tryJSON(text).orValue(null)}
    $if: ${type(value) == map}
    $then: ${withoutNulls(value)}

  # It may also fail, on what is too odd to look into.
  isEntry(entry):
    $let:
      pods: ${[?entry.?podTemplate, ?entry.?podTemplate.?spec, ?entry.?extraPodSpec]}
      containers: ${entry.?podTemplate.?spec.?containers.orValue([]) + [?entry.?extraPodSpec.?mainContainer]}
    $do: >-
      ${fits(entry, shapeOfEntry) && pods.all(pod, fits(pod, shapeOfPod)) && containers.all(c, fits(c, shapeOfContainer))
        && ([templateMain(entry)] + containers).all(c, type(tidy(c)) == map)}

  fits(value, shape): ${type(value) == map && shape.all(field, !(field in value) || isA(value[field], shape[field]))}
  # items are maps that each have a name.
  isA(value, sort):
    $first:
      - {$if: "${sort == 'map'}", $then: "${type(value) == map}"}
      - {$if: "${sort == 'text'}", $then: "${type(value) == string}"}
      - {$if: "${sort == 'list'}", $then: "${type(value) == list}"}
      - ${type(value) == list && value.all(item, type(item) == map && type(item.?name.orValue(null)) == string)}
