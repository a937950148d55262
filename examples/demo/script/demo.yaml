# What `make demo` plays. Paths are from the top of the repository.
rules: rules/bundles/distributed-compute
object: examples/samples/distributed-compute/ray.yaml
file: ray.yaml
edit:
  title: Edit a rule, to cap the pods' shared memory
  old: "emptyDir: {medium: Memory}"
  new: "emptyDir: {medium: Memory, sizeLimit: 2Gi}"
slip:
  title: Make a slip that would delete the network policies
  old: "when: ${spec.networkPolicy.enabled}"
  new: "when: ${!spec.networkPolicy.enabled}"
typo:
  title: Make a typo
  old: --port=${spec.port}
  new: --port=${spce.port}
