kind: Library
description: >-
  The server keeps a null, such as a bare `env:`, wherever the CRD leaves a type open. It means that the field is not set,
  so it is dropped here, and the other files need not reckon with it.
public: [withoutNulls, cleanSpec, cleanGroup, cleanTemplate]

defs:
  # A merge does not look into lists, so the defs below go through those whose items the rules read.
  withoutNulls(object): ${merge({}, object)}

  cleanSpec(clusterSpec):
    $merge: ${withoutNulls(clusterSpec)}
    headGroupSpec: ${clusterSpec.?headGroupSpec.optMap(group, cleanGroup(group))}
    workerGroupSpecs: ${clusterSpec.?workerGroupSpecs.optMap(some, some.map(group, cleanGroup(group)))}

  cleanGroup(group):
    $merge: ${withoutNulls(group)}
    template: ${cleanTemplate(group.template)}

  cleanTemplate(template):
    $pipe:
      - ${withoutNulls(template)}
      - $for: {field: [containers, initContainers]}
        $given: {containers: "${it.?spec[?field]}"}
        spec:
          ${field}: ${containers.map(container, withoutNulls(container))}
