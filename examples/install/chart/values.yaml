# The container's image. `make image` builds one.
image: operon:devel
imagePullSecrets: []

# The built-in bundles to run. Add kuberay once no KubeRay operator runs in the cluster.
bundles: [distributed-compute, dpu, gpu-sharing, inference, inventory]

# Bundles of your own, with their CRDs and RBAC. `operon manifests --rules DIR -o helm-values` prints this value.
ownBundles: {}

# Whether to install the bundles' CRDs. One that the cluster has already is left as it is, and an uninstall leaves all.
crds: true

# Parameters, as {BUNDLE: {name: value}}. secretParams go into a Secret.
params: {}
secretParams: {}

# Confines operon and its RBAC to these namespaces, which must exist.
watchNamespaces: []

# The chart grants what the built-in bundles need with their default parameters. Where yours call for more, give that
# bundle through ownBundles, or add rules here; these are granted in all namespaces.
extraRules: []

# How a changed bundle takes effect: guarded (the default) or immediate. And how long a wave may take: 10m by default.
rollout: ""
rolloutDeadline: ""

# A Secret with tls.crt, tls.key and ca.crt for the webhook. Without it operon makes its own certificate.
certSecret: ""

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# For an API server that cannot reach the pod network. The ports are then the node's, so each replica needs a node.
hostNetwork: false
ports: {metrics: 8080, health: 8081, webhook: 9443}

# More flags for `operon run`, such as --log-level=debug.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  annotations: {}

podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
priorityClassName: ""
nodeSelector: {}
affinity: {}
tolerations: []
