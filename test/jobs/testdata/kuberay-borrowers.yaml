apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: endless
spec:
  clusterSelector: {ray.io/cluster: CLUSTER}
  submissionMode: HTTPMode
  jobId: endless
  metadata: {team: vision}
  runtimeEnvYAML: "env_vars: {NOTE: started}"
  entrypointNumCpus: 0.5
  entrypointResources: '{"disk": 1}'
  entrypoint: echo $NOTE >>/tmp/starts; sleep infinity
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: broken
spec:
  clusterSelector: {ray.io/cluster: CLUSTER}
  submissionMode: HTTPMode
  entrypoint: exit 3
