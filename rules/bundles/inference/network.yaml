kind: Library
description: The Services and routes of a service, whether a component makes them or a graph on Grove.
public: [liveSelector, needsService, service, modelService, firstOwner, ingress, needsVirtualService, virtualService]

sources:
  discoveryServices:
    apiVersion: v1
    kind: Service
    namespace: ${params.restrictedNamespace}
    labels: nvidia.com/dynamo-discovery-enabled=true

defs:
  # As an optional. Only 1.2 has reason to look.
  liveSelector(name): {$if: "${podsOf12}", $then: "${discoveryServices.get(dashed(name)).?spec.?selector}"}

  needsService(svc): ${typeOf(svc) == 'frontend' || discoversNatively(svc)}

  service(svc, name):
    apiVersion: v1
    kind: Service
    metadata:
      name: ${dashed(name)}
      labels: {$if: "${discoversNatively(svc)}", $then: "${discoveryLabels}"}
    spec:
      selector:
        nvidia.com/dynamo-component-type: ${typeOf(svc)}
        nvidia.com/dynamo-namespace: ${svc.dynamoNamespace}
        nvidia.com/dynamo-component: ${svc.?serviceName.orValue('')}
      ports:
        - $first:
            - {$if: "${typeOf(svc) == 'frontend'}", name: http, port: 8000, targetPort: http, protocol: TCP}
            - {$if: "${typeOf(svc) == 'epp'}", name: grpc, port: 9002, targetPort: 9002, protocol: TCP, appProtocol: http2}
            - {name: system, port: 9090, targetPort: system, protocol: TCP}

  # live is the Service as it stands, if it does.
  modelService(svc, live):
    apiVersion: v1
    kind: Service
    metadata:
      name: dynamo-model-${modelHash(svc).value()}
      ownerReferences: ${firstOwner(live)}
      labels:
        nvidia.com/dynamo-base-model-hash: ${modelHash(svc)}
        nvidia.com/managed-by: dynamo-operator
      annotations:
        nvidia.com/dynamo-base-model: ${svc.modelRef.name}
    spec:
      clusterIP: None
      selector:
        nvidia.com/dynamo-base-model-hash: ${modelHash(svc)}
      ports: [{name: system, port: 9090, targetPort: 9090, protocol: TCP}]

  # A shared object belongs to the parent that made it. When that one goes, the next makes it anew.
  firstOwner(live): ${[live.controller().orValue(controllerRef(self))]}

  routeName(name): "${podsOf12 ? dashed(name) : name}"
  routeHost(route): ${route.?hostPrefix.orValue('')}${route.host}.${nonEmpty(route.?hostSuffix).orValue('local')}

  ingress(svc, name):
    $if: ${svc.?ingress.?enabled.orValue(false) && !empty(svc.ingress.?ingressControllerClassName)}
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: ${routeName(name)}
    spec:
      ingressClassName: ${svc.ingress.ingressControllerClassName}
      rules:
        - host: ${routeHost(svc.ingress)}
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service: {name: "${dashed(name)}", port: {number: 8000}}
      tls:
        $if: ${has(svc.ingress.tls)}
        $then: [{hosts: ["${routeHost(svc.ingress)}"], secretName: "${svc.ingress.tls.?secretName}"}]

  needsVirtualService(svc): >-
    ${params.virtualServiceGateway != '' && svc.?ingress.?enabled.orValue(false)
      && svc.ingress.?useVirtualService.orValue(false) && !empty(svc.ingress.?virtualServiceGateway)}

  virtualService(svc, name):
    apiVersion: networking.istio.io/v1beta1
    kind: VirtualService
    metadata:
      name: ${routeName(name)}
    spec:
      hosts: ["${routeHost(svc.ingress)}"]
      gateways: ["${svc.ingress.virtualServiceGateway}"]
      http:
        - match: [{uri: {prefix: /}}]
          route:
            - destination: {host: "${dashed(name)}", port: {number: 8000}}
