apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: operon
spec:
  selector: {matchLabels: {app: operon}}
  template:
    metadata: {labels: {app: operon}}
    spec:
      containers:
        - name: operon
          image: example.com/operon
          readinessProbe: {httpGet: {path: /readyz, port: 8081}}
