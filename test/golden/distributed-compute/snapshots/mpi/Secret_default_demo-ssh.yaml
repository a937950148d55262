apiVersion: v1
data:
  ssh-publickey: cmVwbGFjZSBtZQ==
kind: Secret
metadata:
  name: demo-ssh
  namespace: default
