apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webapps.examples.operon.dev
spec:
  group: examples.operon.dev
  names: {kind: WebApp, plural: webapps, singular: webapp}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: URL, type: string, jsonPath: .status.url}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image: {type: string, description: The container image to run.}
                replicas: {type: integer, minimum: 0, default: 1}
                port: {type: integer, minimum: 1, maximum: 65535, default: 80}
                greeting: {type: string, default: hello, description: Reaches the container as GREETING.}
            status:
              type: object
              properties:
                url: {type: string}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
