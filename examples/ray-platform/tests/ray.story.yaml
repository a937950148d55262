rules: [.., "builtin:distributed-compute"]
stories:
  - name: a Ray cluster gets the platform's sidecar and cost centre, and no policies
    steps:
      - apply:
          apiVersion: distributed-compute.dominodatalab.com/v1alpha1
          kind: RayCluster
          metadata: {name: demo}
          spec: {worker: {replicas: 2, resources: {requests: {cpu: "1", memory: 1Gi}}}}
        expect:
          StatefulSet/demo-ray-*:
            $count: 2
            spec: {template: {spec: {containers: [{name: ray}, {name: logs, args: [--cluster=demo]}]}}}
          NetworkPolicy: null
      - patch:
          Namespace/default: {metadata: {labels: {example.com/cost-centre: research}}}
        expect:
          StatefulSet/demo-ray-worker: {metadata: {labels: {example.com/cost-centre: research}}}
      - restart: true
        writes: 0
