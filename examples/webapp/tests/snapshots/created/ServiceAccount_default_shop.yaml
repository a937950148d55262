apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/managed-by: webapp
    app.kubernetes.io/name: shop
  name: shop
  namespace: default
  ownerReferences:
  - apiVersion: examples.operon.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: WebApp
    name: shop
