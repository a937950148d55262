kind: Bundle
name: ray-platform
description: Fits the Ray clusters of the built-in distributed-compute to a platform, without a fork.
params:
  shipper: {type: string, default: "example.com/log-shipper:3", description: The image of the sidecar.}
sources:
  namespaces: {apiVersion: v1, kind: Namespace}
let:
  costCentre: ${namespaces.get(self.metadata.namespace).value().label('example.com/cost-centre')}
---
kind: Overlay
name: logs
description: Every Ray pod ships its logs.
bundle: distributed-compute
target: {kind: StatefulSet, labels: app.kubernetes.io/name=ray}
with:
  spec:
    template:
      spec:
        containers:
          - name: logs
            image: ${params.shipper}
            args: ["--cluster=${self.metadata.name}"]
---
kind: Overlay
name: cost-centre
description: Workloads are billed to their namespace's cost centre, if it has one.
bundle: distributed-compute
target: {kind: StatefulSet}
with:
  metadata:
    labels:
      example.com/cost-centre: ${costCentre}
---
kind: Overlay
name: no-policies
description: The platform has network policies of its own.
bundle: distributed-compute
target: {kind: NetworkPolicy, labels: app.kubernetes.io/name=ray}
omit: true
