apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  name: flows
  namespace: fabric
