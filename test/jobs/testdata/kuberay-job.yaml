apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: sum
spec:
  runtimeEnvYAML: |
    env_vars: {NOTE: 'a "$0" `id`'}
  entrypoint: >-
    python -c 'import os, ray;
    task = ray.remote(lambda: (sum(range(1000)), os.environ["RAY_NODE_TYPE_NAME"], os.environ["NOTE"]));
    print(*ray.get(task.remote()), file=open("/tmp/runs", "a"))'
  rayClusterSpec:
    rayVersion: 2.54.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0", object-store-memory: "100000000"}
      template: &template
        spec:
          containers:
            - {name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: "1", memory: 2Gi}}}
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        resources: {disk: "1"}
        rayStartParams: {object-store-memory: "100000000"}
        template: *template
