rules: ../../../rules/bundles/distributed-compute

x-sample: &sample ../../../examples/samples/distributed-compute/ray.yaml
x-pod: &pod
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: ray, image: ray}]}
x-labels: &labels
  app.kubernetes.io/name: ray
  app.kubernetes.io/instance: demo
  app.kubernetes.io/version: 2.54.0
  app.kubernetes.io/managed-by: distributed-compute-operator
  app.kubernetes.io/component: worker
x-ready: &ready {conditions: [{type: Ready, status: "True"}]}
x-claim: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch-0, labels: *labels}}

stories:
  - name: a cluster starts, runs, scales and goes
    steps:
      - apply: *sample
        writes: 13 # the finalizer, 11 children and the status
        events: []
        snapshot: ray/
      - name: a ready worker does not count
        apply: {<<: *pod, metadata: {name: demo-ray-worker-0, labels: *labels}, status: *ready}
        expect:
          RayCluster/demo: {status: {clusterStatus: Pending, nodes: [demo-ray-worker-0]}}
      - apply: {<<: *pod, metadata: {name: demo-ray-head-0, labels: {<<: *labels, app.kubernetes.io/component: head}}}
        expect:
          RayCluster/demo: {status: {clusterStatus: Starting, startTime: null, nodes: [demo-ray-head-0, demo-ray-worker-0]}}
      - patch: {Pod/demo-ray-head-0: {status: *ready}}
        expect:
          RayCluster/demo: {status: {clusterStatus: Running, startTime: "2030-01-01T00:00:00Z"}}
      - advance: 1h
      - patch: {RayCluster/demo: {spec: {envVars: [{name: TZ, value: UTC}]}}}
        writes: 2
      - apply: [*claim, {<<: *claim, metadata: {name: other, labels: {<<: *labels, app.kubernetes.io/instance: other}}}]
      - patch: {RayCluster/demo: {spec: {worker: {replicas: 0}}}}
        expect:
          StatefulSet/demo-ray-worker: {spec: {replicas: 0}}
          RayCluster/demo: {status: {workerReplicas: 0, startTime: "2030-01-01T00:00:00Z"}}
          PersistentVolumeClaim: {$count: 2}
      - restart: true
        writes: 0
      - delete: Service/demo-ray-client
        expect: {Service/demo-ray-client: {}}
      - delete: RayCluster/demo
        expect:
          RayCluster: null
          StatefulSet: null
          Service: null
          PersistentVolumeClaim: {$count: 1, metadata: {name: other}}

  - name: every option, in Istio mode
    params: {istioEnabled: true}
    given: istio.yaml
    steps:
      - apply:
          $file: *sample
          spec:
            workerPorts: [11000, 11001]
            objectStoreMemoryBytes: 8589934592
            globalLabels: {team: research, tier: global}
            istioMutualTLSMode: STRICT
            imagePullSecrets: [{name: pull}]
            envVars: [{name: TZ, value: UTC}]
            kerberosKeytab: {contents: a2V5dGFi, mountPath: /etc/krb}
            serviceAccount: {automountServiceAccountToken: true}
            worker:
              labels: {tier: block}
              nodeSelector: {pool: big}
              tolerations: [{key: big, operator: Exists}]
              initContainers: [{name: warm, image: busybox}]
              securityContext: {runAsUser: 1000}
              volumes: [{name: data, emptyDir: {}}]
              volumeMounts: [{name: data, mountPath: /data}]
              volumeClaimTemplates: [{name: scratch, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
        snapshot: {name: ray-options/, of: [StatefulSet, PeerAuthentication, ServiceAccount]}
        expect: {ConfigMap: null}
      - name: a block's own list of intercepted ports wins
        patch: {RayCluster/demo: {spec: {head: {annotations: {traffic.sidecar.istio.io/includeInboundPorts: "*"}}}}}
        expect:
          StatefulSet/demo-ray-head: {spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/includeInboundPorts: "*"}}}}}
      - delete: PeerAuthentication/demo-ray
        expect: {PeerAuthentication/demo-ray: {}}
      - patch: {RayCluster/demo: {spec: {istioMutualTLSMode: UNSET}}}
        expect: {PeerAuthentication/demo-ray: {spec: {mtls: {$exactly: {}}}}}
      - patch: {RayCluster/demo: {spec: {istioMutualTLSMode: null, enableDashboard: false, networkPolicy: {enabled: false}}}}
        expect:
          PeerAuthentication: null
          NetworkPolicy: null
          Service/demo-ray-client: {spec: {ports: [{name: tcp-client}]}}
          StatefulSet/demo-ray-head:
            spec: {template: {spec: {containers: [{args: {$lacks: {$contains: dashboard}}, ports: {$lacks: {name: dashboard}}}]}}}

  - name: global labels reach a block that has no labels of its own
    steps:
      - apply: {$file: *sample, spec: {globalLabels: {team: research}}}
        expect:
          StatefulSet: {$count: 2, spec: {template: {metadata: {labels: {team: research}}}}}

  - name: a pod security policy is granted without being looked up
    steps:
      - apply: {$file: *sample, spec: {podSecurityPolicy: restricted}}
        expect:
          StatefulSet: {$count: 2}
          Role/demo-ray: {rules: [{verbs: [use], resources: [podsecuritypolicies], resourceNames: [restricted]}]}
          RoleBinding/demo-ray: {roleRef: {name: demo-ray}, subjects: [{name: demo-ray, namespace: default}]}
      - patch: {RayCluster/demo: {spec: {podSecurityPolicy: null}}}
        expect: {Role: null, RoleBinding: null}

  - name: the service account goes when another is named
    steps:
      - apply: *sample
      - patch: {RayCluster/demo: {spec: {serviceAccount: {name: runner}}}}
        expect:
          ServiceAccount/demo-ray: null
          StatefulSet: {spec: {template: {spec: {serviceAccountName: runner}}}}

  - name: someone else's object that has the name of an unwanted child stays
    given: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: demo-ray, labels: *labels}, spec: {maxReplicas: 3}}
    steps:
      - apply: *sample
        expect: {HorizontalPodAutoscaler/demo-ray: {metadata: {ownerReferences: null}}}

  - name: a client port without a target is its own target
    steps:
      - apply: {$file: *sample, spec: {additionalClientPorts: [{name: api, port: 8800}, {name: stats, port: 81, targetPort: stats, protocol: UDP}]}}
        expect:
          NetworkPolicy/demo-ray-proxy: {spec: {ingress: [{ports: [{port: 8800, protocol: TCP}, {port: stats, protocol: UDP}]}]}}

  - name: of two variables with one name the last stays
    steps:
      - apply: {$file: *sample, spec: {envVars: [{name: MY_CPU_REQUEST, value: "0"}, {name: A, value: old}, {name: A, value: new}]}}
        expect:
          StatefulSet:
            spec: {template: {spec: {containers: [{env: [{name: MY_POD_IP}, {value: "0", valueFrom: null}, {name: A, value: new}]}]}}}

  - name: the status names the image in full
    steps:
      - apply: {$file: *sample, spec: {image: {repository: ray, tag: x}}}
        expect: {RayCluster/demo: {status: {image: "docker.io/library/ray:x"}}}
      - patch: {RayCluster/demo: {spec: {image: {registry: team}}}}
        expect: {RayCluster/demo: {status: {image: "docker.io/team/ray:x"}}}
      - patch: {RayCluster/demo: {spec: {image: {registry: "example.com:5000"}}}}
        expect: {RayCluster/demo: {status: {image: "example.com:5000/ray:x"}}}

  - name: no child is made once deletion has begun
    steps:
      - apply: {$file: *sample, metadata: {finalizers: [example.com/hold]}}
      - delete: RayCluster/demo
        expect:
          RayCluster/demo: {metadata: {finalizers: [example.com/hold]}, status: {clusterStatus: Stopping, workerReplicas: 2}}
          StatefulSet: {$count: 2}
      - delete: StatefulSet/demo-ray-head
        expect: {StatefulSet/demo-ray-head: null}

  - name: a cluster that admission never saw works all the same
    given: *sample
    steps:
      - expect: {Service/demo-ray-client: {spec: {ports: [{port: 10001}, {port: 8265}]}}}

  - name: empty values count as unset, and no workers is a number like any other
    steps:
      - apply:
          $file: *sample
          spec:
            port: 0
            redisShardPorts: []
            additionalClientPorts: []
            podSecurityPolicy: ""
            serviceAccount: {name: ""}
            image: {registry: "", repository: ray, tag: x, pullPolicy: ""}
            networkPolicy: {clientLabels: {}}
            worker: {replicas: 0, volumeClaimTemplates: []}
        expect:
          RayCluster/demo:
            spec: {port: 6379, redisShardPorts: [6380, 6381]}
            status: {workerReplicas: 0, image: "docker.io/library/ray:x"}
          Service/demo-ray-proxy: {spec: {selector: {ray-client: "true"}, ports: [{port: 8899}]}}
          StatefulSet/demo-ray-worker: {spec: {replicas: 0, volumeClaimTemplates: null}}
          ServiceAccount/demo-ray: {}
          Role: null
