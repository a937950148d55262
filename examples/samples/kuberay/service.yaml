apiVersion: ray.io/v1
kind: RayService
metadata:
  name: shop
spec:
  # The image must have the module `shop`, whose `app` is a bound Serve deployment.
  serveConfigV2: |
    applications:
      - {name: shop, import_path: "shop:app", route_prefix: /}
  rayClusterConfig:
    rayVersion: 2.54.0
    headGroupSpec:
      template:
        spec:
          containers:
            - {name: ray, image: "example.com/shop:1", resources: {limits: {cpu: "1", memory: 2Gi}}}
