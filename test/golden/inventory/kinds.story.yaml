rules: ../../../rules/bundles/inventory
namespace: shop
params: {sinkFile: "-", frequency: 100h, disabledCollectors: [namespace, custom_resource_definition, cluster_snapshot]}

x-versions:
  - &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - &v1 [{name: v1, served: true, storage: true, schema: *any}]
  - &v1alpha1 [{name: v1alpha1, served: true, storage: true, schema: *any}]
  - &v1alpha2 [{name: v1alpha2, served: true, storage: true, schema: *any}]
  - &v1alpha5 [{name: v1alpha5, served: true, storage: true, schema: *any}]
  - &v1beta1 [{name: v1beta1, served: true, storage: true, schema: *any}]
  - &v1beta2 [{name: v1beta2, served: true, storage: true, schema: *any}]
  - &both [{name: v1, served: true, storage: true, schema: *any}, {name: v1beta1, served: true, storage: false, schema: *any}]
x-stand-ins: &crds
  - {apiVersion: &v apiextensions.k8s.io/v1, kind: &k CustomResourceDefinition, metadata: {name: verticalpodautoscalers.autoscaling.k8s.io},
    spec: {group: autoscaling.k8s.io, names: {plural: verticalpodautoscalers, kind: VerticalPodAutoscaler}, scope: Namespaced, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: scaledobjects.keda.sh},
    spec: {group: keda.sh, names: {plural: scaledobjects, kind: ScaledObject}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: scaledjobs.keda.sh},
    spec: {group: keda.sh, names: {plural: scaledjobs, kind: ScaledJob}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: rollouts.argoproj.io},
    spec: {group: argoproj.io, names: {plural: rollouts, kind: Rollout}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: extendeddaemonsetreplicasets.datadoghq.com},
    spec: {group: datadoghq.com, names: {plural: extendeddaemonsetreplicasets, kind: ExtendedDaemonSetReplicaSet}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: clusters.postgresql.cnpg.io},
    spec: {group: postgresql.cnpg.io, names: {plural: clusters, kind: Cluster}, scope: Namespaced, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: notebooks.kubeflow.org},
    spec: {group: kubeflow.org, names: {plural: notebooks, kind: Notebook}, scope: Namespaced, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: jobs.batch.volcano.sh},
    spec: {group: batch.volcano.sh, names: {plural: jobs, kind: Job}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: sparkapplications.sparkoperator.k8s.io},
    spec: {group: sparkoperator.k8s.io, names: {plural: sparkapplications, kind: SparkApplication}, scope: Namespaced, versions: *v1beta2}}
  - {apiVersion: *v, kind: *k, metadata: {name: scheduledsparkapplications.sparkoperator.k8s.io},
    spec: {group: sparkoperator.k8s.io, names: {plural: scheduledsparkapplications, kind: ScheduledSparkApplication}, scope: Namespaced, versions: *v1beta2}}
  - {apiVersion: *v, kind: *k, metadata: {name: policies.kyverno.io},
    spec: {group: kyverno.io, names: {plural: policies, kind: Policy}, scope: Namespaced, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: clusterpolicies.kyverno.io},
    spec: {group: kyverno.io, names: {plural: clusterpolicies, kind: ClusterPolicy}, scope: Cluster, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: policyreports.wgpolicyk8s.io},
    spec: {group: wgpolicyk8s.io, names: {plural: policyreports, kind: PolicyReport}, scope: Namespaced, versions: *v1alpha2}}
  - {apiVersion: *v, kind: *k, metadata: {name: clusterpolicyreports.wgpolicyk8s.io},
    spec: {group: wgpolicyk8s.io, names: {plural: clusterpolicyreports, kind: ClusterPolicyReport}, scope: Cluster, versions: *v1alpha2}}
  - {apiVersion: *v, kind: *k, metadata: {name: constrainttemplates.templates.gatekeeper.sh},
    spec: {group: templates.gatekeeper.sh, names: {plural: constrainttemplates, kind: ConstraintTemplate}, scope: Cluster, versions: *v1}}
  - {apiVersion: *v, kind: *k, metadata: {name: k8srequiredlabels.constraints.gatekeeper.sh},
    spec: {group: constraints.gatekeeper.sh, names: {plural: k8srequiredlabels, kind: K8sRequiredLabels}, scope: Cluster, versions: *v1beta1}}
  - {apiVersion: *v, kind: *k, metadata: {name: karpentersettings.devzero.karpenter.sh},
    spec: {group: devzero.karpenter.sh, names: {plural: karpentersettings, kind: KarpenterSettings}, scope: Cluster, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: workloadrules.dakr.devzero.io},
    spec: {group: dakr.devzero.io, names: {plural: workloadrules, kind: WorkloadRule}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: workloadrecommendations.dakr.devzero.io},
    spec: {group: dakr.devzero.io, names: {plural: workloadrecommendations, kind: WorkloadRecommendation}, scope: Namespaced, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: nodepools.karpenter.sh},
    spec: {group: karpenter.sh, names: {plural: nodepools, kind: NodePool}, scope: Cluster, versions: *both}}
  - {apiVersion: *v, kind: *k, metadata: {name: nodeclaims.karpenter.sh},
    spec: {group: karpenter.sh, names: {plural: nodeclaims, kind: NodeClaim}, scope: Cluster, versions: *both}}
  - {apiVersion: *v, kind: *k, metadata: {name: nodeoverlays.karpenter.sh},
    spec: {group: karpenter.sh, names: {plural: nodeoverlays, kind: NodeOverlay}, scope: Cluster, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: provisioners.karpenter.sh},
    spec: {group: karpenter.sh, names: {plural: provisioners, kind: Provisioner}, scope: Cluster, versions: *v1alpha5}}
  - {apiVersion: *v, kind: *k, metadata: {name: machines.karpenter.sh},
    spec: {group: karpenter.sh, names: {plural: machines, kind: Machine}, scope: Cluster, versions: *v1alpha5}}
  - {apiVersion: *v, kind: *k, metadata: {name: ec2nodeclasses.karpenter.k8s.aws},
    spec: {group: karpenter.k8s.aws, names: {plural: ec2nodeclasses, kind: EC2NodeClass}, scope: Cluster, versions: *both}}
  - {apiVersion: *v, kind: *k, metadata: {name: awsnodetemplates.karpenter.k8s.aws},
    spec: {group: karpenter.k8s.aws, names: {plural: awsnodetemplates, kind: AWSNodeTemplate}, scope: Cluster, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: aksnodeclasses.karpenter.azure.com},
    spec: {group: karpenter.azure.com, names: {plural: aksnodeclasses, kind: AKSNodeClass}, scope: Cluster, versions: *v1beta1}}
  - {apiVersion: *v, kind: *k, metadata: {name: gcenodeclasses.karpenter.k8s.gcp},
    spec: {group: karpenter.k8s.gcp, names: {plural: gcenodeclasses, kind: GCENodeClass}, scope: Cluster, versions: *v1alpha1}}
  - {apiVersion: *v, kind: *k, metadata: {name: ocinodeclasses.karpenter.k8s.oracle},
    spec: {group: karpenter.k8s.oracle, names: {plural: ocinodeclasses, kind: OciNodeClass}, scope: Cluster, versions: *v1alpha1}}
