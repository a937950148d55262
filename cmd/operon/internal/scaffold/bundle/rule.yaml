# yaml-language-server: $schema=.schemas/bundle.json
kind: Rule
name: deployments
watch: {apiVersion: apps/v1, kind: Deployment}
exclude:
  - namespace: kube-*
steps:
  - name: budget
    when: ${self.spec.replicas > 1}
    apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata:
        name: ${self.metadata.name}
      spec:
        maxUnavailable: ${allowance.?spec.maxUnavailable.orValue(params.maxUnavailable)}
        selector: ${self.spec.selector}
