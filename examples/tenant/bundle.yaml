kind: Bundle
name: tenant
description: Gives each Tenant a namespace, the quota of its plan, and access for its members until it expires.
public: [home, planName, plan, noPlan, members]
params:
  planNamespace: {type: string, default: plans, description: Each ConfigMap here is a plan; its data is a quota.}
  defaultPlan: {type: string, default: small, description: The plan of a Tenant that names none.}
  term: {type: string, pattern: "^[0-9]+h$", default: 2160h, description: How long a new Tenant that names no date lasts.}
sources:
  plans: {apiVersion: v1, kind: ConfigMap, namespace: "${params.planNamespace}"}
let:
  home: tenant-${self.metadata.name}
  planName: ${self.spec.?plan.orValue(params.defaultPlan)}
  plan: ${plans.get(planName)}
  noPlan: there is no ConfigMap ${params.planNamespace}/${planName}
  members: ${self.spec.?members.orValue([])}
