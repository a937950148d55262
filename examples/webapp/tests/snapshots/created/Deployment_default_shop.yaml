apiVersion: apps/v1
kind: Deployment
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
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: webapp
      app.kubernetes.io/name: shop
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: webapp
        app.kubernetes.io/name: shop
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: shop
        image: nginx:1.27
        name: app
        ports:
        - containerPort: 80
      serviceAccountName: shop
