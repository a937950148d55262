# An adapter for the workers whose modelRef names its base model.
apiVersion: nvidia.com/v1alpha1
kind: DynamoModel
metadata:
  name: support
  namespace: llm
spec:
  modelName: example/support
  baseModelName: example/large
  modelType: lora
  source: {uri: "s3://adapters/support"}
