apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/instance: demo
    app.kubernetes.io/managed-by: distributed-compute-operator
    app.kubernetes.io/name: dask
    app.kubernetes.io/version: 2026.7.1
  name: demo-dask-scheduler
  namespace: default
  ownerReferences:
  - apiVersion: distributed-compute.dominodatalab.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: DaskCluster
    name: demo
spec:
  ingress:
  - from:
    - podSelector:
        matchLabels:
          dask-client: "true"
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: worker
          app.kubernetes.io/instance: demo
          app.kubernetes.io/name: dask
    ports:
    - port: 8786
      protocol: TCP
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          dask-client: "true"
    ports:
    - port: 8787
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: scheduler
      app.kubernetes.io/instance: demo
      app.kubernetes.io/name: dask
  policyTypes:
  - Ingress
