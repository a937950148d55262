# yaml-language-server: $schema=.schemas/bundle.json
# A kind of the bundle's own. "operon manifests --rules . --only crds" prints its CRD.
kind: API
name: Allowance
group: BUNDLE.example.com
description: Sets the budget of the Deployment that has its name.
spec:
  maxUnavailable: {type: integer, minimum: 0, required: true, column: Max unavailable}
---
kind: Library
sources:
  allowances: {apiVersion: BUNDLE.example.com/v1, kind: Allowance}
let:
  allowance: "${allowances.served ? allowances.get(self.metadata.name) : optional.none()}"
