kind: Library
description: What a graph with an endpoint picker needs besides the picker's pods.
public: [picker, pickerConfigMap, inferencePool, classLabel, destinationRule]

sources:
  workerDeployments: &workers
    apiVersion: apps/v1
    kind: Deployment
    namespace: ${params.restrictedNamespace}
    labels: nvidia.com/dynamo-worker-hash
  workerSets: {<<: *workers, apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, when: "${featureOn('lws')}"}

let:
  # Read only in a graph that has one.
  picker: ${services.filter(svc, typeOf(svc) == 'epp')[0]}
  pickerService: ${dashed(childName(picker.serviceName))}
  pickerLabels:
    nvidia.com/dynamo-graph-deployment-name: ${graphName}
    nvidia.com/dynamo-component: ${picker.serviceName}
    nvidia.com/dynamo-component-type: epp

  pickerConfigMap:
    $let:
      config:
        $merge: ${picker.?eppConfig.?config}
        apiVersion: inference.networking.x-k8s.io/v1alpha1
        kind: EndpointPickerConfig
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "${graphName}-epp-config", labels: "${pickerLabels}"}
    data:
      ${pickerConfigFile}: ${toYAML(config)}

  inferencePool:
    apiVersion: inference.networking.k8s.io/v1
    kind: InferencePool
    metadata: {name: "${graphName}-pool", labels: "${pickerLabels}"}
    spec:
      targetPorts: [{number: 8000}]
      selector:
        matchLabels:
          ${poolLabel}: worker
          nvidia.com/dynamo-namespace: ${picker.dynamoNamespace}
      endpointPickerRef: {kind: Service, name: "${pickerService}", port: {number: 9002}}

  # Workers that were taken over from 1.1 have no class, and must stay in the pool for as long as they run.
  poolLabel:
    $if: ${podsOf12}
    $then: "${liveWorkerLabels.all(labels, classLabel in labels) ? classLabel : 'nvidia.com/dynamo-component-type'}"
    $else: nvidia.com/dynamo-component-type
  classLabel: nvidia.com/dynamo-component-class
  liveWorkerLabels:
    $let:
      ofGraph: {nvidia.com/dynamo-graph-deployment-name: "${graphName}"}
      workloads: "${workerDeployments.list(ns, ofGraph) + (workerSets.served ? workerSets.list(ns, ofGraph) : [])}"
    $if: ${onGrove}
    $then: ${workerNames.map(name, liveCliqueTemplate(name).?labels).compact()}
    $else: ${workloads.filter(w, replicasOf(w.spec) > 0).map(w, podLabelsOf(w))}

  destinationRule:
    apiVersion: networking.istio.io/v1beta1
    kind: DestinationRule
    metadata:
      name: ${pickerService}
    spec:
      host: ${pickerService}.${ns}.svc.cluster.local
      trafficPolicy:
        tls: {mode: "${params.istioTLSMode}", insecureSkipVerify: "${params.istioInsecureSkipVerify}"}
