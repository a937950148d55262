apiVersion: operon.dev/v1alpha1
kind: Bundle
name: inference
description: Runs NVIDIA Dynamo serving graphs as Deployments, LeaderWorkerSets or Grove PodCliqueSets.

params:
  operatorVersion:
    type: string
    default: 1.1.0
    description: The Dynamo operator version that new graphs and the lease record. From 1.2.0 on, pods are those of 1.2.
  conversion: {type: boolean, default: false, description: "Serve v1beta1 beside v1alpha1, and build the pods of 1.2."}
  operatorPrincipal:
    type: string
    default: ""
    description: The user name under which operon calls the API server. It may change replicas that an adapter drives.
  restrictedNamespace: {type: string, default: "", description: Serve this namespace only.}
  leaseDurationSeconds: {type: integer, minimum: 1, default: 30, description: How long the scope lease lasts.}
  leaseRenewSeconds: {type: integer, minimum: 1, default: 10, description: How often the scope lease is renewed.}

  discoveryBackend: {type: string, enum: [kubernetes, etcd], default: kubernetes, description: How services find one another.}
  natsAddress: {type: string, default: "", description: Reaches every service as NATS_SERVER.}
  etcdAddress: {type: string, default: "", description: Reaches every service as ETCD_ENDPOINTS.}
  modelExpressURL: {type: string, default: "", description: Reaches every service as MODEL_EXPRESS_URL.}
  prometheusEndpoint: {type: string, default: "", description: Reaches every service as PROMETHEUS_ENDPOINT.}

  ingressClassName: {type: string, default: "", description: Gives each frontend an Ingress of this class by default.}
  ingressTLSSecretName: {type: string, default: "", description: The TLS Secret of the default ingress.}
  ingressHostSuffix: {type: string, default: "", description: The domain of the default ingress.}
  virtualServiceGateway: {type: string, default: "", description: "Turns VirtualServices on, and is their default gateway."}
  serviceMeshProvider: {type: string, default: "", description: With istio each endpoint picker gets a DestinationRule.}
  istioTLSMode: {type: string, enum: [SIMPLE, MUTUAL, ISTIO_MUTUAL, DISABLE], default: SIMPLE, description: Its TLS mode.}
  istioInsecureSkipVerify: {type: boolean, default: true, description: Whether it trusts any certificate of the picker.}

  grove: {type: string, enum: [auto, enabled, disabled], default: auto, description: Run graphs as PodCliqueSets.}
  lws: {type: string, enum: [auto, enabled, disabled], default: auto, description: Use LeaderWorkerSets with Volcano.}
  kaiScheduler: {type: string, enum: [auto, enabled, disabled], default: auto, description: Schedule cliques with Kai.}
  dra: {type: string, enum: [auto, enabled, disabled], default: auto, description: Allow the GPU memory service.}
  groveTerminationDelay:
    type: string
    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+)$
    default: 15m0s
    description: How long Grove lets a gang stay short of pods before it starts the gang anew.

  plannerClusterRole: {type: string, minLength: 1, default: dynamo-planner, description: The ClusterRole of planners.}
  eppClusterRole: {type: string, minLength: 1, default: dynamo-epp, description: The ClusterRole of endpoint pickers.}
  mpiSecretName: {type: string, minLength: 1, default: mpi-run-ssh-secret, description: The SSH key of multinode graphs.}
  mpiSecretNamespace: {type: string, default: "", description: Where that key is kept. Empty means operon's own namespace.}
  workerNetworks:
    type: array
    items: {type: string}
    default: [0.0.0.0/0, "::/0"]
    description: The CIDRs in which a worker may be asked to load a LoRA adapter.

when:
  $first:
    - $for:
        parameter, feature: ${features}
      $if: ${feature.mode == 'enabled' && !feature.served}
      $then: ${fail(parameter + ' is enabled, but the cluster does not serve ' + feature.needs + '; install it or use auto')}
    - $if: ${restricted && params.leaseRenewSeconds >= params.leaseDurationSeconds}
      $then: ${fail('leaseRenewSeconds must be less than leaseDurationSeconds')}
    - true
