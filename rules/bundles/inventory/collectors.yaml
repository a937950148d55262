kind: Library
description: |
  The watch collectors, one row for each kind. A row's name is that of its collector and the type of its records.
    name        narrows the watch to one object
    excludedBy  the exclusion list that applies
    changes     the fields that count as a change, beside labels, annotations and uid; without it every write counts
    conditions  true if the status, reason or message of a condition counts too
    snapshot    false lists the kind in a snapshot's supplement, as are optional kinds unless they say true
    keyPrefix   goes before the object's name in a record's key
    ownRule     true if a rule in another file exports the kind, because it has more to say
public: [collectors]

let:
  builtInKinds:
    pod: {apiVersion: v1, kind: Pod, excludedBy: excludedPods, ownRule: true}
    node: {apiVersion: v1, kind: Node, excludedBy: excludedNodes, conditions: true, ownRule: true,
      changes: [status.allocatable.cpu, status.allocatable.memory, status.allocatable.nvidia.com/gpu, status.capacity.cpu,
        status.capacity.memory, status.capacity.nvidia.com/gpu]}
    namespace: {apiVersion: v1, kind: Namespace, excludedBy: excludedNamespaces, conditions: true,
      changes: [spec.finalizers, status.phase]}
    event: {apiVersion: v1, kind: Event, excludedBy: excludedEvents, snapshot: false, ownRule: true,
      changes: [count, lastTimestamp, message]}
    endpoints: {apiVersion: v1, kind: Endpoints, excludedBy: excludedEndpoints, changes: [subsets]}
    service: {apiVersion: v1, kind: Service, excludedBy: excludedServices,
      changes: [spec.type, spec.clusterIP, spec.selector, spec.externalIPs, spec.ports.port, spec.ports.targetPort,
        spec.ports.nodePort, spec.ports.protocol, status.loadBalancer.ingress.ip, status.loadBalancer.ingress.hostname]}
    service_account: {apiVersion: v1, kind: ServiceAccount, excludedBy: excludedServiceAccounts,
      changes: [secrets, automountServiceAccountToken]}
    limit_range: {apiVersion: v1, kind: LimitRange, excludedBy: excludedLimitRanges, changes: [spec.limits]}
    resource_quota: {apiVersion: v1, kind: ResourceQuota, excludedBy: excludedResourceQuotas,
      changes: [spec.hard, spec.scopes, spec.scopeSelector, status.hard, status.used]}
    replication_controller: {apiVersion: v1, kind: ReplicationController, excludedBy: excludedReplicationControllers,
      changes: [metadata.generation, status.replicas, status.readyReplicas, status.availableReplicas, status.fullyLabeledReplicas],
      snapshot: false}
    persistent_volume_claim: {apiVersion: v1, kind: PersistentVolumeClaim, excludedBy: excludedPVCs, conditions: true,
      changes: [spec.volumeName, spec.accessModes, status.phase, status.capacity]}
    persistent_volume: {apiVersion: v1, kind: PersistentVolume, excludedBy: excludedPVs,
      changes: [spec.claimRef, spec.persistentVolumeReclaimPolicy, spec.storageClassName, spec.capacity, spec.accessModes,
        spec.nodeAffinity, spec.mountOptions, spec.volumeMode, status.phase]}
    deployment: {apiVersion: apps/v1, kind: Deployment, excludedBy: excludedDeployments, conditions: true,
      changes: [metadata.generation, status.observedGeneration, status.replicas, status.readyReplicas, status.availableReplicas,
        status.updatedReplicas, status.unavailableReplicas]}
    stateful_set: {apiVersion: apps/v1, kind: StatefulSet, excludedBy: excludedStatefulSets, conditions: true,
      changes: [metadata.generation, status.observedGeneration, status.replicas, status.readyReplicas, status.availableReplicas,
        status.updatedReplicas, status.currentReplicas]}
    daemon_set: {apiVersion: apps/v1, kind: DaemonSet, excludedBy: excludedDaemonSets, conditions: true,
      changes: [metadata.generation, status.observedGeneration, status.desiredNumberScheduled, status.currentNumberScheduled,
        status.updatedNumberScheduled, status.numberMisscheduled, status.numberReady, status.numberAvailable,
        status.numberUnavailable]}
    replica_set: {apiVersion: apps/v1, kind: ReplicaSet,
      changes: [metadata.generation, metadata.ownerReferences, status.observedGeneration, status.replicas, status.readyReplicas,
        status.availableReplicas, status.fullyLabeledReplicas]}
    job: {apiVersion: batch/v1, kind: Job, excludedBy: excludedJobs, conditions: true,
      changes: [metadata.ownerReferences, spec.parallelism, spec.completions, status.active, status.succeeded, status.failed,
        status.startTime, status.completionTime]}
    cron_job: {apiVersion: batch/v1, kind: CronJob, excludedBy: excludedCronJobs,
      changes: [spec.schedule, spec.suspend, spec.concurrencyPolicy, spec.startingDeadlineSeconds,
        spec.successfulJobsHistoryLimit, spec.failedJobsHistoryLimit, status.active, status.lastScheduleTime,
        status.lastSuccessfulTime]}
    horizontal_pod_autoscaler: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, excludedBy: excludedHPAs,
      conditions: true, changes: [spec, status.currentReplicas, status.desiredReplicas, status.currentMetrics]}
    pod_disruption_budget: {apiVersion: policy/v1, kind: PodDisruptionBudget, excludedBy: excludedPDBs, conditions: true,
      changes: [spec, status.disruptionsAllowed, status.currentHealthy, status.desiredHealthy, status.expectedPods]}
    ingress: {apiVersion: networking.k8s.io/v1, kind: Ingress, excludedBy: excludedIngresses,
      changes: [spec, status.loadBalancer.ingress.ip, status.loadBalancer.ingress.hostname]}
    ingress_class: {apiVersion: networking.k8s.io/v1, kind: IngressClass, excludedBy: excludedIngressClasses, changes: [spec]}
    network_policy: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, excludedBy: excludedNetworkPolicies, changes: [spec]}
    role: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, excludedBy: excludedRoles, changes: [rules]}
    cluster_role: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, excludedBy: excludedClusterRoles,
      changes: [rules, aggregationRule]}
    role_binding: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, excludedBy: excludedRoleBindings,
      changes: [roleRef, subjects]}
    cluster_role_binding: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
      excludedBy: excludedClusterRoleBindings, changes: [roleRef, subjects]}
    storage_class: {apiVersion: storage.k8s.io/v1, kind: StorageClass, excludedBy: excludedStorageClasses,
      changes: [provisioner, parameters, reclaimPolicy, mountOptions, allowVolumeExpansion, volumeBindingMode, allowedTopologies]}
    csi_driver: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, excludedBy: excludedCSIDrivers, changes: [spec]}
    csi_node: {apiVersion: storage.k8s.io/v1, kind: CSINode, excludedBy: excludedNodes}
    csi_storage_capacity: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, excludedBy: excludedCSIStorageCapacities,
      changes: [capacity, maximumVolumeSize, nodeTopology]}
    volume_attachment: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, excludedBy: excludedVolumeAttachments,
      changes: [spec, status]}
    custom_resource_definition: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, excludedBy: excludedCRDs,
      snapshot: false}

  # Each starts when its CRD appears. Rows that share a collector name it.
  optionalKinds:
    vertical_pod_autoscaler: {apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, excludedBy: excludedVPAs,
      changes: [spec, status]}
    keda_scaled_object: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, excludedBy: excludedScaledObjects, snapshot: true,
      changes: [spec, status]}
    keda_scaled_job: {apiVersion: keda.sh/v1alpha1, kind: ScaledJob, excludedBy: excludedScaledJobs, snapshot: true,
      changes: [spec, status]}
    argo_rollouts: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}
    datadog: {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSetReplicaSet}
    cnpg_cluster: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, excludedBy: excludedCNPGClusters, snapshot: true}
    kubeflow_notebook: {apiVersion: kubeflow.org/v1, kind: Notebook, excludedBy: excludedKubeflowNotebooks}
    volcano_job: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, excludedBy: excludedVolcanoJobs}
    spark_application: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, excludedBy: excludedSparkApplications}
    scheduled_spark_application: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: ScheduledSparkApplication,
      excludedBy: excludedScheduledSparkApplications}
    kyverno_policy: {apiVersion: kyverno.io/v1, kind: Policy}
    kyverno_cluster_policy: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, collector: kyverno_policy}
    kyverno_policy_report: {apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport}
    kyverno_cluster_policy_report: {apiVersion: wgpolicyk8s.io/v1alpha2, kind: ClusterPolicyReport,
      collector: kyverno_policy_report}
    gatekeeper_constraint_template: {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate,
      keyPrefix: constrainttemplates}
    gatekeeper_constraint: {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: "*"}
    karpenter_settings: {apiVersion: devzero.karpenter.sh/v1alpha1, kind: KarpenterSettings, name: default,
      collector: karpenter-settings, type: karpenter_settings, keyPrefix: karpentersettings}
    workload_rule: {apiVersion: dakr.devzero.io/v1alpha1, kind: WorkloadRule, ownRule: true}
    workload_recommendation: {apiVersion: dakr.devzero.io/v1alpha1, kind: WorkloadRecommendation, ownRule: true,
      changes: [spec, status]}

  # A version of * is the preferred one, so that a kind which is served in two is sent once.
  karpenterKinds:
    nodepools: {apiVersion: karpenter.sh/*, kind: NodePool}
    nodeclaims: {apiVersion: karpenter.sh/*, kind: NodeClaim}
    nodeoverlays: {apiVersion: karpenter.sh/*, kind: NodeOverlay}
    provisioners: {apiVersion: karpenter.sh/*, kind: Provisioner}
    machines: {apiVersion: karpenter.sh/*, kind: Machine}
    ec2nodeclasses: {apiVersion: karpenter.k8s.aws/*, kind: EC2NodeClass}
    awsnodetemplates: {apiVersion: karpenter.k8s.aws/*, kind: AWSNodeTemplate}
    aksnodeclasses: {apiVersion: karpenter.azure.com/*, kind: AKSNodeClass}
    gcenodeclasses: {apiVersion: karpenter.k8s.gcp/*, kind: GCENodeClass}
    ocinodeclasses: {apiVersion: karpenter.k8s.oracle/*, kind: OciNodeClass}

  # All the rows, with their defaults filled in.
  collectors:
    $merge:
      - $for:
          id, row: ${merge(builtInKinds, optionalKinds)}
        ${id}:
          $merge:
            - id: ${id}
              collector: ${id}
              type: ${row.?collector.orValue(id)}
              snapshot: ${id in builtInKinds}
              ownRule: false
            - ${row}
      - $for:
          plural, row: ${karpenterKinds}
        karpenter_${plural}:
          $merge: ${row}
          id: karpenter_${plural}
          collector: karpenter
          type: karpenter
          keyPrefix: ${plural}
          snapshot: false
          ownRule: ${plural == 'nodeclaims'}
