rules: ../../../rules/bundles/dpu
namespace: fabric
given:
  - stand-in-crds.yaml
  - ../../../examples/samples/dpu/1-platform.yaml
x-sample: &sample ../../../examples/samples/dpu/2-deployment.yaml
x-ready: &ready
  status:
    conditions: [{type: Ready, status: "True", reason: Success, message: "", lastTransitionTime: "2030-01-01T00:00:00Z"}]
x-healthy: &healthy {status: {sync: {status: Synced}, health: {status: Healthy}}}
x-unmarked: &unmarked
  $assert: "!self.label('dpu.nvidia.com/consumed-by-dpudeployment-name').hasValue() && empty(self.metadata.?finalizers)"
x-marked: &marked
  metadata:
    labels: {dpu.nvidia.com/consumed-by-dpudeployment-name: perimeter}
    finalizers: [dpu.nvidia.com/dpudeployment]
    ownerReferences: null
x-bare: &bare
  apiVersion: svc.dpu.nvidia.com/v1alpha1
  kind: DPUDeployment
  metadata: {name: bare}
  spec:
    dpus: {bfb: doca-2.9, flavor: small}
    services: {}
    serviceChains: [{ports: [{serviceInterface: {matchLabels: {uplink: p1}}}]}]

stories:
  - name: a deployment makes its children, and is ready when they are
    given: [east.yaml]
    steps:
      - apply: *sample
        snapshot: {name: deployment/, of: [DPUDeployment, DPUService, DPUServiceInterface, DPUServiceChain, DPUSet]}
        expect: {BFB: *marked, DPUFlavor: *marked, DPUServiceTemplate: *marked, DPUServiceConfiguration: *marked}
      - patch: {DPUServiceInterface/*: *ready, DPUServiceChain/perimeter: *ready, Application/dpf-system/*: *healthy}
        expect:
          DPUDeployment/perimeter: {status: {conditions: {$size: 11, $each: {status: "True", reason: Success, message: ""}}}}
      - restart: true
        writes: 0
      - patch:
          Application/dpf-system/east-perimeter-firewall: {status: {health: {status: Degraded}}}
        expect:
          DPUDeployment/perimeter:
            status:
              conditions:
                $has:
                  - {type: DPUServicesReady, status: "False", message: {$contains: perimeter-firewall}}
                  - {type: Ready, status: "False", reason: Pending, message: {$contains: DPUServicesReady}}

  - name: a configuration's values win over the template's, nulls and lists too
    steps:
      - apply: *sample
      - apply:
          - apiVersion: svc.dpu.nvidia.com/v1alpha1
            kind: DPUServiceTemplate
            metadata: {name: other}
            spec:
              deploymentServiceName: console
              helmChart:
                source: {repoURL: "https://example.com", version: "1"}
                values: {kept: 1, list: [1, 2], map: {a: 1}, unset: 1}
          - apiVersion: svc.dpu.nvidia.com/v1alpha1
            kind: DPUServiceConfiguration
            metadata: {name: other}
            spec:
              deploymentServiceName: console
              serviceConfiguration: {helmChart: {values: {list: [3], map: flat, unset: null}}}
      - patch:
          DPUDeployment/perimeter: {spec: {services: {console: {serviceTemplate: other, serviceConfiguration: other}}}}
        expect:
          DPUService/perimeter-console: {spec: {helmChart: {values: {$exactly: {kept: 1, list: [3], map: flat, unset: null}}}}}
          DPUServiceTemplate/console: *unmarked
          DPUServiceConfiguration/console: *unmarked

  - name: drift is reverted, and whatever has the owner label but is not called for goes
    steps:
      - apply: *sample
      - patch:
          DPUSet/perimeter-rack7: {metadata: {finalizers: [example.com/hold]}, spec: {strategy: {type: Recreate}}}
        expect:
          DPUSet/perimeter-rack7: {metadata: {finalizers: [example.com/hold]}, spec: {strategy: {type: RollingUpdate}}}
      - apply:
          apiVersion: svc.dpu.nvidia.com/v1alpha1
          kind: DPUServiceChain
          metadata: {name: stray, labels: {svc.dpu.nvidia.com/owned-by-dpudeployment: fabric_perimeter}}
        expect: {DPUServiceChain/stray: null}
      - patch:
          DPUServiceConfiguration/firewall: {spec: {interfaces: [{name: inside_if, network: bridge}]}}
        expect:
          DPUServiceInterface: {$count: 1, metadata: {name: perimeter-firewall-inside-if}}
          DPUService/perimeter-firewall: {spec: {interfaces: [perimeter-firewall-inside-if]}}
      - patch:
          DPUDeployment/perimeter: {spec: {services: {firewall: null}, dpus: {dpuSets: [{nameSuffix: all}]}}}
        expect:
          DPUServiceInterface: null
          DPUService/perimeter-firewall: null
          DPUSet/perimeter-rack7: {metadata: {deletionTimestamp: {$not: null}}}
          DPUSet/perimeter-all: {}

  - name: while a dependency is missing or wrong, nothing is made, marked, changed or released
    steps:
      - delete: DPUFlavor/small
      - apply: *sample
        expect:
          BFB: *unmarked
          DPUService: null
          DPUDeployment/perimeter:
            status:
              conditions:
                $has:
                  - {type: PrerequisitesReady, status: "False", reason: Pending, message: DPUFlavor small does not exist}
                  - {type: DPUSetsReconciled, status: Unknown, reason: Pending}
                  - {type: DPUServicesReady, status: "True"}
      - apply: {apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: DPUFlavor, metadata: {name: small}}
        expect: {BFB: *marked, DPUService: {$count: 2}}
      - patch:
          DPUServiceTemplate/console: {spec: {deploymentServiceName: dashboard}}
      - patch:
          DPUDeployment/perimeter: {spec: {dpus: {bfb: doca-3.0, dpuSets: [{nameSuffix: all}]}}}
        expect:
          BFB/doca-2.9: *marked
          DPUSet: {$count: 1, metadata: {name: perimeter-rack7}}
          DPUDeployment/perimeter:
            status:
              conditions:
                $has:
                  - {type: PrerequisitesReady, message: {$contains: [BFB doca-3.0, "for the service dashboard, not console"]}}
                  - {type: DPUSetsReconciled, status: "True"}

  - name: services must fit in what the flavor does not reserve
    steps:
      - patch:
          DPUFlavor/small: {spec: {dpuResources: {memory: 12G}, systemReservedResources: {hugepages: 1}}}
      - apply: *sample
        expect:
          DPUFlavor/small: *marked
          DPUService: null
          DPUDeployment/perimeter:
            status:
              conditions:
                $has:
                  - {type: ResourceFittingReady, reason: Failure, message: "DPUFlavor small lacks 1 of hugepages, 864162Ki of memory"}
                  - {type: Ready, reason: Failure}
      - name: an exact fit
        patch:
          DPUFlavor/small: {spec: {dpuResources: {cpu: 6000m, memory: 12288Mi, hugepages: "1"}}}
        expect:
          DPUService: {$count: 2}

  - name: a dependency that is being deleted still counts, and gets no new finalizer
    steps:
      - patch:
          BFB/doca-2.9: {metadata: {finalizers: [example.com/hold]}}
      - delete: BFB/doca-2.9
      - apply: *bare
        expect:
          BFB/doca-2.9: {metadata: {finalizers: [example.com/hold]}}
          DPUServiceChain/bare: {}

  - name: a shared dependency stays marked until its last deployment lets go
    steps:
      - apply: *sample
      - apply: *bare
        expect: {BFB/doca-2.9: *marked}
      - restart: true
        writes: 0
      - delete: DPUDeployment/perimeter
      - patch:
          Application/dpf-system/*: {metadata: {finalizers: null}}
        expect:
          DPUDeployment/perimeter: null
          DPUServiceTemplate: *unmarked
          BFB/doca-2.9:
            metadata:
              labels: {dpu.nvidia.com/consumed-by-dpudeployment-name: bare}
              finalizers: [dpu.nvidia.com/dpudeployment]
      - delete: DPUDeployment/bare
        expect: {BFB/doca-2.9: *unmarked, DPUFlavor/small: *unmarked}

  - name: a deployment that goes does not mark a dependency for one that is still waiting
    steps:
      - delete: DPUFlavor/small
      - apply: [*sample, *bare]
      - delete: DPUDeployment/bare
        expect: {DPUDeployment/bare: null, BFB/doca-2.9: *unmarked}

  - name: DPUSets are deleted after everything that runs on them, and the dependencies are released last
    steps:
      - apply: *sample
      - patch:
          DPUSet/perimeter-rack7: {metadata: {finalizers: [example.com/hold]}}
      - delete: [BFB/doca-2.9, DPUDeployment/perimeter]
        expect:
          DPUServiceChain: null
          DPUServiceInterface: null
          DPUService: {$count: 1, metadata: {name: perimeter-console}}
          DPUSet/perimeter-rack7: {metadata: {deletionTimestamp: null}}
          DPUDeployment/perimeter:
            status:
              conditions:
                $has:
                  - {type: PrerequisitesReady, status: "True"}
                  - {type: DPUServiceChainsReconciled, reason: AwaitingDeletion, message: {$contains: perimeter-console}}
                  - {type: DPUServiceChainsReady, status: "True"}
                  - {type: Ready, reason: AwaitingDeletion}
      - patch:
          Application/dpf-system/in-cluster-perimeter-console: {metadata: {finalizers: null}}
        expect:
          DPUSet/perimeter-rack7: {metadata: {deletionTimestamp: {$not: null}}}
          BFB/doca-2.9: *marked
      - patch:
          DPUSet/perimeter-rack7: {metadata: {finalizers: null}}
        expect: {DPUDeployment: null, BFB: null, DPUFlavor: *unmarked, DPUServiceConfiguration: *unmarked}
