kind: Library
description: >-
  The probes of Ray, Spark and Dask. The former operator's kill a pod that takes 30 s to start, or to answer. New probes
  restart the pods, so a StatefulSet that has the former ones keeps them for as long as that would disturb it.
public: [probes, listensOn]

defs:
  # `set` is the live StatefulSet, as an optional. `serves` checks that the pod answers, and `lives` only that it listens.
  probes(component, set, serves, lives):
    $if: ${likeFormerOperator || keepsFormerProbes(component, set)}
    $then: {livenessProbe: "${serves}", readinessProbe: "${serves}"}
    $else:
      startupProbe: {$merge: "${lives}", periodSeconds: 5, failureThreshold: 120}
      livenessProbe: ${lives}
      readinessProbe: ${serves}

  listensOn(number):
    tcpSocket: {port: "${number}"}

  keepsFormerProbes(component, set):
    $first:
      - $given: {template: "${set.?spec.template}"}
        $let:
          # As at every change of the image's tag.
          restartsAnyway: ${!matchLabels(podLabelsOf(component), template.metadata.?labels)}
          isCrashing: ${!empty(exitCodesOfDown(component))}
        $do: ${!has(template.spec.containers[0].startupProbe) && !restartsAnyway && !isCrashing}
      - false
