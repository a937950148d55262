rules: ../../../rules/bundles/gpu-sharing
stories:
  - name: the samples run, and a restart changes nothing
    steps:
      - apply: ../../../examples/samples/gpu-sharing/
        expect:
          TensorFusionWorkload/research/notebook: {status: {phase: Running, workerCount: 1}}
          TensorFusionWorkload/research/finetune: {spec: {isLocalGPU: true, qos: high}, status: {workerCount: 1}}
          TensorFusionWorkload/research/classroom: {status: {phase: Pending, workerCount: 2}}
          TensorFusionConnection: {$count: 2, status: {phase: Pending}}
          Job/tensor-fusion-sys/node-discovery-gpu-1: {}
        snapshot: {name: samples/, of: [Pod/research/finetune, Pod/research/classroom-tf-worker-0, GPUNode, Job]}
      - restart: true
        writes: 0
