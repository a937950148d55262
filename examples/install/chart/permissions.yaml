# Written by `make generate`. Do not edit.
unconfined:
  base:
    "NAMESPACE":
      - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":[""],"resources":["configmaps","secrets"]}
      - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
      - {"verbs":["create"],"apiGroups":["coordination.k8s.io"],"resources":["leases"]}
      - {"verbs":["get","update"],"apiGroups":["coordination.k8s.io"],"resources":["leases"],"resourceNames":["RELEASE"]}
  bundles:
    distributed-compute:
      "*":
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["configmaps","serviceaccounts","services"]}
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["delete","list","watch"],"apiGroups":[""],"resources":["persistentvolumeclaims"]}
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-distributed-compute.NAMESPACE"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["apps"],"resources":["statefulsets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["autoscaling"],"resources":["horizontalpodautoscalers"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters","mpiclusters","rayclusters","sparkclusters"]}
        - {"verbs":["update"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters/finalizers","mpiclusters/finalizers","rayclusters/finalizers","sparkclusters/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters/status","mpiclusters/status","rayclusters/status","sparkclusters/status"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["networkpolicies"]}
        - {"verbs":["use"],"apiGroups":["policy"],"resources":["podsecuritypolicies"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
      "NAMESPACE":
        - {"verbs":["create","get","list","patch","update","watch"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
    dpu:
      "*":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["namespaces"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["secrets","serviceaccounts"]}
        - {"verbs":["create"],"apiGroups":[""],"resources":["serviceaccounts/token"]}
        - {"verbs":["delete","get"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-dpu.NAMESPACE"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["argoproj.io"],"resources":["applications","appprojects"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["nv-ipam.nvidia.com"],"resources":["cidrpools","ippools"]}
        - {"verbs":["list","watch"],"apiGroups":["operator.dpu.nvidia.com"],"resources":["dpfoperatorconfigs"]}
        - {"verbs":["update"],"apiGroups":["operator.dpu.nvidia.com"],"resources":["dpfoperatorconfigs/finalizers"]}
        - {"verbs":["list","patch","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["bfbs","dpuflavors"]}
        - {"verbs":["list","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["dpuclusters"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["dpusets"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments","dpuservicecredentialrequests","dpuserviceipams"]}
        - {"verbs":["update"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments/finalizers","dpuservicecredentialrequests/finalizers","dpuservices/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments/status","dpuservicechains/status","dpuservicecredentialrequests/status","dpuserviceinterfaces/status","dpuserviceipams/status","dpuservices/status"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpuservicechains","dpuserviceinterfaces","dpuservices","servicechainsets","serviceinterfacesets"]}
        - {"verbs":["list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpuserviceconfigurations","dpuservicetemplates"]}
    gpu-sharing:
      "*":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["nodes"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["update"],"apiGroups":["*"],"resources":["*/finalizers"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-gpu-sharing.NAMESPACE"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["batch"],"resources":["jobs"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpunodes","tensorfusionworkloads"]}
        - {"verbs":["patch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpunodes/status","gpus/status","tensorfusionconnections/status","tensorfusionworkloads/status"]}
        - {"verbs":["get","list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpupools","workloadprofiles"]}
        - {"verbs":["list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpuresourcequotas","schedulingconfigtemplates"]}
        - {"verbs":["delete","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpus"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["tensorfusionconnections"]}
      "NAMESPACE":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["configmaps"],"resourceNames":["RELEASE-webhook-probe"]}
        - {"verbs":["create","get","list","patch","update","watch"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
    inference:
      "*":
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["configmaps","serviceaccounts","services"]}
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["endpoints"]}
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["persistentvolumeclaims","secrets"]}
        - {"verbs":["delete","get","list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["update"],"apiGroups":["*"],"resources":["*/finalizers"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-inference.NAMESPACE"]}
        - {"verbs":["list","watch"],"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"resourceNames":["podcliquesets.grove.io"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["apps"],"resources":["deployments"]}
        - {"verbs":["list","watch"],"apiGroups":["coordination.k8s.io"],"resources":["leases"],"resourceNames":["dynamo-operator-namespace-scope"]}
        - {"verbs":["get","list","watch"],"apiGroups":["discovery.k8s.io"],"resources":["endpointslices"]}
        - {"verbs":["get","list"],"apiGroups":["grove.io"],"resources":["clustertopologies","clustertopologybindings"]}
        - {"verbs":["list","watch"],"apiGroups":["grove.io"],"resources":["podcliques","podcliquescalinggroups"]}
        - {"verbs":["patch"],"apiGroups":["grove.io"],"resources":["podcliques/scale","podcliquescalinggroups/scale"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["grove.io"],"resources":["podcliquesets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["inference.networking.k8s.io"],"resources":["inferencepools"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["leaderworkerset.x-k8s.io"],"resources":["leaderworkersets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.istio.io"],"resources":["virtualservices"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingresses"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["nvidia.com"],"resources":["dynamocomponentdeployments","dynamographdeploymentscalingadapters"]}
        - {"verbs":["patch"],"apiGroups":["nvidia.com"],"resources":["dynamocomponentdeployments/status","dynamographdeployments/status","dynamographdeploymentscalingadapters/status","dynamomodels/status"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["nvidia.com"],"resources":["dynamographdeploymentrequests","dynamographdeployments","dynamomodels"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["nvidia.com"],"resources":["dynamoworkermetadatas"]}
        - {"verbs":["list","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"]}
        - {"verbs":["bind"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"],"resourceNames":["dynamo-epp"]}
        - {"verbs":["bind"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"],"resourceNames":["dynamo-planner"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
        - {"verbs":["list","watch"],"apiGroups":["resource.k8s.io"],"resources":["deviceclasses"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["resource.k8s.io"],"resources":["resourceclaimtemplates"]}
        - {"verbs":["list","watch"],"apiGroups":["scheduling.run.ai"],"resources":["queues"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["scheduling.volcano.sh"],"resources":["podgroups"]}
      "NAMESPACE":
        - {"verbs":["update"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
    inventory:
      "*":
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["configmaps","endpoints","limitranges","persistentvolumeclaims","persistentvolumes","replicationcontrollers","resourcequotas","serviceaccounts"]}
        - {"verbs":["create","list","patch","watch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["namespaces","nodes","pods","services"]}
        - {"verbs":["get"],"apiGroups":[""],"resources":["nodes/proxy"]}
        - {"verbs":["delete","get"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-inventory.NAMESPACE"]}
        - {"verbs":["list","watch"],"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"]}
        - {"verbs":["list","watch"],"apiGroups":["apps"],"resources":["daemonsets","deployments","replicasets","statefulsets"]}
        - {"verbs":["patch"],"apiGroups":["apps"],"resources":["daemonsets"],"resourceNames":["zxporter-nodemon-gpu"]}
        - {"verbs":["list","watch"],"apiGroups":["argoproj.io"],"resources":["rollouts"]}
        - {"verbs":["list","watch"],"apiGroups":["autoscaling"],"resources":["horizontalpodautoscalers"]}
        - {"verbs":["list","watch"],"apiGroups":["autoscaling.k8s.io"],"resources":["verticalpodautoscalers"]}
        - {"verbs":["list","watch"],"apiGroups":["batch"],"resources":["cronjobs","jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["batch.volcano.sh"],"resources":["jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["constraints.gatekeeper.sh"],"resources":["*"]}
        - {"verbs":["list","watch"],"apiGroups":["dakr.devzero.io"],"resources":["workloadrecommendations","workloadrules"]}
        - {"verbs":["list","watch"],"apiGroups":["datadoghq.com"],"resources":["extendeddaemonsetreplicasets"]}
        - {"verbs":["get","list","watch"],"apiGroups":["devzero.io"],"resources":["collectionpolicies"]}
        - {"verbs":["patch"],"apiGroups":["devzero.io"],"resources":["collectionpolicies/status"]}
        - {"verbs":["list","watch"],"apiGroups":["devzero.karpenter.sh"],"resources":["karpentersettings"],"resourceNames":["default"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.azure.com"],"resources":["aksnodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.aws"],"resources":["awsnodetemplates","ec2nodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.gcp"],"resources":["gcenodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.oracle"],"resources":["ocinodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.sh"],"resources":["machines","nodeclaims","nodeoverlays","nodepools","provisioners"]}
        - {"verbs":["list","watch"],"apiGroups":["keda.sh"],"resources":["scaledjobs","scaledobjects"]}
        - {"verbs":["list","watch"],"apiGroups":["kubeflow.org"],"resources":["notebooks"]}
        - {"verbs":["list","watch"],"apiGroups":["kyverno.io"],"resources":["clusterpolicies","policies"]}
        - {"verbs":["list","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingressclasses","ingresses","networkpolicies"]}
        - {"verbs":["list","watch"],"apiGroups":["node.k8s.io"],"resources":["runtimeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["policy"],"resources":["poddisruptionbudgets"]}
        - {"verbs":["list","watch"],"apiGroups":["postgresql.cnpg.io"],"resources":["clusters"]}
        - {"verbs":["list","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterrolebindings","clusterroles","rolebindings","roles"]}
        - {"verbs":["list","watch"],"apiGroups":["sparkoperator.k8s.io"],"resources":["scheduledsparkapplications","sparkapplications"]}
        - {"verbs":["list","watch"],"apiGroups":["storage.k8s.io"],"resources":["csidrivers","csinodes","csistoragecapacities","storageclasses","volumeattachments"]}
        - {"verbs":["list","watch"],"apiGroups":["templates.gatekeeper.sh"],"resources":["constrainttemplates"]}
        - {"verbs":["list","watch"],"apiGroups":["wgpolicyk8s.io"],"resources":["clusterpolicyreports","policyreports"]}
    kuberay:
      "*":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["pods","services"]}
        - {"verbs":["patch"],"apiGroups":[""],"resources":["pods/resize"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["secrets","serviceaccounts"]}
        - {"verbs":["delete","get"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-kuberay.NAMESPACE"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["batch"],"resources":["jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["discovery.k8s.io"],"resources":["endpointslices"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingresses"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayclusters"]}
        - {"verbs":["update"],"apiGroups":["ray.io"],"resources":["rayclusters/finalizers","rayjobs/finalizers","rayservices/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["ray.io"],"resources":["rayclusters/status","rayjobs/status","rayservices/status"]}
        - {"verbs":["delete","get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayjobs"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayservices"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
confined:
  base:
    "NAMESPACE":
      - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":[""],"resources":["configmaps","secrets"]}
      - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
      - {"verbs":["create"],"apiGroups":["coordination.k8s.io"],"resources":["leases"]}
      - {"verbs":["get","update"],"apiGroups":["coordination.k8s.io"],"resources":["leases"],"resourceNames":["RELEASE"]}
  bundles:
    distributed-compute:
      "*":
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-distributed-compute.NAMESPACE"]}
      "NAMESPACE":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["configmaps"],"resourceNames":["RELEASE-webhook-probe"]}
        - {"verbs":["create","get","list","patch","update","watch"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
      "WATCHED":
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["configmaps","serviceaccounts","services"]}
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["delete","list","watch"],"apiGroups":[""],"resources":["persistentvolumeclaims"]}
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["apps"],"resources":["statefulsets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["autoscaling"],"resources":["horizontalpodautoscalers"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters","mpiclusters","rayclusters","sparkclusters"]}
        - {"verbs":["update"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters/finalizers","mpiclusters/finalizers","rayclusters/finalizers","sparkclusters/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["distributed-compute.dominodatalab.com"],"resources":["daskclusters/status","mpiclusters/status","rayclusters/status","sparkclusters/status"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["networkpolicies"]}
        - {"verbs":["use"],"apiGroups":["policy"],"resources":["podsecuritypolicies"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
    dpu:
      "*":
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["namespaces"]}
      "WATCHED":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["secrets","serviceaccounts"]}
        - {"verbs":["create"],"apiGroups":[""],"resources":["serviceaccounts/token"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["argoproj.io"],"resources":["applications","appprojects"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["nv-ipam.nvidia.com"],"resources":["cidrpools","ippools"]}
        - {"verbs":["list","watch"],"apiGroups":["operator.dpu.nvidia.com"],"resources":["dpfoperatorconfigs"]}
        - {"verbs":["update"],"apiGroups":["operator.dpu.nvidia.com"],"resources":["dpfoperatorconfigs/finalizers"]}
        - {"verbs":["list","patch","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["bfbs","dpuflavors"]}
        - {"verbs":["list","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["dpuclusters"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["provisioning.dpu.nvidia.com"],"resources":["dpusets"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments","dpuservicecredentialrequests","dpuserviceipams"]}
        - {"verbs":["update"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments/finalizers","dpuservicecredentialrequests/finalizers","dpuservices/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpudeployments/status","dpuservicechains/status","dpuservicecredentialrequests/status","dpuserviceinterfaces/status","dpuserviceipams/status","dpuservices/status"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpuservicechains","dpuserviceinterfaces","dpuservices","servicechainsets","serviceinterfacesets"]}
        - {"verbs":["list","patch","watch"],"apiGroups":["svc.dpu.nvidia.com"],"resources":["dpuserviceconfigurations","dpuservicetemplates"]}
    gpu-sharing:
      "*":
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["nodes"]}
        - {"verbs":["update"],"apiGroups":[""],"resources":["nodes/finalizers"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-gpu-sharing.NAMESPACE"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpunodes"]}
        - {"verbs":["update"],"apiGroups":["tensor-fusion.ai"],"resources":["gpunodes/finalizers","gpupools/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpunodes/status","gpus/status"]}
        - {"verbs":["get","list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpupools"]}
        - {"verbs":["delete","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpus"]}
        - {"verbs":["list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["schedulingconfigtemplates"]}
      "NAMESPACE":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["configmaps"],"resourceNames":["RELEASE-webhook-probe"]}
        - {"verbs":["create","get","list","patch","update","watch"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
      "WATCHED":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["update"],"apiGroups":["*"],"resources":["*/finalizers"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["batch"],"resources":["jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["gpuresourcequotas"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["tensorfusionconnections"]}
        - {"verbs":["patch"],"apiGroups":["tensor-fusion.ai"],"resources":["tensorfusionconnections/status","tensorfusionworkloads/status"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["tensorfusionworkloads"]}
        - {"verbs":["get","list","watch"],"apiGroups":["tensor-fusion.ai"],"resources":["workloadprofiles"]}
      "default":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
      "tensor-fusion-sys":
        - {"verbs":["delete","get","list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["list","watch"],"apiGroups":["batch"],"resources":["jobs"]}
    inference:
      "*":
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["admissionregistration.k8s.io"],"resources":["mutatingwebhookconfigurations","validatingwebhookconfigurations"],"resourceNames":["RELEASE-inference.NAMESPACE"]}
        - {"verbs":["list","watch"],"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"resourceNames":["podcliquesets.grove.io"]}
        - {"verbs":["list","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"]}
        - {"verbs":["list","watch"],"apiGroups":["resource.k8s.io"],"resources":["deviceclasses"]}
      "NAMESPACE":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["configmaps"],"resourceNames":["RELEASE-webhook-probe"]}
        - {"verbs":["create","get","list","patch","update","watch"],"apiGroups":[""],"resources":["secrets"],"resourceNames":["RELEASE-webhook"]}
      "WATCHED":
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["configmaps","serviceaccounts","services"]}
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["endpoints"]}
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["persistentvolumeclaims","secrets"]}
        - {"verbs":["delete","get","list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["update"],"apiGroups":["*"],"resources":["*/finalizers"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["apps"],"resources":["deployments"]}
        - {"verbs":["list","watch"],"apiGroups":["coordination.k8s.io"],"resources":["leases"],"resourceNames":["dynamo-operator-namespace-scope"]}
        - {"verbs":["get","list","watch"],"apiGroups":["discovery.k8s.io"],"resources":["endpointslices"]}
        - {"verbs":["get","list"],"apiGroups":["grove.io"],"resources":["clustertopologies","clustertopologybindings"]}
        - {"verbs":["list","watch"],"apiGroups":["grove.io"],"resources":["podcliques","podcliquescalinggroups"]}
        - {"verbs":["patch"],"apiGroups":["grove.io"],"resources":["podcliques/scale","podcliquescalinggroups/scale"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["grove.io"],"resources":["podcliquesets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["inference.networking.k8s.io"],"resources":["inferencepools"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["leaderworkerset.x-k8s.io"],"resources":["leaderworkersets"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.istio.io"],"resources":["virtualservices"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingresses"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["nvidia.com"],"resources":["dynamocomponentdeployments","dynamographdeploymentscalingadapters"]}
        - {"verbs":["patch"],"apiGroups":["nvidia.com"],"resources":["dynamocomponentdeployments/status","dynamographdeployments/status","dynamographdeploymentscalingadapters/status","dynamomodels/status"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["nvidia.com"],"resources":["dynamographdeploymentrequests","dynamographdeployments","dynamomodels"]}
        - {"verbs":["create","delete","get","list","patch","update","watch"],"apiGroups":["nvidia.com"],"resources":["dynamoworkermetadatas"]}
        - {"verbs":["bind"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"],"resourceNames":["dynamo-epp"]}
        - {"verbs":["bind"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterroles"],"resourceNames":["dynamo-planner"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["resource.k8s.io"],"resources":["resourceclaimtemplates"]}
        - {"verbs":["list","watch"],"apiGroups":["scheduling.run.ai"],"resources":["queues"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["scheduling.volcano.sh"],"resources":["podgroups"]}
    inventory:
      "*":
        - {"verbs":["get","list","watch"],"apiGroups":[""],"resources":["namespaces","nodes"]}
        - {"verbs":["get"],"apiGroups":[""],"resources":["nodes/proxy"]}
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["persistentvolumes"]}
        - {"verbs":["list","watch"],"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"]}
        - {"verbs":["list","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingressclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["node.k8s.io"],"resources":["runtimeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["clusterrolebindings","clusterroles"]}
        - {"verbs":["list","watch"],"apiGroups":["storage.k8s.io"],"resources":["csidrivers","csinodes","storageclasses","volumeattachments"]}
      "WATCHED":
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["configmaps","endpoints","limitranges","persistentvolumeclaims","pods","replicationcontrollers","resourcequotas","serviceaccounts","services"]}
        - {"verbs":["create","list","patch","watch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["list","watch"],"apiGroups":["apps"],"resources":["daemonsets","deployments","replicasets","statefulsets"]}
        - {"verbs":["list","watch"],"apiGroups":["argoproj.io"],"resources":["rollouts"]}
        - {"verbs":["list","watch"],"apiGroups":["autoscaling"],"resources":["horizontalpodautoscalers"]}
        - {"verbs":["list","watch"],"apiGroups":["autoscaling.k8s.io"],"resources":["verticalpodautoscalers"]}
        - {"verbs":["list","watch"],"apiGroups":["batch"],"resources":["cronjobs","jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["batch.volcano.sh"],"resources":["jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["constraints.gatekeeper.sh"],"resources":["*"]}
        - {"verbs":["list","watch"],"apiGroups":["dakr.devzero.io"],"resources":["workloadrecommendations","workloadrules"]}
        - {"verbs":["list","watch"],"apiGroups":["datadoghq.com"],"resources":["extendeddaemonsetreplicasets"]}
        - {"verbs":["list","watch"],"apiGroups":["devzero.karpenter.sh"],"resources":["karpentersettings"],"resourceNames":["default"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.azure.com"],"resources":["aksnodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.aws"],"resources":["awsnodetemplates","ec2nodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.gcp"],"resources":["gcenodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.k8s.oracle"],"resources":["ocinodeclasses"]}
        - {"verbs":["list","watch"],"apiGroups":["karpenter.sh"],"resources":["machines","nodeclaims","nodeoverlays","nodepools","provisioners"]}
        - {"verbs":["list","watch"],"apiGroups":["keda.sh"],"resources":["scaledjobs","scaledobjects"]}
        - {"verbs":["list","watch"],"apiGroups":["kubeflow.org"],"resources":["notebooks"]}
        - {"verbs":["list","watch"],"apiGroups":["kyverno.io"],"resources":["clusterpolicies","policies"]}
        - {"verbs":["list","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingresses","networkpolicies"]}
        - {"verbs":["list","watch"],"apiGroups":["policy"],"resources":["poddisruptionbudgets"]}
        - {"verbs":["list","watch"],"apiGroups":["postgresql.cnpg.io"],"resources":["clusters"]}
        - {"verbs":["list","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
        - {"verbs":["list","watch"],"apiGroups":["sparkoperator.k8s.io"],"resources":["scheduledsparkapplications","sparkapplications"]}
        - {"verbs":["list","watch"],"apiGroups":["storage.k8s.io"],"resources":["csistoragecapacities"]}
        - {"verbs":["list","watch"],"apiGroups":["templates.gatekeeper.sh"],"resources":["constrainttemplates"]}
        - {"verbs":["list","watch"],"apiGroups":["wgpolicyk8s.io"],"resources":["clusterpolicyreports","policyreports"]}
      "default":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["get","list"],"apiGroups":[""],"resources":["services"]}
      "devzero-system":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["list","watch"],"apiGroups":[""],"resources":["pods"]}
        - {"verbs":["list","patch","watch"],"apiGroups":["apps"],"resources":["daemonsets"],"resourceNames":["zxporter-nodemon-gpu"]}
        - {"verbs":["get","list","watch"],"apiGroups":["devzero.io"],"resources":["collectionpolicies"]}
        - {"verbs":["patch"],"apiGroups":["devzero.io"],"resources":["collectionpolicies/status"]}
      "kube-system":
        - {"verbs":["get","list"],"apiGroups":[""],"resources":["pods"]}
    kuberay:
      "WATCHED":
        - {"verbs":["create","patch"],"apiGroups":[""],"resources":["events"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":[""],"resources":["pods","services"]}
        - {"verbs":["patch"],"apiGroups":[""],"resources":["pods/resize"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":[""],"resources":["secrets","serviceaccounts"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["batch"],"resources":["jobs"]}
        - {"verbs":["list","watch"],"apiGroups":["discovery.k8s.io"],"resources":["endpointslices"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["networking.k8s.io"],"resources":["ingresses"]}
        - {"verbs":["create","delete","get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayclusters"]}
        - {"verbs":["update"],"apiGroups":["ray.io"],"resources":["rayclusters/finalizers","rayjobs/finalizers","rayservices/finalizers"]}
        - {"verbs":["patch"],"apiGroups":["ray.io"],"resources":["rayclusters/status","rayjobs/status","rayservices/status"]}
        - {"verbs":["delete","get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayjobs"]}
        - {"verbs":["get","list","patch","watch"],"apiGroups":["ray.io"],"resources":["rayservices"]}
        - {"verbs":["create","get","list","patch","watch"],"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings","roles"]}
