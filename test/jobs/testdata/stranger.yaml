apiVersion: v1
kind: Pod
metadata: {name: stranger}
spec:
  containers: [{name: stranger, image: example.com/stranger, command: [sleep, infinity]}]
