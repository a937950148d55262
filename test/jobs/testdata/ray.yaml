apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: RayCluster
metadata: {name: demo}
spec:
  objectStoreMemoryBytes: 104857600
  head: {resources: {requests: {cpu: "0"}}} # so that tasks go to the worker
  worker: {replicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: client, labels: {ray-client: "true"}}
spec:
  containers: [{name: client, image: "docker.io/rayproject/ray:2.54.0", command: [sleep, infinity]}]
