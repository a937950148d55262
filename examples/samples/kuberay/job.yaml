apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: count
spec:
  entrypoint: python -c "import ray; ray.init(); print(ray.cluster_resources())"
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60
  rayClusterSpec:
    rayVersion: 2.54.0
    headGroupSpec:
      template:
        spec:
          containers:
            - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: "1", memory: 2Gi}}}
