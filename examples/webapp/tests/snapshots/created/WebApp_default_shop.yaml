apiVersion: examples.operon.dev/v1
kind: WebApp
metadata:
  name: shop
  namespace: default
spec:
  greeting: hello
  image: nginx:1.27
  port: 80
  replicas: 2
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: NotReady
    status: "False"
    type: Ready
  url: http://shop.default.svc:80
