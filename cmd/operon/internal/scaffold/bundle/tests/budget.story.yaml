# yaml-language-server: $schema=../.schemas/story.json
stories:
  - name: a Deployment has a budget while it has several replicas
    steps:
      - apply: web.yaml
        expect:
          PodDisruptionBudget/web:
            spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
      - patch:
          Deployment/web: {spec: {replicas: 1}}
        expect:
          PodDisruptionBudget/web: null

  - name: an Allowance takes the place of the parameter
    given: web.yaml
    steps:
      - apply: {apiVersion: BUNDLE.example.com/v1, kind: Allowance, metadata: {name: web}, spec: {maxUnavailable: 2}}
        expect:
          PodDisruptionBudget/web: {spec: {maxUnavailable: 2}}
