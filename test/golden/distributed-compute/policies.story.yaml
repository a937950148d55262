rules: ../../../rules/bundles/distributed-compute

x-off: &off {spec: {networkPolicy: {enabled: false}}}
x-turnOff: &turnOff {RayCluster/demo: *off, SparkCluster/demo: *off, DaskCluster/demo: *off, MPICluster/demo: *off}

given: ../../../examples/samples/distributed-compute

stories:
  - name: turning policies off cuts nobody off
    steps:
      - expect: {NetworkPolicy/*-proxy: {$count: 4}}
      - patch: *turnOff
        expect: {NetworkPolicy: null, Service/*-proxy: {$count: 4}}

  - name: launchStyle original keeps the proxy policies that the former operator kept
    params: {launchStyle: original}
    steps:
      - patch: *turnOff
        expect: {NetworkPolicy: {$count: 3, metadata: {name: {$regex: ^demo-(ray|spark|dask)-proxy$}}}}
