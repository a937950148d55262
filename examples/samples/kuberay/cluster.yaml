apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: demo
spec:
  rayVersion: 2.54.0
  authOptions: {mode: token}
  headGroupSpec:
    template:
      spec:
        containers:
          - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: "1", memory: 2Gi}}}
  workerGroupSpecs:
    - groupName: small
      replicas: 2
      maxReplicas: 5
      template:
        spec:
          containers:
            - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: 500m, memory: 1Gi}}}
