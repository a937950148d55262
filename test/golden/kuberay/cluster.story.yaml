rules: ../../../rules/bundles/kuberay
x-demo: &demo ../../../examples/samples/kuberay/cluster.yaml
x-ready: &ready {status: {phase: Running, podIP: 10.0.0.7, conditions: [{type: Ready, status: "True"}]}}
x-template: &template {spec: {containers: [{name: ray, image: "ray:1"}]}}
stories:
  - name: a cluster becomes ready, and a restart makes no Pod again
    steps:
      - apply: *demo
        expect:
          Secret/demo: {data: {auth_token: {$base64: {$size: 44}}}}
          Service/demo-head-svc: {spec: {clusterIP: None}}
          Pod/demo-head-*:
            $count: 1
            spec:
              containers:
                - args:
                    - >-
                      ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; ray start --head --block --dashboard-agent-listen-port=52365
                      --dashboard-host=0.0.0.0 --memory=2147483648 --metrics-export-port=8080 --num-cpus=1
                  readinessProbe: {httpGet: {path: /api/healthz, port: 52365}}
          Pod/demo-small-worker-*: {$count: 2, spec: {initContainers: [{name: wait-gcs-ready}]}}
          RayCluster/demo: {status: {state: null, desiredCPU: "2", desiredMemory: 4Gi}}
      - {restart: true, writes: 0}
      - patch: {Pod/demo-*: *ready}
        expect:
          RayCluster/demo:
            status:
              state: ready
              readyWorkerReplicas: 2
              head: {serviceIP: 10.0.0.7}
              conditions: {$has: {type: RayClusterProvisioned, status: "True"}}
      - {advance: 1m}
      - {restart: true, writes: 0}

  - name: Pods whose creation was never recorded in the status are not made twice
    steps:
      - apply: *demo
      - stop: true
      - patch: {RayCluster/demo: {status: {head: null, conditions: null, desiredWorkerReplicas: null}}}
      - restart: true
        writes: {$each: {resource: rayclusters, subresource: status}}
        expect: {Pod: {$count: 3}}

  - name: dead Pods are replaced
    steps:
      - apply: *demo
      - patch: {Pod/demo-*: {status: {phase: Failed}}}
        expect: {Pod: {$count: 3, status: {$not: {phase: Failed}}}}

  - name: only a Pod of the group can be named for deletion, and under autoscaling no other goes
    given:
      - {apiVersion: v1, kind: Pod, metadata: {name: bystander}, spec: {containers: [{name: c, image: i}]}}
      - $repeat: 3
        apiVersion: v1
        kind: Pod
        metadata:
          name: old-$(i)
          labels: {ray.io/cluster: demo, ray.io/node-type: worker, ray.io/group: small, ray.io/worker-group-replica-index: $(i)}
        spec: {containers: [{name: ray, image: "ray:1"}]}
    steps:
      - apply:
          $file: *demo
          spec:
            enableInTreeAutoscaling: true
            workerGroupSpecs: [{groupName: small, replicas: 1, template: *template, scaleStrategy: {workersToDelete: [old-1, bystander]}}]
        expect:
          Pod/old-*: {$count: 2}
          Pod/old-1: null
          Pod/bystander: {}
          Pod/demo-head-*: {spec: {serviceAccountName: demo, containers: [{name: ray}, {name: autoscaler}]}}
          RoleBinding/demo: {subjects: [{name: demo}]}
      - reload: {params: {randomPodDelete: true}}
        expect: {Pod/old-*: {$count: 1}}

  - name: the hosts of a replica come and go together, and the next replica has another name
    given:
      - $repeat: 2
        apiVersion: v1
        kind: Pod
        metadata:
          name: old-$(i)
          labels:
            ray.io/cluster: demo
            ray.io/node-type: worker
            ray.io/group: slice
            ray.io/worker-group-replica-index: "0"
            ray.io/worker-group-replica-name: slice-first
        spec: {containers: [{name: ray, image: "ray:1"}]}
    steps:
      - apply: {$file: *demo, spec: {workerGroupSpecs: [{groupName: slice, replicas: 1, numOfHosts: 2, template: *template}]}}
        expect: {Pod: {$count: 3}, Service/demo-headless: {}}
      - delete: Pod/old-1
        expect:
          Pod/old-0: null
          Pod/demo-slice-worker-*: {$count: 2, metadata: {labels: {ray.io/worker-group-replica-name: {$regex: "^slice-[a-z0-9]{5}$"}}}}
        assert: objects('Pod').map(p, p.label('ray.io/worker-group-replica-name').orValue('head')).distinct().size() == 2

  - name: Recreate follows the shape, not the spelling
    steps:
      - apply: {$file: *demo, spec: {upgradeStrategy: {type: Recreate}}}
      - patch: {Pod/demo-*: *ready}
      - patch:
          RayCluster/demo:
            spec:
              headGroupSpec:
                rayStartParams: {}
                template: {spec: {containers: [{name: ray, image: "rayproject/ray:2.54.0", env: [], resources: {limits: {cpu: 1000m, memory: 2048Mi}}}]}}
        expect: {Pod: {$count: 3, status: {phase: Running}}}
      - patch: {RayCluster/demo: {spec: {headGroupSpec: {template: *template}}}}
        expect:
          Pod: {$count: 3, status: {$not: {phase: Running}}}
          Pod/demo-head-*: {spec: {containers: [{image: "ray:1"}]}}

  - name: a suspension is carried through even if it is withdrawn
    steps:
      - apply: *demo
      - patch: {Pod/demo-head-*: {metadata: {finalizers: [example.com/slow]}}}
      - patch: {RayCluster/demo: {spec: {suspend: true}}}
      - patch: {RayCluster/demo: {spec: {suspend: null}}}
        expect:
          Pod: {$count: 1}
          RayCluster/demo: {status: {conditions: {$has: {type: RayClusterSuspending, status: "True"}}}}
      - patch: {Pod/demo-head-*: {metadata: {finalizers: null}}}
        expect:
          Pod: {$count: 3}
          RayCluster/demo: {status: {conditions: {$has: {type: RayClusterSuspended, status: "False"}}}}

  - name: with two heads no Pod is touched
    steps:
      - apply: *demo
      - apply:
          apiVersion: v1
          kind: Pod
          metadata: {name: second, labels: {ray.io/cluster: demo, ray.io/node-type: head}}
          spec: {containers: [{name: ray, image: "ray:1"}]}
        events: [{reason: SeveralHeadPods}]
      - delete: Pod/demo-small-*
        expect: {Pod: {$count: 2}}

  - name: the Ingress follows the spec
    steps:
      - apply:
          $file: *demo
          metadata: {annotations: {kubernetes.io/ingress.class: nginx, ray.io/enable-serve-service: "true"}}
          spec: {headGroupSpec: {enableIngress: true}}
        expect:
          Ingress/demo-head-ingress: {spec: {ingressClassName: nginx}}
          Service/demo-serve-svc: {spec: {ports: [{name: serve, port: 8000}]}}
      - patch: {RayCluster/demo: {spec: {headGroupSpec: {ingressOptions: {host: ray.example.com}}}}}
        expect: {Ingress/demo-head-ingress: {spec: {rules: [{host: ray.example.com}]}}}

  - name: an invalid cluster gets a Warning and nothing else
    steps:
      - apply: {$file: *demo, spec: {workerGroupSpecs: [{groupName: a, template: *template}, {groupName: a, template: *template}]}}
        events: [{type: Warning, message: {$contains: the same groupName}}]
        expect: {Pod: null, Service: null, RayCluster/demo: {status: null}}

  - name: a fault-tolerant cluster goes when Redis is clean
    steps:
      - apply: &tolerant {$file: *demo, spec: {gcsFaultToleranceOptions: {redisAddress: "redis:6379"}}}
      - delete: RayCluster/demo
        expect:
          Pod: null
          Job/demo-redis-cleanup: {spec: {template: {spec: {containers: [{env: {$has: {name: RAY_REDIS_ADDRESS, value: "redis:6379"}}}]}}}}
      - patch: {Job/demo-redis-cleanup: {status: {conditions: [{type: Complete, status: "True"}]}}}
        expect: {RayCluster/demo: null}

  - name: a head that never ends holds its cluster for five minutes
    steps:
      - apply: *tolerant
      - patch: {Pod/demo-head-*: {metadata: {finalizers: [example.com/slow]}}}
      - delete: RayCluster/demo
      - advance: 299s
        expect: {RayCluster/demo: {}, Job: null}
      - advance: 1s
        events: {$has: {reason: RedisCleanupTimedOut}}
        expect: {RayCluster/demo: null}

  - name: a head of the former operator gets the note and stays
    given:
      - {$file: *demo, spec: {upgradeStrategy: {type: Recreate}, workerGroupSpecs: []}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: former, labels: {ray.io/cluster: demo, ray.io/node-type: head}}
        spec: {containers: [{name: ray, image: "ray:0"}]}
    steps:
      - expect: {Pod: {$count: 1, metadata: {name: former, annotations: {operon.dev/ray-shape: {$not: null}}}}}

  - name: an Ingress of the former operator loses what the spec no longer has
    given:
      - {$file: *demo, spec: {headGroupSpec: {enableIngress: true}}}
      - as: kuberay-operator
        apply:
          apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata:
            name: demo-head-ingress
            ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: demo, controller: true}]
          spec: {ingressClassName: former}
    steps:
      - expect: {Ingress/demo-head-ingress: {spec: {ingressClassName: null, rules: {$size: 1}}}}

  - name: nothing is made until the account that the head names exists
    steps:
      - apply: {$file: *demo, spec: {enableInTreeAutoscaling: true, headGroupSpec: {template: {spec: {serviceAccountName: mine}}}}}
        events: [{type: Warning, reason: ServiceAccountNotFound}]
        expect: {Pod: null, Service: null, Role: null, RayCluster/demo: {status: null}}
      - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: mine}}
        expect: {Pod: {$count: 3}, ServiceAccount/demo: null, RoleBinding/demo: {subjects: [{name: mine}]}}

  - name: Recreate reaches the workers even if the head was lost before the change was seen
    steps:
      - apply: {$file: *demo, spec: {upgradeStrategy: {type: Recreate}}}
      - stop: true
      - delete: Pod/demo-head-*
      - patch: {RayCluster/demo: {spec: {workerGroupSpecs: [{groupName: small, replicas: 2, template: *template}]}}}
      - restart: true
        expect: {Pod/demo-small-*: {$count: 2, spec: {containers: [{image: "ray:1"}]}}}

  - name: a template's own wait-gcs-ready gets the token
    params: {injectInitContainer: false}
    steps:
      - apply:
          $file: *demo
          spec:
            workerGroupSpecs:
              - groupName: small
                replicas: 1
                template: {spec: {containers: [{name: ray, image: "ray:1"}], initContainers: [{name: wait-gcs-ready, image: "ray:1"}]}}
        expect: {Pod/demo-small-*: {spec: {initContainers: [{env: {$has: [{name: RAY_AUTH_TOKEN}, {name: FQ_RAY_IP}]}}]}}}

  - name: equal quantities are one shape, whatever their notation
    steps:
      - apply:
          $file: *demo
          spec:
            upgradeStrategy: {type: Recreate}
            headGroupSpec:
              resources: {disk: "0.7"}
              template: {spec: {containers: [{name: ray, image: "ray:1", resources: {limits: {cpu: "0.3", memory: 1Gi, ephemeral-storage: "1e9"}}}]}}
      - patch:
          RayCluster/demo:
            spec:
              headGroupSpec:
                resources: {disk: 700m}
                template: {spec: {containers: [{name: ray, image: "ray:1", resources: {limits: {cpu: 300m, memory: 1073741824, ephemeral-storage: 1G}}}]}}
        writes: {$lacks: {resource: pods}}
      - patch: {RayCluster/demo: {spec: {headGroupSpec: {resources: {disk: 701m}}}}}
        writes: {$has: {resource: pods, verb: delete}}

  - name: a custom resource is the number that was given
    steps:
      - apply: {$file: *demo, spec: {headGroupSpec: {resources: {a: "0.3", b: 700m, c: "1500.1", d: 1Gi}}}}
        expect: {Pod/demo-head-*: {spec: {containers: [{args: [{$contains: '{"a":0.3,"b":0.7,"c":1500.1,"d":1073741824}'}]}]}}}

  - name: a null is a field that is not set
    x-bare: &bare
      metadata: {labels: null, annotations: null}
      spec:
        volumes: null
        initContainers: [{name: setup, image: "ray:1", env: null}]
        containers:
          - {name: ray, image: "ray:1", command: null, args: null, env: null, ports: null, volumeMounts: null, livenessProbe: null, resources: {limits: null}}
          - {name: log, image: "ray:1", resources: null}
    steps:
      - apply:
          apiVersion: ray.io/v1
          kind: RayCluster
          metadata: {name: bare}
          spec:
            headGroupSpec: {template: *bare, headService: {metadata: null, spec: {ports: null}}}
            workerGroupSpecs: [{groupName: small, replicas: 1, template: *bare}]
        expect:
          Pod: {$count: 2, spec: {containers: [{name: ray, livenessProbe: {periodSeconds: 5}}, {name: log}]}}
          Service/bare-head-svc: {spec: {ports: {$size: 5}}}
          RayCluster/bare: {status: {desiredCPU: "0"}}

  - name: a large group is made in batches, and no Pod twice
    steps:
      - apply: {$file: *demo, spec: {workerGroupSpecs: [{groupName: large, replicas: 260, template: *template}]}}
        expect: {Pod/demo-large-*: {$count: 260}}
        writes: {$assert: "self.filter(write, write.resource == 'pods').size() == 261"}
        assert: objects('Pod').map(p, p.label('ray.io/worker-group-replica-index').orValue('head')).distinct().size() == 261

  - name: replicas are made anew when numOfHosts falls
    steps:
      - apply: {$file: *demo, spec: {workerGroupSpecs: [&slices {groupName: slice, replicas: 2, numOfHosts: 4, template: *template}]}}
      - patch: {Pod/demo-*: *ready}
      - patch: {RayCluster/demo: {spec: {workerGroupSpecs: [{<<: *slices, numOfHosts: 2}]}}}
        expect:
          Pod/demo-slice-*:
            - {$count: 4, status: {$not: {phase: Running}}}
            - {$where: {metadata: {labels: {ray.io/replica-host-index: "0"}}}, $count: 2}
            - {$where: {metadata: {labels: {ray.io/replica-host-index: "1"}}}, $count: 2}
      - patch: {RayCluster/demo: {spec: {workerGroupSpecs: [{<<: *slices, numOfHosts: 1}]}}}
        expect: {Pod/demo-slice-*: {$count: 2, metadata: {labels: {ray.io/worker-group-replica-name: null, ray.io/replica-host-index: null}}}}
        assert: objects('Pod').map(p, p.label('ray.io/worker-group-replica-index').orValue('head')).sort() == ['0', '1', 'head']
