rules: ../../../rules/bundles/gpu-sharing
given: [../../../examples/samples/gpu-sharing/1-pool.yaml]
stories:
  - name: what only TensorFusion 2.x can give is refused by name
    steps:
      - apply:
          $file: pod.yaml
          metadata:
            annotations:
              tensor-fusion.ai/tflops-request: null
              tensor-fusion.ai/compute-percent-request: "30"
              tensor-fusion.ai/isolation: hard
              tensor-fusion.ai/gpu-indices: "0,1"
              tensor-fusion.ai/gang-enabled: "true"
              tensor-fusion.ai/vendor: AMD
          spec: {containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 4}}}]}
        refused: [/compute-percent-request, /isolation, /gpu-indices, /gang-enabled, /vendor, "nvidia.com/gpu: 4"]
      - apply:
          apiVersion: tensor-fusion.ai/v1
          kind: WorkloadProfile
          metadata: {name: newer}
          spec: {sidecarWorker: true, resources: {requests: {compute: 30}, limits: {compute: 60}}}
      - apply: {$file: pod.yaml, metadata: {annotations: {tensor-fusion.ai/workload-profile: newer, tensor-fusion.ai/tflops-limit: null}}}
        refused: [spec.sidecarWorker of WorkloadProfile "newer", spec.resources.limits.compute]
      - name: TFLOPS win over a percentage
        apply:
          $file: pod.yaml
          metadata:
            annotations:
              tensor-fusion.ai/compute-percent-request: "30"
              tensor-fusion.ai/isolation: soft
              tensor-fusion.ai/autoscale: "false"
              tensor-fusion.ai/vendor: NVIDIA
        result: {metadata: {annotations: {tensor-fusion.ai/tflops-request: "1"}}}

  - name: a pool's settings for 2.x are honoured, or named
    steps:
      - patch: {GPUPool/general: {spec: {defaultUsingLocalGPU: true, nodeManagerConfig: {defaultVendor: AMD, defaultIsolationMode: soft}}}}
        events: [{reason: NotSupported, message: {$contains: "effect: defaultVendor."}}]
      - apply: pod.yaml
        result: {metadata: {labels: {tensor-fusion.ai/component: worker}}}
      - apply: {$file: pod.yaml, metadata: {name: remote, annotations: {tensor-fusion.ai/is-local-gpu: "false"}}}
        result: {metadata: {labels: {tensor-fusion.ai/component: client}}}

  - name: the injected container is as confined as the pod's own
    x-confined: &confined
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      runAsNonRoot: true
      runAsUser: 1000
      seccompProfile: {type: RuntimeDefault}
    steps:
      - apply: {$file: pod.yaml, spec: {containers: [{name: main, image: app, securityContext: *confined}]}}
        result: {spec: {initContainers: [{securityContext: *confined}]}}

  - name: long names of nodes and pods work
    x-node: &node gke-research-cluster-a100-highgpu-pool-1a2b3c4d-x7k2
    steps:
      - apply: {$file: ../../../examples/samples/gpu-sharing/2-node.yaml, metadata: {name: *node}}
        expect: {Job: {metadata: {name: {$regex: "^node-discovery-gke.{0,45}$"}}, spec: {template: {spec: {nodeName: *node}}}}}
      - apply:
          $file: pod.yaml
          metadata: {name: nightly-evaluation-of-the-multilingual-speech-model-on-the-held-out-set}
        expect:
          TensorFusionWorkload: {metadata: {name: {$regex: "^nightly-evaluation-.*-[0-9a-f]{8}$"}}, status: {workerCount: 1}}

  - name: a workload that TensorFusion's operator left without an owner gets one
    given:
      - workload.yaml
      - {$file: pod.yaml, metadata: {annotations: {tensor-fusion.ai/pending-owned-workload: farm}}}
    steps:
      - expect:
          TensorFusionWorkload/farm: {metadata: {ownerReferences: [{kind: Pod, name: app, controller: true}]}}
          Pod/app: {metadata: {annotations: {tensor-fusion.ai/pending-owned-workload: null}}}
