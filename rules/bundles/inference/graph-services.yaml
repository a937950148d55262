kind: Library
description: A graph's services, and what they inherit from it.
public: [declaredServices, serviceNames, servicesByName, services, workerNames, spansNodes, hasPicker, inheritedAnnotations,
  wantedReplicas]

sources:
  graphs: {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, namespace: "${params.restrictedNamespace}"}

let:
  # As written, by name.
  declaredServices: ${withoutNulls(self.?spec.?services.orValue({}))}
  serviceNames: ${declaredServices.keys()}
  # After inheriting.
  servicesByName: ${declaredServices.transformMap(name, svc, withDeploymentConfig(withKVPolicy(inherited(name, svc))))}
  services: ${servicesByName.values()}
  workerNames: ${serviceNames.filter(name, isWorker(declaredServices[name]))}
  spansNodes: ${declaredServices.values().exists(svc, isMultinode(svc))}
  hasPicker: ${declaredServices.values().exists(svc, typeOf(svc) == 'epp')}

  inheritedAnnotations:
    - nvidia.com/enable-metrics
    - nvidia.com/dynamo-discovery-backend
    - nvidia.com/dynamo-kube-discovery-mode
    - nvidia.com/dynamo-operator-origin-version
    - nvidia.com/vllm-distributed-executor-backend

  defaultIngress:
    $merge:
      - host: ${graphName}
        hostSuffix: ${nonEmpty(params.ingressHostSuffix)}
      - {$if: "${params.ingressTLSSecretName != ''}", tls: {secretName: "${params.ingressTLSSecretName}"}}
      - {$if: "${params.ingressClassName != ''}", enabled: true, ingressControllerClassName: "${params.ingressClassName}"}
      - $if: ${params.virtualServiceGateway != ''}
        enabled: true
        useVirtualService: true
        virtualServiceGateway: ${params.virtualServiceGateway}

defs:
  inherited(name, svc):
    $let:
      annotations:
        $merge:
          - ${self.spec.?annotations}
          - ${self.metadata.?annotations.orValue({}).transformMap(key, value, key in inheritedAnnotations, value)}
          - ${svc.?annotations}
          - $if: ${onGrove}
            nvidia.com/dynamo-discovery-backend: ${discoveryBackend(self.metadata)}
      labels:
        $merge: ["${self.spec.?labels}", "${svc.?labels}"]
        ${classLabel}: {$if: "${podsOf12 && hasPicker && isWorker(svc)}", $then: worker}
    $merge: ${svc}
    serviceName: ${name}
    dynamoNamespace: ${dynamoNamespaceOf(svc)}
    backendFramework: ${self.spec.?backendFramework}
    annotations: ${nonEmpty(annotations)}
    labels: ${nonEmpty(labels)}
    envs: ${nonEmpty(mergeBy('name', self.spec.?envs.orValue([]), svc.?envs.orValue([])))}
    ingress: {$if: "${typeOf(svc) == 'frontend' && !has(svc.ingress)}", $then: "${defaultIngress}"}

  wantedReplicas(name): ${replicasOf(servicesByName[name])}
