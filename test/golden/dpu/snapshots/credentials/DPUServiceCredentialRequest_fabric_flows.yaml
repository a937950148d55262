apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceCredentialRequest
metadata:
  annotations:
    dpu.operon.dev/service-account: '{"2086fb00-536c-41f6-839d-312635652afb":{"serviceAccount":"fabric/flows"}}'
  finalizers:
  - dpu.nvidia.com/dpuservicecredentialrequest
  name: flows
  namespace: fabric
spec:
  duration: 1h
  secret:
    name: flows-kubeconfig
    namespace: fabric
  serviceAccount:
    name: flows
    namespace: fabric
  type: kubeconfig
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ServiceAccountReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: SecretReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: Ready
  expirationTimestamp: "2030-01-01T01:00:00Z"
  issuedAt: "2030-01-01T00:00:00Z"
  secret: fabric/flows-kubeconfig
  serviceAccount: fabric/flows
