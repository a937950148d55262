kind: Rule
name: spark
description: A master and its workers. The driver is the user's own pod.
watch: {apiVersion: "${api}", kind: SparkCluster}
adopt:
  labels: ${anyCluster}
  annotations: ["${lastApplied}"]
  finalizers: ["${group}/dco-finalizer"]

let:
  settingsName: ${self.metadata.name}-framework-spark
  keytabName: ${self.metadata.name}-keytab-spark
  # The text of spark-defaults.conf, for each block that has settings.
  settings:
    $for: {component: [master, worker]}
    $let:
      entries: ${block(component).?defaultConfiguration.orValue({})}
    $if: ${!empty(entries)}
    ${component}: ${entries.transformList(key, value, propertyLine(key, value)).join('')}

defs:
  # Spark reads the file with java.util.Properties. A key ends at a blank, `=` or `:`, which are also skipped before
  # the value, and `#` or `!` starts a comment.
  propertyLine(key, value):
    $let:
      escapedKey: ${regex.replace(oneLine(key), r'([ =:#!])', r'\\\1')}
      escapedValue: ${regex.replace(oneLine(value), r'^([ =:])', r'\\\1')}
    $do: "${escapedKey} ${escapedValue}\n"
  oneLine(text): >-
    ${text.replace('\\', r'\\').replace('\n', r'\n').replace('\r', r'\r').replace('\t', r'\t').replace('\f', r'\f')}

  # `own` holds what the master and the workers do not share: webPort, further ports, and env.
  sparkNodes(component, own):
    $let:
      node: ${block(component)}
      probe:
        httpGet: {path: /, port: "${own.webPort}"}
    # These pods have never had globalLabels. Adding them would restart every running cluster.
    $merge: ${statefulSet(component, merge([baseLabelsOf(component), node.?labels, spec.?envoyFilterLabels]))}
    spec:
      template:
        spec:
          securityContext: {$if: "${!has(spec.podSecurityContext)}", runAsUser: 1001, fsGroup: 1001}
          volumes:
            - $splice: ${node.?volumes}
            - {$if: "${component in settings}", name: spark-config, configMap: {name: "${settingsName}"}}
            - {$if: "${has(spec.kerberosKeytab)}", name: keytab, configMap: {name: "${keytabName}"}}
          containers:
            - $merge: ${mainContainer(component, probe)}
              name: ${prefix}-${component}
              ports:
                - ${containerPort('http', own.webPort)}
                - $splice: ${own.?ports}
              env: ${environment(own.env, [])}
              volumeMounts:
                - $splice: ${node.?volumeMounts}
                - $if: ${component in settings}
                  name: spark-config
                  mountPath: /opt/bitnami/spark/conf/spark-defaults.conf
                  subPath: ${component}
                - {$if: "${has(spec.kerberosKeytab)}", name: keytab, mountPath: "${spec.kerberosKeytab.mountPath}"}

