apiVersion: ray.io/v1
kind: RayService
metadata:
  name: shop
spec:
  rayClusterDeletionDelaySeconds: 5
  serveConfigV2: |
    applications:
      - name: shop
        import_path: shop:app
        deployments: [{name: Shop, user_config: {greeting: hello}}]
  rayClusterConfig:
    rayVersion: 2.54.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {object-store-memory: "100000000"}
      template:
        spec:
          containers:
            - {name: ray, image: "example.com/shop:1", resources: {limits: {cpu: "1", memory: 2Gi}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: customer
spec:
  containers:
    - {name: idle, image: "example.com/shop:1", command: [sleep, infinity]}
