apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUDeployment
metadata:
  finalizers:
  - dpu.nvidia.com/dpudeployment
  name: perimeter
  namespace: fabric
spec:
  dpus:
    bfb: doca-2.9
    dpuSets:
    - nameSuffix: rack7
      nodeSelector:
        matchLabels:
          example.com/rack: "7"
    flavor: small
  serviceChains:
  - ports:
    - serviceInterface:
        matchLabels:
          uplink: p0
    - service:
        interface: outside_if
        name: firewall
  - ports:
    - service:
        interface: inside_if
        ipam:
          defaultGateway: true
          matchLabels:
            pool: tenants
        name: firewall
    - serviceInterface:
        matchLabels:
          host: pf0
  services:
    console:
      serviceConfiguration: console
      serviceTemplate: console
    firewall:
      serviceConfiguration: firewall
      serviceTemplate: firewall
status:
  conditions:
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: PrerequisitesReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: ResourceFittingReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUServiceInterfacesReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUServicesReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUServiceChainsReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUSetsReconciled
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: perimeter-firewall-inside-if, perimeter-firewall-outside-if'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: DPUServiceInterfacesReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: perimeter-console, perimeter-firewall'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: DPUServicesReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: perimeter'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: DPUServiceChainsReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: ""
    observedGeneration: 1
    reason: Success
    status: "True"
    type: DPUSetsReady
  - lastTransitionTime: "2030-01-01T00:00:00Z"
    message: 'Not ready: DPUServiceChainsReady, DPUServiceInterfacesReady, DPUServicesReady'
    observedGeneration: 1
    reason: Pending
    status: "False"
    type: Ready
  observedGeneration: 1
