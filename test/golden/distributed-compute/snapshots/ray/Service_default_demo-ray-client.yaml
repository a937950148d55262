apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: ray
    app.kubernetes.io/version: 2.54.0
  name: demo-ray-client
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: RayCluster
    name: demo
spec:
  ports:
  - name: tcp-client
    port: 10001
    targetPort: 10001
  - name: tcp-dashboard
    port: 8265
    targetPort: 8265
  selector:
    app.kubernetes.io/component: head
    app.kubernetes.io/instance: demo
    app.kubernetes.io/name: ray
  type: ClusterIP
