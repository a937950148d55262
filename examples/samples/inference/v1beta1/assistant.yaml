# A graph in the API of Dynamo 1.2. It needs the parameter conversion.
apiVersion: nvidia.com/v1beta1
kind: DynamoGraphDeployment
metadata:
  name: assistant
  namespace: llm
spec:
  components:
    - name: Frontend
      type: frontend
      podTemplate:
        spec:
          containers:
            - {name: main, image: "registry.example.com/frontend:1"}
    - name: Decode
      type: decode
      replicas: 2
      compilationCache: {pvcName: kernels}
      podTemplate:
        spec:
          volumes:
            - {name: tuning, configMap: {name: tuning}}
          containers:
            - name: main
              image: registry.example.com/vllm:1
              command: [python3, -m, dynamo.vllm]
              args: [--model, example/small]
              resources:
                limits: {nvidia.com/gpu: "1"}
              volumeMounts:
                - {name: tuning, mountPath: /etc/tuning.yaml, subPath: tuning.yaml, readOnly: true}
