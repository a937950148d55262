rules: ../../../rules/bundles/dpu
namespace: fabric
given:
  - stand-in-crds.yaml
  - ../../../examples/samples/dpu/1-platform.yaml
  - east.yaml
x-sample: &sample ../../../examples/samples/dpu/3-service.yaml
x-east: &east https://east.example.com:6443
x-west: &west https://west.example.com:6443
x-healthy: &healthy {status: {sync: {status: Synced}, health: {status: Healthy}}}
x-dying: &dying {metadata: {deletionTimestamp: {$not: null}}}
x-uninstalled: &uninstalled {metadata: {finalizers: null}}
x-ready: &ready {status: {conditions: {$size: 5, $each: {status: "True", reason: Success}}}}
x-chart: &chart {source: {repoURL: "https://example.com/charts", chart: probe, version: 1.0.0}}
x-probe: &probe
  apiVersion: svc.dpu.nvidia.com/v1alpha1
  kind: DPUService
  metadata: {name: probe}
  spec: {helmChart: *chart}
x-interfaces: &interfaces
  $repeat: 3
  apiVersion: svc.dpu.nvidia.com/v1alpha1
  kind: DPUServiceInterface
  metadata: {name: port$(i)}
  spec:
    template:
      spec:
        template:
          spec:
            interfaceType: service
            service: {serviceID: probe, network: networks/net$(i), interfaceName: eth$(i)}
x-claimed: &claimed {metadata: {annotations: {dpu.nvidia.com/consumed-by: probe}}}
x-free: &free {$assert: "!self.annotation('dpu.nvidia.com/consumed-by').hasValue()"}

