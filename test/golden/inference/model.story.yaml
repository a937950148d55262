rules: builtin:inference
namespace: llm
x-lora: &lora ../../../examples/samples/inference/40-lora.yaml
x-slice: &slice
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: four, labels: &base {nvidia.com/dynamo-base-model-hash: "282d331d"}}
  addressType: IPv4
  endpoints:
    - {addresses: [192.0.2.1], targetRef: {kind: Pod, name: a}}
    - {addresses: [192.0.2.2], targetRef: {kind: Pod, name: b}, conditions: {ready: false}}
    - {addresses: [192.0.2.3]}

stories:
  - name: each worker loads an adapter, and one that fails is asked again every 30 s
    replies: {"POST http://192.0.2.1:9090/v1/loras": ok}
    steps:
      - apply: *lora
        expect:
          DynamoModel/support:
            status: {totalEndpoints: 0, conditions: {$has: [{reason: NoServicesFound}, {reason: NoEndpoints}]}}
      - apply: *slice
        events: [{type: Warning, reason: LoadFailed}]
        expect:
          DynamoModel/support: &half
            status:
              endpoints: [{address: "http://192.0.2.1:9090", podName: a, ready: true}, {podName: b, ready: false}]
              totalEndpoints: 2
              readyEndpoints: 1
              conditions: {$has: [{reason: ServicesFound}, {reason: NotReady}]}
      - replies: {"POST *": ok}
        advance: 29s
        expect: {DynamoModel/support: *half}
      - advance: 1s
        expect: &whole {DynamoModel/support: {status: {readyEndpoints: 2, conditions: {$has: {reason: AllEndpointsReady}}}}}
      - name: at rest nobody is asked
        replies: {"POST *": null}
        advance: 10m
      - patch: {DynamoModel/support: {metadata: {labels: {touched: "yes"}}}}
        expect: *whole
      - name: a change of a slice asks everybody
        replies: {"POST http://[2001:db8::1]:9090/v1/loras": ok}
        apply:
          <<: *slice
          metadata: {name: six, labels: *base}
          addressType: IPv6
          endpoints: [{addresses: ["2001:db8::1"], targetRef: {kind: Pod, name: c}}]
        expect: {DynamoModel/support: {status: {totalEndpoints: 3, readyEndpoints: 1}}}

  - name: an adapter is unloaded under its old name, and when it is deleted
    given: [*slice]
    replies: {"POST *": ok, "DELETE */v1/loras/example/support": ok, "DELETE */v1/loras/a/%2E%2E/b%3Fc%23%25": ok}
    steps:
      - apply: *lora
      - patch: {DynamoModel/support: {spec: {modelName: "a/../b?c#%"}}}
        events: []
      - patch: {DynamoModel/support: {spec: {modelName: third}}}
        events: []
      - patch: {DynamoModel/support: {spec: {modelName: fourth}}}
        events: [{reason: UnloadFailed, message: {$contains: third may still be loaded}}]
      - delete: DynamoModel/support
        events: [{type: Warning, reason: UnloadFailed, message: {$contains: fourth}}]
        expect: {DynamoModel: null}

  - name: any other type only lists its endpoints
    given: [*slice]
    steps:
      - apply: {$file: *lora, spec: {modelType: null, source: null}}
        events: []
        expect:
          DynamoModel/support:
            status: {endpoints: {$each: {ready: false}}, conditions: {$has: {status: "True", reason: EndpointsDiscovered}}}

  - name: a bad model is refused
    steps:
      - apply: {$file: *lora, spec: {modelName: "", source: {uri: "file:///adapter"}}}
        refused: [modelName, "s3:// or hf://"]
      - apply: *lora
      - patch: {DynamoModel/support: {spec: {modelType: base, baseModelName: other}}}
        refused: [spec.modelType, spec.baseModelName]

  - name: a new request or checkpoint is refused, and an old request can go
    x-request: &request {apiVersion: nvidia.com/v1beta1, kind: DynamoGraphDeploymentRequest}
    given:
      - apis/unsupported.yaml
      - {<<: *request, metadata: {name: old, finalizers: [nvidia.com/finalizer]}}
      - {<<: *request, metadata: {name: plain}}
    steps:
      - writes: {$lacks: {resource: dynamographdeploymentrequests}}
      - apply: {<<: *request, metadata: {name: new}}
        refused: write the DynamoGraphDeployment by hand
      - apply: {apiVersion: nvidia.com/v1alpha1, kind: DynamoCheckpoint, metadata: {name: new}}
        refused: checkpoints are not supported
      - delete: DynamoGraphDeploymentRequest/old
        expect: {DynamoGraphDeploymentRequest/old: null}
