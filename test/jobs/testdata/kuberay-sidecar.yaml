apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: beside
spec:
  submissionMode: SidecarMode
  entrypoint: echo done
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.54.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {object-store-memory: "100000000"}
      template:
        spec:
          containers:
            - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: "1", memory: 2Gi}}}
