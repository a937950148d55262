kind: Library
description: What each type of service runs before its spec has a say.
public: [pickerConfigFile, tcpPort, defaultContainer, defaultPod]

let:
  pickerConfigFile: epp-config-dynamo.yaml
  systemProbes:
    livenessProbe: {httpGet: {path: /live, port: system}, periodSeconds: 5, timeoutSeconds: 4, failureThreshold: 1}
    readinessProbe: {httpGet: {path: /health, port: system}, periodSeconds: 10, timeoutSeconds: 4, failureThreshold: 3}
    startupProbe: {httpGet: {path: /live, port: system}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 720}
  pickerCheck: {port: 9003, service: inference-extension}

defs:
  tcpPort(name, number): {name: "${name}", containerPort: "${number}", protocol: TCP}

  # Here env is a map, so that a type can add to it. defaultContainer turns it into a list.
  typeDefaults(svc, kind):
    $first:
      - $if: ${kind == 'frontend'}
        command: [python3]
        args: [-m, dynamo.frontend]
        ports: ["${tcpPort('http', 8000)}"]
        livenessProbe:
          {httpGet: {path: /live, port: http}, initialDelaySeconds: 15, periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3}
        readinessProbe:
          {httpGet: {path: /health, port: http}, initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 3, failureThreshold: 3}
        env:
          DYNAMO_PORT: "8000"
          DYN_HTTP_PORT: "8000"
          DYN_NAMESPACE_PREFIX: ${dynamoNamespaceOf(svc)}

      - $if: ${kind in workerTypes}
        $merge: ${systemProbes}
        command: [/bin/sh, -c]
        ports: ["${tcpPort('system', 9090)}", "${tcpPort('nixl', 19090)}"]
        env:
          DYN_SYSTEM_ENABLED: "true"
          DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS: '["generate"]'
          DYN_SYSTEM_PORT: "9090"
          DYN_HEALTH_CHECK_ENABLED: "false"
          DYN_FORWARDPASS_METRIC_PORT: {$if: "${podsOf12}", $then: "20380"}
          DYN_NAMESPACE_WORKER_SUFFIX: ${nonEmpty(svc.?labels[?'nvidia.com/dynamo-worker-hash'])}
          NIXL_TELEMETRY_ENABLE: "n"
          NIXL_TELEMETRY_EXPORTER: prometheus
          NIXL_TELEMETRY_PROMETHEUS_PORT: "19090"

      - $if: ${kind == 'planner'}
        $merge: ${systemProbes}
        command: [/bin/sh, -c]
        ports: ["${tcpPort('metrics', 9085)}", "${tcpPort('system', 9090)}"]
        env:
          PLANNER_PROMETHEUS_PORT: "9085"
          DYN_SYSTEM_PORT: "9090"

      - $if: ${kind == 'epp'}
        args: [--pool-name, "${graphName}-pool", --pool-namespace, "${ns}", --pool-group, inference.networking.k8s.io,
               -v, "4", --zap-encoder, json, --grpc-port, "9002", --grpc-health-port, "9003",
               --config-file, "/etc/epp/${pickerConfigFile}"]
        ports: ["${tcpPort('grpc', 9002)}", "${tcpPort('grpc-health', 9003)}", "${tcpPort('metrics', 9090)}"]
        livenessProbe: {grpc: "${pickerCheck}", initialDelaySeconds: 5, periodSeconds: 10}
        readinessProbe: {grpc: "${pickerCheck}", initialDelaySeconds: 5, periodSeconds: 10}
        startupProbe: {grpc: "${pickerCheck}", periodSeconds: 10, failureThreshold: 180}
        env:
          USE_STREAMING: "true"
          RUST_LOG: debug,dynamo_llm::kv_router=trace
          DYN_ENFORCE_DISAGG: "false"
          DYN_NAMESPACE_PREFIX: ${dynamoNamespaceOf(svc)}
        volumeMounts:
          - {name: epp-config, mountPath: /etc/epp, readOnly: true}
          - {name: hf-cache, mountPath: /home/nonroot/.cache}

      - command: [/bin/sh, -c]

  # kind is the service's type, or frontend for its sidecar.
  defaultContainer(svc, kind):
    $let:
      defaults: ${typeDefaults(svc, kind)}
      perContainer: ${discoversPerContainer(svc)}
      variables:
        $merge: ${defaults.?env}
        CONTAINER_NAME: {$if: "${perContainer || !podsOf12}", $then: main}
        DYN_NAMESPACE: ${dynamoNamespaceOf(svc)}
        DYN_COMPONENT: ${kind}
        DYN_PARENT_DGD_K8S_NAME: ${graphName}
        DYN_PARENT_DGD_K8S_NAMESPACE: ${ns}
        DYN_DISCOVERY_BACKEND: {$if: "${discoveryBackend(svc) != 'etcd'}", $then: kubernetes}
        DYN_KUBE_DISCOVERY_MODE: {$if: "${perContainer}", $then: container}
    $merge: ${defaults}
    env:
      - $splice: ${envList(variables)}
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
      - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}

  defaultPod(svc):
    $merge:
      - restartPolicy: Always
        terminationGracePeriodSeconds: 60
      - $if: ${!has(svc.?extraPodSpec.securityContext)}
        securityContext: {fsGroup: 1000}
      - $if: ${discoversNatively(svc) && hasGraph}
        serviceAccountName: ${discoveryAccount}
      - $if: ${typeOf(svc) == 'planner'}
        serviceAccountName: planner-serviceaccount
      - $if: ${typeOf(svc) == 'epp'}
        serviceAccountName: epp-serviceaccount
        terminationGracePeriodSeconds: 130
        volumes:
          - name: epp-config
            configMap:
              name: ${svc.?eppConfig.?configMapRef.?name.orValue(graphName + '-epp-config')}
              items:
                - key: ${nonEmpty(svc.?eppConfig.?configMapRef.?key).orValue(pickerConfigFile)}
                  path: ${pickerConfigFile}
          - {name: hf-cache, emptyDir: {}}
