rules: ../../../rules/bundles/dpu
namespace: fabric
params: {network: true, hostAPIServer: "https://host.example.com", hostCACert: host-ca}
given:
  - stand-in-crds.yaml
  - east.yaml
  - {cluster: "https://east.example.com:6443", apply: dpu-cluster-crds.yaml}
x-samples: &samples ../../../examples/samples/dpu/
x-laterDeploymentCRD: &laterDeploymentCRD
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: dpudeployments.svc.dpu.nvidia.com}
  spec:
    versions:
      - name: v1alpha1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
x-unchecked: &unchecked {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM, metadata: {name: unchecked}}

stories:
  - name: once DPF is upgraded, no rule writes and nothing is refused
    steps:
      - apply: *samples
      - apply: newer-dpf-crd.yaml
        writes: 0
        events:
          - {type: Warning, reason: UnsupportedDPF, message: {$contains: [DPUServiceNAD, 24.10 and 25.1]}}
      - patch:
          DPUServiceTemplate/console: {spec: {helmChart: {source: {version: 2.0.0}}}}
          DPUService/flows: {spec: {paused: true}}
          DPUServiceChain/bypass: {spec: {template: {metadata: null}}}
          DPUServiceInterface/uplink: {spec: {template: {spec: {nodeSelector: {}}}}}
        writes: 0
      - apply: [*unchecked, west.yaml]
        writes: 0
      - {delete: DPUCluster/clusters/east, writes: 0}
      - {advance: 2h, writes: 0}
      - {restart: true, writes: 0}
      - {reload: {params: {network: false}}, writes: 0}
      - delete: [DPUDeployment/*, DPUService/*, DPUServiceChain/*, DPUServiceInterface/*, DPUServiceCredentialRequest/*]
        writes: 0
        expect: {DPUService/flows: {metadata: {finalizers: [dpu.nvidia.com/dpuservice]}}}
      - name: what the newer DPF lets go of is not cleaned up after
        patch:
          DPUServiceCredentialRequest/flows: &finished {metadata: {finalizers: null}}
          DPUServiceChain/bypass: *finished
          DPUService/flows: *finished
        writes: 0
        expect: {Secret/flows-kubeconfig: {}}

  - name: the children of a deployment in a later shape are left alone, under default parameters
    params: {network: false}
    steps:
      - stop: true
      - apply: [*samples, *laterDeploymentCRD]
      - patch:
          DPUDeployment/perimeter: {spec: {serviceChains: {switches: []}}}
      - apply:
          apiVersion: svc.dpu.nvidia.com/v1alpha1
          kind: DPUService
          metadata: {name: firewall-q4z9w, labels: {svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter}}
          spec: {helmChart: {source: {repoURL: "https://example.com/charts", version: 1.0.0}}}
      - restart: true
        writes: {$assert: "self.all(w, w.resource == 'configmaps')"}
        events: [{reason: UnsupportedDPF, message: {$contains: DPUDeployment fabric/perimeter}}]
      - apply: *laterDeploymentCRD
      - name: a later deployment need not have chains at all
        patch:
          DPUDeployment/perimeter: {spec: {serviceChains: null}}
        writes: 0

  - name: an operator config that reports a version stops the bundle, for as long as it does
    given: [../../../examples/samples/dpu/1-platform.yaml]
    steps:
      - patch:
          DPFOperatorConfig/dpf-system/dpf: {status: {version: v25.7.0}}
        events: [{reason: UnsupportedDPF, message: {$contains: DPFOperatorConfig dpf-system/dpf}}]
      - apply: *samples
        writes: 0
      - patch:
          DPFOperatorConfig/dpf-system/dpf: {status: {version: null}}
        expect: {Application/dpf-system/east-flows: {}, Secret/flows-kubeconfig: {}}

  - name: DPF 25.1 is served, and its marks on a dependency stay
    steps:
      - apply: *samples
      - patch:
          BFB/doca-2.9: &mark {metadata: {labels: {svc.dpu.nvidia.com/consumed-by-dpudeployment-5f3a9c: ""}}}
          DPUServiceTemplate/console: {spec: {helmChart: {source: {version: 2.0.0}}}}
        events: []
        expect:
          BFB/doca-2.9: *mark
          DPUService/perimeter-console: {spec: {helmChart: {source: {version: 2.0.0}}}}
