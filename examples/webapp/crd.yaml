kind: API
name: WebApp
group: examples.operon.dev
version: v1
spec:
  image: {type: string, required: true, description: The container image to run.}
  replicas: {type: integer, minimum: 0, default: 1}
  port: {type: integer, minimum: 1, maximum: 65535, default: 80}
  greeting: {type: string, default: hello, description: Reaches the container as GREETING.}
status:
  url: {type: string, column: URL}