x-karpenter: &karpenter
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: karpenter, labels: {app.kubernetes.io/instance: dzkarp}}
  spec: {template: {spec: {containers: [{name: controller, image: "example.com/karpenter:1.5.0"}]}}}

stories:
  - name: every built-in kind is added and deleted under its own type
    steps:
      - apply:
          - {apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {containers: []}}
          - {apiVersion: v1, kind: Node, metadata: {name: node}}
          - {apiVersion: v1, kind: Event, metadata: {name: event}, involvedObject: {}}
          - {apiVersion: v1, kind: Endpoints, metadata: {name: endpoints}}
          - {apiVersion: v1, kind: Service, metadata: {name: service}}
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: service-account}}
          - {apiVersion: v1, kind: LimitRange, metadata: {name: limit-range}}
          - {apiVersion: v1, kind: ResourceQuota, metadata: {name: resource-quota}}
          - {apiVersion: v1, kind: ReplicationController, metadata: {name: replication-controller}}
          - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: persistent-volume-claim}}
          - {apiVersion: v1, kind: PersistentVolume, metadata: {name: persistent-volume}}
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: deployment}}
          - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: stateful-set}}
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: daemon-set}}
          - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: replica-set}}
          - {apiVersion: batch/v1, kind: Job, metadata: {name: job}}
          - {apiVersion: batch/v1, kind: CronJob, metadata: {name: cron-job}}
          - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: horizontal-pod-autoscaler}}
          - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: pod-disruption-budget}}
          - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: ingress}}
          - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: ingress-class}}
          - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: network-policy}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: role}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cluster-role}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: role-binding}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: cluster-role-binding}}
          - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: storage-class}}
          - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi-driver}}
          - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: csi-node}}
          - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: csi-storage-capacity}}
          - {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: volume-attachment}}
        assert: records.filter(r, r.event == 'add' && r.type == r.name.replace('-', '_')).size() == 31
      - delete: [Pod/*, Node/*, Event/*, Endpoints/*, Service/*, ServiceAccount/*, LimitRange/*, ResourceQuota/*,
          ReplicationController/*, PersistentVolumeClaim/*, PersistentVolume/*, Deployment/*, StatefulSet/*,
          DaemonSet/*, ReplicaSet/*, Job/*, CronJob/*, HorizontalPodAutoscaler/*, PodDisruptionBudget/*, Ingress/*,
          IngressClass/*, NetworkPolicy/*, Role/*, ClusterRole/*, RoleBinding/*, ClusterRoleBinding/*,
          StorageClass/*, CSIDriver/*, CSINode/*, CSIStorageCapacity/*, VolumeAttachment/*]
        cascade: background
        records: {$size: 31, $each: {event: delete}}

  - name: optional kinds that are installed late start with the settings of that time
    given: {apiVersion: devzero.io/v1, kind: CollectionPolicy, metadata: {name: main, namespace: devzero-system}}
    steps:
      - patch:
          CollectionPolicy/devzero-system/main:
            spec:
              targetSelector: {namespaces: [shop, billing]}
              exclusions: {excludedScaledObjects: [{namespace: shop, name: private}]}
      - apply: *crds
        expect:
          CollectionPolicy/devzero-system/main:
            status: {activeCollectors: {$has: [cnpg_cluster, gatekeeper_constraint, karpenter-settings], $lacks: karpenter}}
      - apply: optional-objects.yaml
        records:
          $size: 18
          $each: {event: add}
          $has:
            - {type: vertical_pod_autoscaler, key: shop/one, data: {kind: VerticalPodAutoscaler}}
            - {type: keda_scaled_object, data: {kind: ScaledObject}}
            - {type: keda_scaled_job, data: {kind: ScaledJob}}
            - {type: datadog, data: {kind: ExtendedDaemonSetReplicaSet}}
            - {type: cnpg_cluster, data: {kind: Cluster}}
            - {type: karpenter_settings, key: karpentersettings/default, data: {kind: KarpenterSettings}}
            - {type: kubeflow_notebook, data: {name: one, namespace: shop, creationTimestamp: 1893456000, raw: {kind: Notebook}}}
            - {type: volcano_job, data: {raw: {kind: Job, metadata: {managedFields: null}}}}
            - {type: spark_application, data: {raw: {kind: SparkApplication}}}
            - {type: scheduled_spark_application, data: {raw: {kind: ScheduledSparkApplication}}}
            - {type: argo_rollouts, data: {strategyType: blueGreen, replicas: 3, phase: Paused, updatedReplicas: 1}}
            - {type: kyverno_policy, key: shop/one, data: {background: false, ruleCount: 0, validationFailureAction: Audit}}
            - {type: kyverno_policy, key: one, data: {background: true, ruleNames: [a, b], validationFailureAction: Enforce}}
            - {type: kyverno_policy_report, key: shop/one, data: {scope: {kind: Pod}, results: [{result: fail, category: null}]}}
            - {type: kyverno_policy_report, key: one, data: {totalResults: 0, creationTimestamp: "2030-01-01T00:00:00Z"}}
            - type: gatekeeper_constraint_template
              key: constrainttemplates/one
              data: {crdKind: K8sRequiredLabels, targets: [admission], created: false}
            - type: gatekeeper_constraint
              key: k8srequiredlabels/one
              data: {enforcementAction: deny, parameters: {labels: [owner]}, totalViolations: 1, violations: [{name: web}]}
            - type: csi_node
              data:
                driver_count: 2
                drivers:
                  - {name: disk, node_id: a, available: true, max_volumes: 16, topology_keys: [zone], volume_plugin_dir: ""}
                  - {name: nfs, available: false, max_volumes: null, topology_keys: []}
      - apply:
          - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: private}}
          - {apiVersion: kyverno.io/v1, kind: Policy, metadata: {name: elsewhere, namespace: lab}}
          - {apiVersion: devzero.karpenter.sh/v1alpha1, kind: KarpenterSettings, metadata: {name: other}}
        records: []

  - name: a policy report is cut short, and changes only with its summary
    given: *crds
    steps:
      - apply:
          apiVersion: wgpolicyk8s.io/v1alpha2
          kind: PolicyReport
          metadata: {name: report}
          results: [&r {policy: p, source: a}, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r,
            *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r]
        records: [{data: {totalResults: 51, results: {$size: 50, $each: {$exactly: {policy: p}}}}}]
      - patch: {PolicyReport/report: {metadata: {annotations: {a: b}}}}
        records: []
      - patch: {PolicyReport/report: {summary: {fail: 1}}}
        records: [{type: kyverno_policy_report, event: update}]

  - name: Karpenter's kinds are sent once each, from when it is running
    given: *crds
    steps:
      - apply:
          - *karpenter
          - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: one}}
          - {apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: one}, status: {nodeName: a}}
          - {apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: one}}
          - {apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: one}}
          - {apiVersion: karpenter.sh/v1alpha5, kind: Machine, metadata: {name: one}}
          - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: one}, spec: {userData: x, amiSelectorTerms: [{id: a}]}}
          - {apiVersion: karpenter.k8s.aws/v1alpha1, kind: AWSNodeTemplate, metadata: {name: one}}
          - {apiVersion: karpenter.azure.com/v1beta1, kind: AKSNodeClass, metadata: {name: one}}
          - {apiVersion: karpenter.k8s.gcp/v1alpha1, kind: GCENodeClass, metadata: {name: one}}
          - {apiVersion: karpenter.k8s.oracle/v1alpha1, kind: OciNodeClass, metadata: {name: one}}
        records: {$lacks: {type: karpenter}}
      - patch: {Deployment/karpenter: {status: {readyReplicas: 1}}}
        records:
          $size: 12
          $has:
            - {type: deployment}
            - {type: karpenter, event: add, key: karpenter/installation/$(uid Deployment/karpenter)}
            - {key: nodepools/one, data: {kind: NodePool, karpenterVersion: 1.5.0, creationTimestamp: 1893456000}}
            - {key: nodeclaims/one, data: {nodeName: a}}
            - {key: ec2nodeclasses/one, data: {hasUserData: true, amiSelectorTerms: [{id: a}]}}
      - patch: {Deployment/karpenter: {status: {readyReplicas: 2}}}
        records: [{type: deployment}]
      - name: the claim, not its node, reports the node's coming up
        apply: {apiVersion: v1, kind: Node, metadata: {name: a}}
        records: [{type: node}]
      - patch:
          NodeClaim/one:
            metadata: {labels: {karpenter.sh/capacity-type: spot}}
            status: {conditions: [{type: Launched, status: "True"}, {type: Drifted, status: "True"}]}
        records:
          - {type: karpenter, event: update}
          - {key: nodeclaim-lifecycle/one/Launched, data: {node_name: a, node_claim_name: one, reservation_type: spot}}
      - patch: {NodeClaim/one: {status: {conditions: [{type: Launched, status: "True", reason: New}, {type: Ready, status: "False"}]}}}
        records: [{type: karpenter}, {key: nodeclaim-lifecycle/one/Ready, data: {status: "False"}}]
      - delete: NodeClaim/one
        records: [{type: karpenter, event: delete}]

  - name: Karpenter's collector goes on while Karpenter restarts
    given: *crds
    steps:
      - apply:
          - {apiVersion: devzero.io/v1, kind: CollectionPolicy, metadata: {name: main, namespace: devzero-system}}
          - *karpenter
          - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: one}}
          - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: two}}
        records: {$lacks: {type: karpenter}}
      - patch: {Deployment/karpenter: {status: {readyReplicas: 1}}}
      - patch: {Deployment/karpenter: {status: {readyReplicas: 0}}}
      - delete: NodePool/one
        records: [{event: delete, key: nodepools/one, data: {karpenterVersion: 1.5.0}}]
      - patch: {Deployment/karpenter: {status: {readyReplicas: 1}}}
        records: [{type: deployment}]

  - name: the pod templates of optional kinds lose their last-applied copies
    given: *crds
    steps:
      - apply:
          - apiVersion: keda.sh/v1alpha1
            kind: ScaledJob
            metadata: {name: one}
            spec: {jobTargetRef: {template: &copy {metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}}}
          - {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: one}, spec: {tasks: [{template: *copy}]}}
        assert: "records.size() == 2 && !toJSON(records).contains('last-applied')"

  - name: a workload rule repeats for as long as it has OOM events
    given: *crds
    steps:
      - apply: {apiVersion: dakr.devzero.io/v1alpha1, kind: WorkloadRule, metadata: {name: web}, spec: {cpu: 1}}
        records: [{type: workload_rule, event: add}]
      - patch: {WorkloadRule/web: {metadata: {labels: {a: b}}, status: {phase: Active}}}
        records: []
      - advance: 1m
        records: []
      - patch: {WorkloadRule/web: {status: {oomEvents: [{container: main}]}}}
        records: [{event: update}]
      - advance: 1m
        records: [{type: workload_rule, event: update}]

  - name: a recommendation is sent once it has an outcome, and for a day unless the rule evaluator keeps it
    given: *crds
    steps:
      - apply:
          - {apiVersion: dakr.devzero.io/v1alpha1, kind: WorkloadRecommendation, metadata: {name: once}, status: {phase: Pending}}
          - apiVersion: dakr.devzero.io/v1alpha1
            kind: WorkloadRecommendation
            metadata: {name: kept, labels: {app.kubernetes.io/managed-by: dakr-rule-evaluator}}
        records: []
      - patch: {WorkloadRecommendation/*: {status: {phase: Applied}}}
        records: {$size: 2, $each: {type: workload_recommendation, event: update}}
      - patch: {WorkloadRecommendation/*: {spec: {cpu: 2}}}
        records: [{name: once}]
      - advance: 1m
        records: {$size: 2, $each: {event: update}}
      - stop: true
      - advance: 24h
      - restart: true
        records: {$has: {name: kept}, $lacks: {name: once}}
