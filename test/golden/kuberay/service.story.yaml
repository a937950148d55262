rules: ../../../rules/bundles/kuberay
x-shop: &shop ../../../examples/samples/kuberay/service.yaml
x-start: &start
  patch: {Pod/shop-*: {status: {phase: Running, podIP: 10.0.0.7, conditions: [{type: Ready, status: "True"}]}}}
x-running: &running
  http://*/api/serve/applications/?api_type=declarative: {applications: {shop: {status: RUNNING, deployments: {Cart: {status: HEALTHY}}}}}
x-template: &template {spec: {containers: [{name: ray, image: "example.com/shop:2"}]}}
x-leads: &leadsToActive >-
  ['head', 'serve'].all(role, object('Service/shop-' + role + '-svc').spec.selector['ray.io/cluster']
    == object('RayService/shop').status.activeServiceStatus.rayClusterName)
replies:
  http://*/api/serve/applications/?api_type=declarative: {applications: {}}
  PUT http://*/api/serve/applications/: ""
  http://10.0.0.7:8000/-/healthz: success
stories:
  - name: a service starts, and serves through an upgrade
    steps:
      - apply: *shop
        expect: {RayCluster: {$count: 1}, Service/shop-serve-svc: null}
      - <<: *start
        outcomes: {RayService/shop: {deploy: done}}
      - advance: 2s
        replies: *running
        outcomes: {RayService/shop: {deploy: "off"}}
        assert: *leadsToActive
        expect:
          Pod/shop-*: {metadata: {labels: {ray.io/serve: "true"}}}
          RayService/shop:
            status:
              pendingServiceStatus: null
              activeServiceStatus: &known {applicationStatuses: {shop: {serveDeploymentStatuses: {Cart: {status: HEALTHY}}}}}
      - apply: &endpoints
          apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: shop-1, labels: {kubernetes.io/service-name: shop-serve-svc}}
          addressType: IPv4
          endpoints:
            - {addresses: [10.0.0.7], conditions: {ready: true}, targetRef: {uid: a}}
            - {addresses: [10.0.0.8], conditions: {ready: false}, targetRef: {uid: b}}
        expect: {RayService/shop: {status: {serviceStatus: Running, numServeEndpoints: 1}}}
      - {advance: 10s, writes: 0}
      - {restart: true, writes: 0}
      - patch: {RayService/shop: {spec: {rayClusterConfig: {headGroupSpec: {template: *template}}}}}
        assert: *leadsToActive
        expect:
          RayCluster: {$count: 2}
          RayService/shop: {status: {activeServiceStatus: *known, conditions: {$has: {type: UpgradeInProgress, status: "True"}}}}
      - <<: *start
        assert: *leadsToActive
        expect: {RayService/shop: {status: {pendingServiceStatus: null}}}
      - advance: 59s
      - {restart: true, expect: {RayCluster: {$count: 2}}}
      - advance: 1s
        expect: {RayCluster: {$count: 1, spec: {headGroupSpec: {template: *template}}}}

  - name: a group at the end is added to the cluster, whose own replicas stay
    steps:
      - apply: {$file: *shop, spec: {rayClusterConfig: {workerGroupSpecs: [&first {groupName: a, replicas: 1, template: *template}]}}}
      - patch: {RayCluster/shop-*: {spec: {workerGroupSpecs: [{<<: *first, replicas: 3}]}}}
      - patch: {RayService/shop: {spec: {rayClusterConfig: {workerGroupSpecs: [*first, {groupName: b, template: *template}]}}}}
        expect: {RayCluster: {$count: 1, spec: {workerGroupSpecs: [{groupName: a, replicas: 3}, {groupName: b}]}}}

  - name: a config that Ray refuses is reported, and nothing is served
    replies: {<<: *running, "PUT http://*/api/serve/applications/": {$status: 400, body: user_config is no dict}}
    steps:
      - apply: *shop
      - <<: *start
        events: {$has: {reason: FailedToUpdateServeApplications, message: {$contains: user_config is no dict}}}
        expect: {Service/shop-serve-svc: null}

  - name: the time to start counts from the resumption, and its end is final
    replies: *running
    steps:
      - apply: {$file: *shop, metadata: {annotations: {ray.io/initializing-timeout: "600"}}}
      - *start
      - patch: {RayService/shop: {spec: {suspend: true}}}
        expect: {RayCluster: null, Service: null, RayService/shop: {status: {conditions: {$has: {type: Suspended, status: "True"}}}}}
      - advance: 1h
      - patch: {RayService/shop: {spec: {suspend: null}}}
      - advance: 599s
        expect: {RayService/shop: {status: {conditions: {$has: {type: Ready, reason: Initializing}}}}}
      - advance: 61s
        expect: {RayCluster: null, RayService/shop: {status: {conditions: {$has: {type: Ready, reason: InitializingTimeout}}}}}

  - name: an invalid service starts once it is mended
    steps:
      - apply: {$file: *shop, spec: {upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}}}
        events: [{type: Warning, message: {$contains: NewCluster or None}}]
        expect: {RayCluster: null, RayService/shop: {status: {conditions: [{type: Ready, reason: ValidationFailed}]}}}
      - patch: {RayService/shop: {spec: {upgradeStrategy: null}}}
        expect: {RayCluster: {$count: 1}, RayService/shop: {status: {conditions: {$has: {type: Ready, reason: Initializing}}}}}

  - name: a service that became ready while operon was down has not timed out
    replies: *running
    steps:
      - apply: {$file: *shop, metadata: {annotations: {ray.io/initializing-timeout: 1m}}}
      - *start
      - stop: true
      - apply: *endpoints
      - advance: 1h
      - restart: true
        expect: {RayService/shop: {status: {serviceStatus: Running}}}

  - name: a cluster stays while the Services lead to it, although its promotion was never stored
    replies: *running
    steps:
      - apply: *shop
      - *start
      - stop: true
      - patch: {RayService/shop: {status: {activeServiceStatus: null}}}
      - restart: true
      - advance: 5m
        expect: {RayCluster: {$count: 2}}
      - *start
      - advance: 1m
        assert: *leadsToActive
        expect: {RayCluster: {$count: 1}}

  - name: the cluster of a service takes no upgradeStrategy
    steps:
      - apply: {$file: *shop, spec: {rayClusterConfig: {upgradeStrategy: {type: None}}}}
        events: [{type: Warning, message: upgradeStrategy.type is not for the cluster of a RayService}]
        expect: {RayCluster: null, RayService/shop: {status: {conditions: [{type: Ready, reason: ValidationFailed}]}}}

  - name: a respelled quantity begins no upgrade
    steps:
      - apply:
          $file: *shop
          spec: {rayClusterConfig: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: "ray:1", resources: {limits: {cpu: "0.3"}}}]}}}}}
      - patch:
          RayService/shop:
            spec: {rayClusterConfig: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: "ray:1", resources: {limits: {cpu: 300m}}}]}}}}}
        expect: {RayCluster: {$count: 1}}

  - name: a null in serveService is a field that is not set
    replies: *running
    steps:
      - apply:
          apiVersion: ray.io/v1
          kind: RayService
          metadata: {name: shop}
          spec: {serveService: {metadata: null, spec: {ports: null}}, rayClusterConfig: {headGroupSpec: {template: *template}}}
      - <<: *start
        expect: {Service/shop-serve-svc: {spec: {ports: [{name: serve, port: 8000}]}}}

  - name: only a headless Service is made anew for an upgrade to a LoadBalancer
    replies: *running
    steps:
      - apply: *shop
      - *start
      - patch: {Service/shop-serve-svc: {spec: {clusterIP: 10.96.0.9}}}
      - patch: {RayService/shop: {spec: {rayClusterConfig: {headGroupSpec: {serviceType: LoadBalancer}}}}}
        expect: {Service/shop-head-svc: {spec: {clusterIP: None}}}
      - <<: *start
        assert: *leadsToActive
        expect:
          Service/shop-head-svc: {spec: {type: LoadBalancer, clusterIP: null}}
          Service/shop-serve-svc: {spec: {type: LoadBalancer, clusterIP: 10.96.0.9}}
          RayService/shop: {status: {pendingServiceStatus: null}}