stories:
  - name: a service is installed on every DPU cluster, and removed again
    given: [west.yaml]
    steps:
      - apply: *sample
        snapshot: {name: service/, of: [DPUService, Application, AppProject, Secret/dpf-system/*]}
      - cluster: *east
        expect: {Namespace/fabric: {}, Secret/registry: {type: kubernetes.io/dockerconfigjson}}
      - patch: {Application/dpf-system/east-flows: *healthy}
        expect:
          DPUService/flows:
            status:
              conditions: {$has: {type: ApplicationsReady, message: "Not ready: Application west-flows (sync Unknown, health Unknown)"}}
      - patch: {Application/dpf-system/west-flows: *healthy}
        expect: {DPUService/flows: *ready}
      - restart: true
        writes: 0
      - delete: DPUService/flows
        expect:
          Application: *dying
          DPUService/flows:
            status:
              conditions:
                $has:
                  - {type: ApplicationPrereqsReconciled, status: "True"}
                  - {type: ApplicationsReconciled, reason: AwaitingDeletion, message: {$contains: east-flows}}
      - cluster: *east
        expect: {Secret/registry: {}}
      - patch: {Application/dpf-system/*: *uninstalled}
        expect: {DPUService: null, Secret/registry: {}, AppProject: {$count: 2}, Secret/dpf-system/*: {$count: 2}}
      - cluster: *east
        expect: {Namespace/fabric: {}, Secret/registry: null}

  - name: pull secrets reach every cluster, follow their source, and stay for the namespace's last service
    given: [west.yaml]
    steps:
      - apply: [*sample, *probe]
      - patch:
          Secret/registry: {metadata: {labels: {tier: gold}, annotations: {note: private}}, data: {extra: YQ==}}
      - &copied
        cluster: *east
        expect:
          Secret/registry: {metadata: {labels: {tier: gold}, annotations: {note: null}, ownerReferences: null}, data: {extra: YQ==}}
      - {<<: *copied, cluster: *west}
      - delete: DPUService/probe
      - patch: {Application/dpf-system/*-probe: *uninstalled}
        expect: {DPUService/probe: null}
      - *copied
      - patch:
          Secret/registry: {metadata: {labels: {tier: null}}, data: {extra: null}}
      - cluster: *west
        expect:
          Secret/registry: {metadata: {labels: {tier: null}}, data: {extra: null}}
      - stop: true
      - delete: Secret/registry
      - apply: {apiVersion: v1, kind: Secret, metadata: {name: registry, labels: {dpu.nvidia.com/image-pull-secret: "yes"}}, type: Opaque}
      - restart: true
      - name: a copy of another type is made anew
        cluster: *west
        expect: {Secret/registry: {type: Opaque, data: null}}
      - delete: Secret/registry
      - cluster: *west
        expect: {Secret/registry: null}

  - name: the DaemonSet's settings are laid over the values, and the service's own spec is never written
    steps:
      - apply:
          <<: *probe
          spec: &spec
            serviceID: probe
            serviceDaemonSet: {labels: {tier: edge}, annotations: {k8s.v1.cni.cncf.io/networks: mgmt@eth9}}
            helmChart:
              source: {repoURL: "oci://example.com/charts", version: 1.0.0, releaseName: one}
              values: {serviceDaemonSet: {labels: {tier: core, kept: "yes"}}}
        expect:
          DPUService/probe: {spec: {$exactly: *spec}}
          Application/dpf-system/east-probe:
            status: null
            spec:
              source:
                $exactly:
                  repoURL: example.com/charts
                  targetRevision: 1.0.0
                  helm:
                    releaseName: one
                    valuesObject:
                      serviceDaemonSet:
                        labels: {tier: edge, kept: "yes", svc.dpu.nvidia.com/service: probe}
                        annotations: {k8s.v1.cni.cncf.io/networks: mgmt@eth9}

  - name: the operator config, a cluster and its kubeconfig are each acted on when they come
    steps:
      - delete: DPFOperatorConfig/dpf-system/dpf
      - apply: *probe
        expect:
          Application: null
          DPUService/probe: {status: {conditions: {$has: {type: DPUServiceInterfaceReconciled, status: Unknown}}}}
      - apply: ../../../examples/samples/dpu/1-platform.yaml
        expect: {Application: {$count: 1}}
      - apply:
          apiVersion: provisioning.dpu.nvidia.com/v1alpha1
          kind: DPUCluster
          metadata: {name: west, namespace: clusters}
        outcomes: {DPUService/probe: {namespaces: failed, applyApplications: blocked}}
        expect:
          DPUService/probe:
            status:
              conditions:
                $has:
                  - {type: ApplicationPrereqsReconciled, reason: Error, message: {$contains: DPUCluster clusters/west}}
                  - {type: ApplicationsReconciled, status: "True"}
      - apply: west.yaml
        expect:
          Application: {$count: 2}
          AppProject/dpf-system/doca-platform-project-dpu: {spec: {destinations: [{name: east}, {name: west}]}}
      - name: with two operator configs nothing changes
        apply: {apiVersion: operator.dpu.nvidia.com/v1alpha1, kind: DPFOperatorConfig, metadata: {name: second}}
      - patch:
          DPUService/probe: {spec: {helmChart: {source: {version: 2.0.0}}}}
        expect:
          Application: {spec: {source: {targetRevision: 1.0.0}}}

  - name: a cluster with a bad kubeconfig does not hold up the others
    given: [west.yaml]
    steps:
      - patch:
          Secret/clusters/east-admin: {stringData: {admin.conf: "{clusters: [{name: a}, {name: b}], users: [{name: a}]}"}}
      - apply: *probe
        outcomes:
          DPUService/probe:
            namespaces: {state: failed, message: {$contains: DPUCluster clusters/east needs a kubeconfig with exactly one cluster}}
      - cluster: *west
        expect: {Namespace/fabric: {}}

  - name: Argo CD knows a cluster by its DPUCluster's name, and gets no bearer token
    steps:
      - apply: *probe
        expect:
          Secret/dpf-system/clusters-east:
            data: {name: {$base64: east}, server: {$base64: *east}, config: {$base64: '{"tlsClientConfig":{}}'}}

  - name: a service on the host is ready with one Application, however many DPU clusters there are
    given: [west.yaml]
    steps:
      - apply: {<<: *probe, spec: {helmChart: *chart, deployInCluster: true}}
      - patch: {Application/dpf-system/in-cluster-probe: *healthy}
        expect:
          Application: {$count: 1, spec: {project: doca-platform-project-host}}
          DPUService/probe: *ready
      - cluster: *east
        expect: {Namespace/fabric: null}

  - name: what was made for a removed cluster or a former target is deleted
    given: [west.yaml]
    steps:
      - apply: *probe
      - apply: {<<: *probe, metadata: {name: newer}}
      - name: a paused service does not keep the shared objects as they were
        patch: {DPUService/newer: {spec: {paused: true}}}
      - delete: DPUCluster/clusters/west
        expect:
          Application/dpf-system/west-probe: *dying
          Secret/dpf-system/clusters-west: null
          AppProject/dpf-system/doca-platform-project-dpu: {spec: {destinations: [{name: east}]}}
      - patch: {DPUService/probe: {spec: {deployInCluster: true}}}
        expect: {Application/dpf-system/east-probe: *dying}
      - patch:
          Application/dpf-system/*st-probe: *uninstalled
          Application/dpf-system/in-cluster-probe: *healthy
        expect: {DPUService/probe: *ready}

  - name: an Application that someone deletes is no error, and is made again once Argo CD lets it go
    steps:
      - apply: *probe
      - delete: Application/dpf-system/east-probe
        expect:
          Application: *dying
          DPUService/probe: {status: {conditions: {$has: {type: ApplicationsReconciled, status: "True"}}}}
      - patch: {Application/dpf-system/east-probe: *uninstalled}
        expect: {Application/dpf-system/east-probe: {metadata: {deletionTimestamp: null}}}

  - name: a service leaves alone the Application of its namesake in another namespace
    steps:
      - apply: *probe
      - apply: {<<: *probe, metadata: {name: probe, namespace: other}}
        outcomes: {DPUService/other/probe: {applyApplications: failed}}
        expect:
          Application: &first {$count: 1, metadata: {deletionTimestamp: null}, spec: {destination: {namespace: fabric}}}
          DPUService/other/probe:
            status: {conditions: {$has: {type: ApplicationsReconciled, reason: Error, message: {$contains: east-probe}}}}
      - delete: DPUService/other/probe
        expect: {DPUService/other/probe: null, Application: *first}

  - name: a pause freezes Applications and deletion, and Argo CD is resumed before they are deleted
    steps:
      - apply: *probe
      - patch:
          DPUService/probe: {spec: {paused: true, helmChart: {source: {version: 2.0.0}}}}
        expect:
          Application:
            metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}
            spec: {source: {targetRevision: 1.0.0}}
      - patch: {Application/dpf-system/east-probe: *healthy}
        expect: {DPUService/probe: *ready}
      - patch: {DPUService/probe: {spec: {paused: false}}}
        expect:
          Application:
            metadata: {annotations: {argocd.argoproj.io/skip-reconcile: null}}
            spec: {source: {targetRevision: 2.0.0}}
      - patch: {DPUService/probe: {spec: {paused: true}}}
      - delete: DPUService/probe
        expect: {DPUService/probe: *ready, Application: {metadata: {deletionTimestamp: null}}}
      - patch: {DPUService/probe: {spec: {paused: false}}}
        expect:
          Application: {metadata: {deletionTimestamp: {$not: null}, annotations: {argocd.argoproj.io/skip-reconcile: null}}}

  - name: interfaces are claimed in order, up to the first that has a problem
    given: [*interfaces]
    steps:
      - apply: {<<: *probe, spec: {helmChart: *chart, serviceID: probe, interfaces: [port0, missing, port1]}}
        expect:
          DPUServiceInterface/port0: *claimed
          DPUServiceInterface/port1: *free
          Application: null
          DPUService/probe: {status: {conditions: {$has: {reason: Error, message: DPUServiceInterface missing does not exist}}}}
      - patch:
          DPUServiceInterface/port1: {spec: {template: {spec: {template: {spec: {interfaceType: ovn}}}}}}
          DPUService/probe: {spec: {interfaces: [port1]}}
        expect:
          DPUService/probe: {status: {conditions: {$has: {reason: Error, message: {$contains: port1 is not of type service}}}}}
      - patch: {DPUService/probe: {spec: {serviceID: other, interfaces: [port2]}}}
        expect:
          DPUServiceInterface: *free
          DPUService/probe: {status: {conditions: {$has: {reason: Error, message: {$contains: "service ID probe, not other"}}}}}

  - name: an interface passes to a waiting service when it is dropped, or its service is gone
    given: [*interfaces]
    steps:
      - apply: {<<: *probe, spec: &both {helmChart: *chart, serviceID: probe, interfaces: [port0, port1]}}
      - apply: {<<: *probe, metadata: {name: rival}, spec: *both}
        expect:
          DPUService/rival: {status: {conditions: {$has: {message: DPUServiceInterface port0 is claimed by DPUService probe}}}}
      - patch: {DPUService/probe: {spec: {interfaces: [port1]}}}
        expect:
          DPUServiceInterface/port0: &taken {metadata: {annotations: {dpu.nvidia.com/consumed-by: rival}}}
      - delete: DPUService/probe
        expect: {DPUServiceInterface/port1: *claimed}
      - patch: {Application/dpf-system/east-probe: *uninstalled}
        expect: {DPUServiceInterface/port1: *taken, Application/dpf-system/east-rival: {}}

  - name: the user's networks are laid over those of the interfaces, with no empty keys added
    given: [*interfaces]
    steps:
      - apply:
          <<: *probe
          spec:
            helmChart: *chart
            serviceID: probe
            interfaces: [port1, port0]
            serviceDaemonSet:
              annotations:
                k8s.v1.cni.cncf.io/networks: '[{"name": "oob"}, {"interface": "eth1", "name": "blue", "namespace": "", "mac": "m"}]'
        expect:
          Application: &networks
            $assert: >-
              self.spec.source.helm.valuesObject.serviceDaemonSet.annotations['k8s.v1.cni.cncf.io/networks'] ==
              '[{"interface":"eth1","mac":"m","name":"blue","namespace":"networks"},' +
              '{"interface":"eth0","name":"net0","namespace":"networks"},{"name":"oob"}]'
      - patch:
          DPUService/probe: {spec: {serviceDaemonSet: {annotations: {k8s.v1.cni.cncf.io/networks: oob@eth9}}}}
        expect:
          Application: *networks
          DPUService/probe: {status: {conditions: {$has: {reason: Error, message: {$contains: JSON list of objects}}}}}

  - name: the former operator's Applications are taken over in place
    given:
      - as: dpuservice-manager
        apply:
          - {<<: *probe, metadata: {name: probe, finalizers: [dpu.nvidia.com/dpuservice]}}
          - &former
            apiVersion: argoproj.io/v1alpha1
            kind: Application
            metadata:
              name: east-probe
              namespace: dpf-system
              labels: &labels {dpu.nvidia.com/dpuservice-name: probe, dpu.nvidia.com/dpuservice-namespace: fabric}
            spec: {source: {targetRevision: 0.9.0, path: old}}
          - {<<: *former, metadata: {name: gone-probe, namespace: dpf-system, labels: *labels}}
    steps:
      - expect:
          Application: {$count: 1, metadata: {name: east-probe}, spec: {source: {targetRevision: 1.0.0, path: null}}}
        writes: {$lacks: {verb: delete, name: east-probe}}
