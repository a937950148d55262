kind: Rule
name: gpu
description: Shows what is free on a GPU, and which workloads are on it.
when: ${params.standalone}
watch: {apiVersion: tensor-fusion.ai/v1, kind: GPU}
# A burst of pods is packed onto one GPU after another.
minInterval: 1s

let:
  holders: ${holdersOf(self.metadata.name)}
  # A space sorts before any character of a name, so the keys are in the order of namespace and workload.
  byWorkload: ${holders.filter(p, workloadLabel(p) != '').groupBy(p, p.metadata.namespace + ' ' + workloadLabel(p))}
  apps:
    - $for: {pods: "${byWorkload.values()}"}
      namespace: ${pods[0].metadata.namespace}
      name: ${workloadLabel(pods[0])}
      count: ${pods.size()}

defs:
  workloadLabel(pod): ${pod.label('tensor-fusion.ai/workload').orValue('')}

status:
  $if: ${has(self.?status.capacity)}
  available:
    $for: {resource: [tflops, vram]}
    $let:
      free: ${quantity(self.status.capacity[resource]) - requested(holders, resource)}
    ${resource}: "${free > quantity(0) ? free : quantity(0)}"
  runningApps: {$if: "${!empty(apps)}", $then: "${apps}", $else: null}
