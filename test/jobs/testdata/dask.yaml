apiVersion: v1
kind: Pod
metadata: {name: client, labels: {dask-client: "true"}}
spec:
  containers: [{name: client, image: "ghcr.io/dask/dask:2026.7.1", command: [sleep, infinity]}]
