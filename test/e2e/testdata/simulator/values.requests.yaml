values come back as a Go struct holds them:
  - create: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: null}
    stored: {rules: null}
  - create: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: bare}}
    stored: {rules: null}
  - create: {data: {}, unknown: 1}
    stored: {data: absent, unknown: absent}
  - create: {kind: Pod, spec: {hostNetwork: false, automountServiceAccountToken: false, volumes: [], containers: [{name: a, image: a}]}}
    stored: {spec.hostNetwork: absent, spec.automountServiceAccountToken: false, spec.volumes: absent}
  - create: {kind: ResourceQuota, spec: {hard: {cpu: 0.5, memory: 1024Mi, pods: 2}}}
    stored: {spec.hard: {cpu: 500m, memory: 1Gi, pods: "2"}}
  - {create: {kind: ResourceQuota, metadata: {name: bad}, spec: {hard: {memory: 1GB}}}, refused: quantities must match}
  - {create: {kind: Secret, data: {a: not base64}}, refused: illegal base64}

bad names, labels and annotations are refused:
  - {create: {metadata: {name: Upper}}, refused: metadata.name}
  - {create: {metadata: {labels: {a: b/c}}}, refused: metadata.labels}
  - {create: {metadata: {annotations: {a b: c}}}, refused: metadata.annotations}
  - {create: {metadata: {finalizers: [plain]}}, refused: fully qualified}
  - {create: {data: {a/b: c}}, refused: "data[a/b]"}
  - {create: {kind: Secret, stringData: {a b: c}}, refused: "data[a b]"}
  - {create: {kind: Service, metadata: {name: 1st}, spec: {clusterIP: None}}, refused: metadata.name}
  - {create: {kind: Service, spec: {clusterIP: None, selector: {a: b c}}}, refused: spec.selector}
  - {create: {kind: Service, spec: {ports: [{name: a_b, port: 1}]}}, refused: "spec.ports[0].name"}
  - {create: {kind: Pod, spec: {containers: [{name: a.b, image: a}]}}, refused: "spec.containers[0].name"}
  - {create: {kind: Pod, spec: {containers: [{name: a, image: a, ports: [{name: sixteen-letters1, containerPort: 1}]}]}}, refused: "ports[0].name"}
  - {create: {kind: Pod, spec: {containers: [{name: a, image: a, env: [{name: a=b}]}]}}, refused: "env[0].name"}
  - {create: {kind: Pod, spec: {containers: [{name: a, image: a}], volumes: [{name: a.b}]}}, refused: "spec.volumes[0].name"}
  - {create: {kind: Pod, spec: {containers: [{name: a, image: a}], nodeSelector: {a: b c}}}, refused: spec.nodeSelector}
  - {create: {kind: Pod, spec: {containers: [{name: a, image: a}], hostname: a.b}}, refused: spec.hostname}
  - {create: {kind: PodTemplate, template: {metadata: {labels: {a: b c}}, spec: {containers: [{name: a, image: a}]}}}, refused: labels}
  - {create: {kind: PodTemplate, template: {metadata: {annotations: {a b: c}}, spec: {containers: [{name: a, image: a}]}}}, refused: annotations}
  - {create: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {matchLabels: {a: b c}}}}, refused: spec.selector.matchLabels}
  - create:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: a123456789b123456789c123456789d123456789e123456789f123456789g123}
      spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
    refused: no more than 63
  - create:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: a123456789b123456789c123456789d123456789e123456789f12}
      spec: {schedule: "@daily", jobTemplate: {spec: *job}}
    refused: no more than 52
  - create: {apiVersion: simulator.example.com/v1, kind: Range, spec: {template: {apiVersion: v1, kind: Pod, metadata: {labels: {a: b c}}}}}
    refused: spec.template.metadata.labels

a workload keeps a selector that matches its pods:
  - create:
      apiVersion: apps/v1
      kind: Deployment
      spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: a, image: a}]}}}
  - {patch: {apiVersion: apps/v1, kind: Deployment, spec: {template: {metadata: {labels: {a: z}}}}}, refused: does not match template}
  - {patch: {apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {c: d}}}}, refused: immutable}

immutable data stays:
  - create: {immutable: true, data: {a: b}}
  - patch: {metadata: {labels: {a: b}}}
  - {patch: {data: {a: c}}, refused: immutable}

the rules of a CRD hold:
  - {create: {apiVersion: simulator.example.com/v1, kind: Range, spec: {min: 11}}, refused: min is above max}
  - create: {apiVersion: simulator.example.com/v1, kind: Range, spec: {unit: m}}
  - {patch: {apiVersion: simulator.example.com/v1, kind: Range, spec: {unit: km}}, refused: the unit stays}
