apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ranges.simulator.example.com}
spec:
  group: simulator.example.com
  scope: Namespaced
  names: {kind: Range, plural: ranges}
  versions:
    - name: v1
      served: true
      storage: true
      selectableFields: [{jsonPath: .spec.open}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - {rule: self.min <= self.max, message: min is above max}
              properties:
                min: {type: integer, default: 0}
                max: {type: integer, default: 10}
                open: {type: boolean}
                unit:
                  type: string
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: the unit stays}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