steps:
  # Every step comes after this one, so the children of an obsolete cluster are neither made, changed nor removed.
  - name: format
    require: ${!obsoleteSpark}
    reason: ObsoleteFormat
    message: spec.worker.workerMemoryLimit is obsolete; move it to spec.workerMemoryLimit, as a Kubernetes quantity

  - {name: account, after: [format], apply: "${serviceAccount}"}
  - {name: podSecurity, after: [format], apply: "${podSecurityGrant}"}
  - {name: mutualTLS, after: [format], apply: "${mutualTLS}"}
  - {name: proxy, after: [format], apply: "${clientProxy}"}
  - {name: keytab, after: [format], apply: "${keytabConfigMap(keytabName)}"}

  - name: settings
    after: [format]
    apply:
      $if: ${!empty(settings)}
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${settingsName}", labels: "${commonLabels}"}
      data: ${settings}

  - name: idleTimeout
    description: Keeps the mesh from closing Spark's quiet connections.
    after: [format]
    when: ${params.istioEnabled}
    apply:
      apiVersion: networking.istio.io/v1alpha3
      kind: EnvoyFilter
      metadata:
        name: ${prefix}-envoyfilter
        labels: ${merge([baseLabels, self.metadata.?labels])}
      spec:
        workloadSelector:
          labels: ${nonEmpty(spec.?envoyFilterLabels)}
        configPatches:
          - applyTo: NETWORK_FILTER
            match: {listener: {filterChain: {filter: {name: envoy.filters.network.tcp_proxy}}}}
            patch:
              operation: MERGE
              value:
                name: envoy.filters.network.tcp_proxy
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
                  idle_timeout: 0s

  - name: services
    after: [format]
    apply:
      - $merge: ${service('master', labelsOf('master'), selectorOf('master'))}
        spec:
          ports:
            - ${portTo('tcp-cluster', spec.clusterPort, 'cluster')}
            - ${portTo('tcp', spec.masterWebPort, 'http')}
      - $merge: ${headlessService('worker', labelsOf('worker'), clusterSelector)}
        spec:
          ports:
            - ${portTo('tcp-cluster', spec.clusterPort, 'cluster')}
            - ${portTo('tcp-master-webport', spec.masterWebPort, 'http')}
            - ${portTo('tcp-worker-webport', spec.workerWebPort, 'http')}
            - ${port('tcp-driver-block-manager', spec.driver.blockManagerPort)}
      - $merge: ${headlessService('driver', commonLabels, spec.driver.?selector)}
        spec:
          ports:
            - ${port('tcp-ui', spec.driver.uiPort)}
            - ${port('tcp-driver', spec.driver.port)}
            - ${port('tcp-block-manager', spec.driver.blockManagerPort)}

  - name: policies
    after: [format]
    apply:
      $if: ${spec.networkPolicy.enabled}
      $do:
        - $merge: ${policy('master', commonLabels, baseLabelsOf('master'))}
          metadata: ${described('Workers and clients may reach the master, and pods with the dashboard labels its web page.')}
          spec:
            ingress:
              - from: ["${peer(baseLabelsOf('worker'))}", "${peer(clientLabels)}"]
                ports: ["${tcp(spec.clusterPort)}"]
              - from: ["${dashboardUsers}"]
                ports: ["${tcp(spec.masterWebPort)}"]
        - $merge: ${policy('worker', commonLabels, baseLabelsOf('worker'))}
          metadata: ${described('The nodes of this cluster and its clients may reach the workers.')}
          spec:
            ingress:
              - from: ["${peer(clusterSelector)}", "${peer(clientLabels)}"]
        - $merge: ${policy('driver', commonLabels, clientLabels)}
          metadata: ${described('Workers may reach the driver, and the master its web page.')}
          spec:
            ingress:
              - from: ["${peer(selectorOf('master'))}"]
                ports: ["${tcp(spec.driver.uiPort)}"]
              - from: ["${peer(selectorOf('worker'))}"]

  - name: master
    after: [format]
    let:
      master:
        webPort: ${spec.masterWebPort}
        ports: ["${containerPort('cluster', spec.clusterPort)}"]
        env:
          - ${variable('SPARK_MASTER_PORT', spec.clusterPort)}
          - ${variable('SPARK_MASTER_WEBUI_PORT', spec.masterWebPort)}
          - ${variable('SPARK_MODE', 'master')}
    apply: ${sparkNodes('master', master)}

  - name: workers
    after: [format]
    let:
      masterURL: spark://${prefix}-master:${spec.clusterPort}
      worker:
        webPort: ${spec.workerWebPort}
        env:
          - ${variable('SPARK_MASTER_URL', masterURL)}
          - ${variable('SPARK_WORKER_WEBUI_PORT', spec.workerWebPort)}
          - ${variable('SPARK_WORKER_PORT', spec.clusterPort)}
          - ${variable('SPARK_MODE', 'worker')}
          - ${variable('SPARK_WORKER_MEMORY', spec.workerMemoryLimit)}
    apply: ${sparkNodes('worker', worker)}

  - {name: autoscaler, after: [format], apply: "${autoscaler}"}

status:
  clusterStatus: {$if: "${!obsoleteSpark || self.deleting()}", $then: "${phaseOf('master')}"}
  startTime: {$if: "${!obsoleteSpark || self.deleting()}", $then: "${runningSince(phaseOf('master'))}"}
  image: {$if: "${!obsoleteSpark}", $then: "${imageName}"}
  nodes: ${podNames}
  workerReplicas: ${steps.workers.object.spec.replicas}
  workerSelector: ${selectorText(steps.workers.object.spec.selector)}

finalize:
  - {name: claims, delete: "${claimsToDelete}"}
