apiVersion: v1
kind: Service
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
spec:
  clusterIP: None
  ports:
  - name: http
    port: 80
  selector:
    app.kubernetes.io/managed-by: webapp
    app.kubernetes.io/name: shop
