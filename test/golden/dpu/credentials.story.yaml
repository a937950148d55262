rules: ../../../rules/bundles/dpu
namespace: fabric
params: {hostAPIServer: "https://[2001:db8::1]:6443", hostCACert: host-ca}
given: [stand-in-crds.yaml, east.yaml, west.yaml]
x-sample: &sample ../../../examples/samples/dpu/4-credentials.yaml
x-east: &east https://east.example.com:6443
x-west: &west https://west.example.com:6443
x-oneToken: &oneToken {$assert: "self.filter(w, w.?subresource.orValue('') == 'token').size() == 1"}
x-noToken: &noToken {$lacks: {subresource: token}}
x-ready: &ready {$size: 3, $each: {status: "True", reason: Success}}

stories:
  - name: a request for the host gets a ServiceAccount and a kubeconfig, which go with it
    steps:
      - apply: *sample
        writes: *oneToken
        snapshot: {name: credentials/, of: [DPUServiceCredentialRequest, ServiceAccount]}
        expect:
          Secret/flows-kubeconfig:
            metadata: {ownerReferences: null}
            data:
              $size: 1
              kubeconfig:
                $base64:
                  $yaml:
                    clusters: [{name: incluster, cluster: {server: "https://[2001:db8::1]:6443", certificate-authority-data: aG9zdC1jYQ==}}]
                    contexts: [{name: flows, context: {cluster: incluster, namespace: fabric, user: flows}}]
                    users: [{name: flows, user: {token: {$regex: ^simulated-token-}}}]
                    current-context: flows
                    preferences: null
      - delete: DPUServiceCredentialRequest/flows
        expect: {DPUServiceCredentialRequest: null, ServiceAccount: null, Secret/flows-kubeconfig: null}

  - name: a token is renewed after four fifths of its life, and not on a restart
    steps:
      - apply: *sample
      - advance: 47m
        writes: 0
      - restart: true
        writes: 0
      - advance: 1m
        writes: {<<: *oneToken, $has: {resource: secrets}}
        expect:
          DPUServiceCredentialRequest/flows: {status: {issuedAt: "2030-01-01T00:48:00Z", expirationTimestamp: "2030-01-01T01:48:00Z"}}
      - advance: 48m
        writes: *oneToken

  - name: a long-lived token is renewed after 24 hours
    steps:
      - apply: {$file: *sample, spec: {duration: 720h}}
      - advance: 23h59m
        writes: 0
      - advance: 1m
        writes: *oneToken

  - name: another duration needs another token, and other metadata or another Secret does not
    params: {credentialNamespaces: [default]}
    steps:
      - apply: {$file: *sample, spec: {metadata: {labels: {a: "1"}, annotations: {b: "2"}}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {duration: 60m0.5s, metadata: {labels: {a: null, c: "3"}}}}}
        writes: *noToken
        expect:
          Secret/flows-kubeconfig: {metadata: {labels: {a: null, c: "3"}, annotations: {b: "2"}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {secret: {name: moved, namespace: null}}}}
        writes: *noToken
        expect:
          Secret/flows-kubeconfig: null
          Secret/default/moved: {data: {kubeconfig: {$base64: {$contains: simulated-token-}}}}
          DPUServiceCredentialRequest/flows: {status: {secret: default/moved}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {duration: 2h}}}
        writes: *oneToken

  - name: a Secret that is deleted, emptied or of the other type gets a new token
    steps:
      - apply: *sample
      - delete: Secret/flows-kubeconfig
        writes: *oneToken
        expect: &filled
          Secret/flows-kubeconfig: {data: {kubeconfig: {$base64: {$contains: simulated-token-}}}}
      - patch: {Secret/flows-kubeconfig: {data: null}}
        writes: *oneToken
        expect: *filled
      - patch: {DPUServiceCredentialRequest/flows: {spec: {type: tokenFile}}}
        writes: *oneToken
        expect:
          Secret/flows-kubeconfig:
            data:
              $size: 4
              TOKEN_FILE: {$base64: {$regex: ^simulated-token-}}
              KUBERNETES_SERVICE_HOST: {$base64: "2001:db8::1"}
              KUBERNETES_SERVICE_PORT: {$base64: "6443"}
              KUBERNETES_CA_DATA: {$base64: host-ca}

  - name: a change of type drops the former keys, whoever wrote them
    given:
      - {apiVersion: v1, kind: Secret, metadata: {name: flows-kubeconfig}, stringData: {kubeconfig: earlier, note: mine}}
    steps:
      - apply: *sample
      - patch: {Secret/flows-kubeconfig: {stringData: {kubeconfig: edited}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {type: tokenFile}}}
        writes: *oneToken
        expect:
          Secret/flows-kubeconfig: {data: {$size: 5, kubeconfig: null, note: {$base64: mine}}}
      - restart: true
        writes: 0

  - name: a token that was granted a shorter life than was asked for is asked for again after a restart
    steps:
      - apply: *sample
      - stop: true
      - name: the status of a request whose server grants half an hour at most
        patch: {DPUServiceCredentialRequest/flows: {status: {expirationTimestamp: "2030-01-01T00:30:00Z"}}}
      - restart: true
        writes: *oneToken

  - name: a Secret that cannot be written costs one token, which it gets later
    steps:
      - apply: {$file: *sample, spec: {metadata: {labels: {not a key: x}}}}
        outcomes: {DPUServiceCredentialRequest/flows: {secret: failed}}
        writes: *oneToken
        expect:
          DPUServiceCredentialRequest/flows:
            status:
              serviceAccount: fabric/flows
              secret: null
              conditions: {$has: [{type: SecretReconciled, reason: Error}, {type: Ready, reason: Pending}]}
      - advance: 10m
        writes: *noToken
      - patch: {DPUServiceCredentialRequest/flows: {spec: {metadata: null}}}
        writes: *noToken
        expect: *filled

  - name: a renewal that missed the Secret is made up for after a restart
    steps:
      - apply: *sample
      - patch: {DPUServiceCredentialRequest/flows: {spec: {duration: 2h, metadata: {labels: {not a key: x}}}}}
        outcomes: {DPUServiceCredentialRequest/flows: {secret: failed}}
      - stop: true
      - patch: {DPUServiceCredentialRequest/flows: {spec: {metadata: null}}}
      - restart: true
        writes: {<<: *oneToken, $has: {resource: secrets}}

  - name: outside a pod, a request for the host waits for the parameters
    params: {hostAPIServer: ""}
    steps:
      - apply: *sample
        expect:
          Secret/flows-kubeconfig: null
          DPUServiceCredentialRequest/flows:
            status: {conditions: {$has: {type: SecretReconciled, reason: Error, message: {$contains: hostAPIServer}}}}
      - reload: {params: {hostAPIServer: "https://host.example.com"}}
        expect: *filled

  - name: a request is not ready before its cluster exists
    steps:
      - apply: {$file: *sample, spec: {targetCluster: {name: east}}}
        expect:
          ServiceAccount: null
          DPUServiceCredentialRequest/flows:
            status:
              $size: 1
              conditions:
                $size: 2
                $has:
                  - {type: ServiceAccountReconciled, reason: Error, message: DPUCluster default/east does not exist}
                  - {type: Ready, status: "False", reason: Pending}

  - name: on a change of target the ServiceAccount is deleted where it is
    steps:
      - apply: {$file: *sample, spec: {targetCluster: {name: east, namespace: clusters}}}
        expect:
          ServiceAccount: null
          Secret/flows-kubeconfig:
            data: {kubeconfig: {$base64: {$yaml: {clusters: [{name: kubernetes, cluster: {$exactly: {server: *east}}}]}}}}
      - cluster: *east
        expect: {ServiceAccount/flows: {automountServiceAccountToken: false}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {targetCluster: {name: west}}}}
        expect:
          DPUServiceCredentialRequest/flows: {status: {targetCluster: clusters/west, conditions: *ready}}
      - {cluster: *east, expect: {ServiceAccount: null}}
      - {cluster: *west, expect: {ServiceAccount/flows: {}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {targetCluster: null}}}
        expect:
          ServiceAccount/flows: {}
          DPUServiceCredentialRequest/flows: {status: {targetCluster: null, conditions: *ready}}
      - {cluster: *west, expect: {ServiceAccount: null}}

  - name: a ServiceAccount whose token was refused is not leaked
    steps:
      - apply: {$file: *sample, spec: {duration: 5m, targetCluster: {name: east, namespace: clusters}}}
        outcomes: {DPUServiceCredentialRequest/flows: {token: failed}}
        expect:
          DPUServiceCredentialRequest/flows: {status: {$size: 1}}
      - {cluster: *east, expect: {ServiceAccount/flows: {}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {targetCluster: null}}}
        outcomes: {DPUServiceCredentialRequest/flows: {token: failed}}
        expect: {ServiceAccount/flows: {}}
      - {cluster: *east, expect: {ServiceAccount: null}}
      - delete: DPUServiceCredentialRequest/flows
        expect: {DPUServiceCredentialRequest: null, ServiceAccount: null}

  - name: deletion waits for a cluster that cannot be reached, but not for one that is gone
    steps:
      - apply: {$file: *sample, spec: {targetCluster: {name: east, namespace: clusters}}}
      - patch: {Secret/clusters/east-admin: {data: null}}
        outcomes: {DPUServiceCredentialRequest/flows: {account: failed}}
      - delete: DPUServiceCredentialRequest/flows
        outcomes: {DPUServiceCredentialRequest/flows: {deleteAccount: failed}}
        expect: {Secret/flows-kubeconfig: {}}
      - delete: DPUCluster/clusters/east
        expect: {DPUServiceCredentialRequest: null, Secret/flows-kubeconfig: null}
      - {cluster: *east, expect: {ServiceAccount/flows: {}}}

  - name: a token that died with its account is made anew
    steps:
      - apply: *sample
      - delete: ServiceAccount/flows
        writes: {<<: *oneToken, $has: {resource: secrets}}
      - stop: true
      - delete: ServiceAccount/flows
      - restart: true
        writes: {<<: *oneToken, $has: {resource: secrets}}
      - name: a change of account that gets no token has deleted the former one
        patch: {DPUServiceCredentialRequest/flows: {spec: {duration: 5m, serviceAccount: {name: other}}}}
        outcomes: {DPUServiceCredentialRequest/flows: {token: failed}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {duration: 1h, serviceAccount: {name: flows}}}}
        writes: {<<: *oneToken, $has: {resource: secrets}}

  - name: by default a request reaches only its own namespace, and can harm nothing in another
    given:
      - ../../../examples/samples/dpu/1-platform.yaml
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: admin, namespace: billing}}
      - {apiVersion: v1, kind: Secret, metadata: {name: admin, namespace: billing}, stringData: {kubeconfig: private}}
    steps:
      - apply: {$file: *sample, spec: {serviceAccount: &theirs {name: admin, namespace: billing}}}
        writes: *noToken
      - patch: {DPUServiceCredentialRequest/flows: {spec: {targetCluster: {name: east, namespace: clusters}}}}
        writes: *noToken
      - {cluster: *east, expect: {ServiceAccount: null}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {serviceAccount: {namespace: fabric}, secret: *theirs, targetCluster: null}}}
        writes: *noToken
      - name: a DPFOperatorConfig of its own gains it nothing
        apply: {apiVersion: operator.dpu.nvidia.com/v1alpha1, kind: DPFOperatorConfig, metadata: {name: mine}}
        writes: 0
      - apply: *sample
      - name: a status that names another's Secret has it neither copied nor deleted
        patch: {DPUServiceCredentialRequest/flows: {status: {secret: billing/admin}}}
        expect: *filled
      - stop: true
      - patch: {DPUServiceCredentialRequest/flows: {status: {secret: billing/admin}}}
      - delete: DPUServiceCredentialRequest/flows
      - restart: true
        expect:
          DPUServiceCredentialRequest: null
          Secret/flows-kubeconfig: null
          ServiceAccount/billing/admin: {automountServiceAccountToken: null}
          Secret/billing/admin: {data: {kubeconfig: {$base64: private}}}

  - name: a request in the DPFOperatorConfig's namespace reaches any
    given: [../../../examples/samples/dpu/1-platform.yaml]
    steps:
      - apply: {$file: *sample, metadata: {namespace: dpf-system}}
        expect: *filled
      - delete: DPUServiceCredentialRequest/dpf-system/flows
        expect: {ServiceAccount: null, Secret/flows-kubeconfig: null}

  - name: a request that a narrower limit refuses loses nothing
    params: {credentialNamespaces: ["*"]}
    steps:
      - apply: {$file: *sample, metadata: {namespace: tenant}}
      - reload: {params: {credentialNamespaces: null}}
        writes: [{subresource: status}]
        expect:
          DPUServiceCredentialRequest/tenant/flows:
            status: {secret: fabric/flows-kubeconfig, conditions: {$has: {reason: Error, message: {$contains: credentialNamespaces}}}}
      - reload: {params: {credentialNamespaces: [fabric]}}
        writes: [{subresource: status}]
      - reload: {params: {credentialNamespaces: null}}
      - delete: DPUServiceCredentialRequest/tenant/flows
        expect: {<<: *filled, DPUServiceCredentialRequest: null, ServiceAccount/flows: {}}

  - name: credentialNamespaces limits what a request may reach
    params: {credentialNamespaces: [tools-*]}
    given:
      - &billing {apiVersion: v1, kind: ServiceAccount, metadata: {name: flows, namespace: billing}}
    steps:
      - apply: {$file: *sample, spec: {serviceAccount: {namespace: billing}}}
        writes: *noToken
        expect: &refused
          ServiceAccount: {$count: 1, automountServiceAccountToken: null}
          DPUServiceCredentialRequest/flows:
            status: {conditions: {$has: {reason: Error, message: {$contains: credentialNamespaces}}}}
      - patch: {DPUServiceCredentialRequest/flows: {spec: {serviceAccount: {namespace: fabric}, secret: {namespace: billing}}}}
        writes: *noToken
        expect: *refused
      - name: an edited annotation deletes nothing beyond the limit
        patch:
          DPUServiceCredentialRequest/flows:
            metadata:
              annotations:
                dpu.operon.dev/service-account: '{"$(uid DPUServiceCredentialRequest/flows)": {"serviceAccount": "billing/flows"}}'
            spec: {secret: {namespace: tools-a}}
        expect: {ServiceAccount/billing/flows: {}, Secret/tools-a/flows-kubeconfig: {}}

  - name: a request that the former operator served keeps its token
    given:
      - as: dpuservicecredentialrequestcontroller
        apply:
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: flows}, automountServiceAccountToken: false}
          - {apiVersion: v1, kind: Secret, metadata: {name: flows-kubeconfig, labels: {dropped: "yes"}}, stringData: {kubeconfig: earlier}}
          - $file: *sample
            status:
              serviceAccount: fabric/flows
              secret: fabric/flows-kubeconfig
              issuedAt: "2029-12-31T23:30:00Z"
              expirationTimestamp: "2030-01-01T00:30:00Z"
    steps:
      - writes: *noToken
        expect:
          Secret/flows-kubeconfig: {metadata: {labels: {dropped: null}}, data: {kubeconfig: {$base64: earlier}}}
          DPUServiceCredentialRequest/flows: {status: {conditions: *ready}}
      - advance: 18m
        writes: *oneToken
        expect: *filled
