apiVersion: operon.dev/v1alpha1
kind: Bundle
name: dpu
description: Runs and wires services on DPUs, which are the nodes of other clusters, and keeps credentials for those clusters.
public: [name, ns, ipamNamespace, names, keyOf, allOf]

params:
  network:
    type: boolean
    default: false
    description: Also serve DPUServiceChains, DPUServiceInterfaces and DPUServiceIPAMs, and check IPAMs with a webhook.
  hostAPIServer:
    type: string
    default: ""
    pattern: ^(https://.+)?$
    description: The server's URL in credentials for the host cluster. Empty means the one that operon's pod is given.
  hostCACert:
    type: string
    default: ""
    description: The CA, as PEM, in credentials for the host cluster. Empty means the one that operon's pod is given.
  credentialNamespaces:
    type: array
    items: {type: string}
    default: []
    description: >-
      Globs for the namespaces, besides its own, in which a credential request may name a ServiceAccount or a Secret.
      A request in the DPFOperatorConfig's namespace may name any.

when:
  $if: ${params.network && operon.namespace == ipamNamespace}
  $then: >-
    ${fail('with network: true, install operon in another namespace than ' + ipamNamespace +
      ': DPUServiceIPAMs lie there, and its webhook never sees its own namespace')}
  $else: true

sources:
  deployments: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUDeployment}
  templates: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceTemplate}
  configurations: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceConfiguration}
  services: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUService}
  interfaces: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceInterface}
  chains: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceChain}
  bfbs: {apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: BFB}
  flavors: {apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: DPUFlavor}
  dpuSets: {apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: DPUSet}
  dpuClusters: {apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: DPUCluster}
  operatorConfigs: {apiVersion: operator.dpu.nvidia.com/v1alpha1, kind: DPFOperatorConfig}
  applications: {apiVersion: argoproj.io/v1alpha1, kind: Application, labels: dpu.nvidia.com/dpuservice-name}
  kubeconfigSecrets: {apiVersion: v1, kind: Secret, onDemand: true} # they have no label to select them by
  pullSecrets: {apiVersion: v1, kind: Secret, labels: dpu.nvidia.com/image-pull-secret}
  clusterSecrets:
    apiVersion: v1
    kind: Secret
    labels: dpu.nvidia.com/component=dpuservice-manager,argocd.argoproj.io/secret-type=cluster
  # These two decide whether to mint a token and which copies to delete, so they must not be stale.
  liveSecrets: {apiVersion: v1, kind: Secret, live: true}
  livePullSecrets: {apiVersion: v1, kind: Secret, labels: dpu.nvidia.com/image-pull-secret, live: true}

let:
  name: ${self.metadata.name}
  ns: ${self.metadata.namespace}
  ipamNamespace: dpf-operator-system # the only one in which DPF takes a DPUServiceIPAM

defs:
  names(objects): ${objects.map(o, o.metadata.name)}
  keyOf(object): ${object.metadata.namespace}/${object.metadata.name}
  # A kind that is not served has no objects.
  allOf(source): "${source.served ? source.list('') : []}"
