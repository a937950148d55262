stories:
  - name: an app is created, becomes ready, is updated and is deleted
    steps:
      - apply: shop.yaml
        snapshot: created/
      - patch:
          Deployment/shop:
            status: &rolledOut
              observedGeneration: 1
              replicas: 2
              updatedReplicas: 2
              readyReplicas: 2
              availableReplicas: 2
              conditions: [{type: Available, status: "True"}]
        expect:
          WebApp/shop: &ready
            status:
              conditions: [{type: Ready, status: "True"}]
      - patch:
          WebApp/shop: {spec: {image: "nginx:1.28"}}
        expect:
          Deployment/shop:
            spec: {template: {spec: {containers: [{image: "nginx:1.28"}]}}}
          WebApp/shop:
            status:
              conditions: [{type: Ready, status: "False", observedGeneration: 2}]
      - patch:
          Deployment/shop:
            status: {<<: *rolledOut, observedGeneration: 2}
        expect:
          WebApp/shop: *ready
      - restart: true
        writes: 0
      - delete: WebApp/shop
        expect: {ConfigMap: null, Deployment: null, Service: null, ServiceAccount: null}

  - name: an app has an Ingress while there is a domain
    params: {domain: example.com}
    steps:
      - apply: shop.yaml
        expect:
          Ingress/shop: {spec: {rules: [{host: shop.default.example.com}]}}
          WebApp/shop: {status: {url: "http://shop.default.example.com"}}
      - reload: {params: {domain: null}}
        expect:
          Ingress: null
          WebApp/shop: {status: {url: "http://shop.default.svc:80"}}

  - name: changes to a child are undone, unless the app is paused
    given: shop.yaml
    steps:
      - patch:
          Deployment/shop: {spec: {replicas: 9}}
        expect:
          Deployment/shop: {spec: {replicas: 2}}
      - delete: Service/shop
        expect:
          Service/shop: {}
      - patch:
          WebApp/shop: {metadata: {annotations: {examples.operon.dev/paused: "true"}}}
      - delete: Service/shop
        expect:
          Service/shop: null

  - name: someone else's object of the same name is left alone
    given:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {owner: someone else}}
    steps:
      - apply: shop.yaml
        outcomes:
          WebApp/shop: {config: failed, deployment: done}
        events:
          - {object: WebApp/shop, type: Warning}
        expect:
          ConfigMap/shop: {data: {$exactly: {owner: someone else}}}

  - name: an app without an image is refused
    steps:
      - apply: {$file: shop.yaml, spec: {image: null}}
        refused: "spec.image: Required value"
