# An engine with a spare in a pod of its own. It needs Grove, and DRA with the DeviceClass gpu.nvidia.com.
apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata:
  name: steady
  namespace: llm
spec:
  backendFramework: vllm
  services:
    Worker:
      componentType: worker
      gpuMemoryService: {enabled: true, mode: interPod}
      failover: {enabled: true, mode: interPod}
      resources:
        limits: {gpu: "2"}
      extraPodSpec:
        mainContainer:
          image: registry.example.com/vllm:1
          command: [python3, -m, dynamo.vllm]
          args: [--model, example/small]
