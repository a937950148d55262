kind: Rule
name: spark
description: A master and its workers. The driver is the user's own pod.
watch: {apiVersion: "${api}", kind: SparkCluster}
adopt:
  labels: ${anyCluster}
  annotations: ["${lastApplied}"]
  finalizers: ["${group}/dco-finalizer"]

defs:
  # The policies select by all of our labels, with the values that the pods have.
  versionedSelectorOf(component): ${podLabelsOf(component).pick(baseLabelsOf(component).keys())}

steps:
  # Every step comes after this one, so the children of an obsolete cluster are neither made, changed nor removed.
  - name: format
    require: ${!obsoleteSpark}
    reason: ObsoleteFormat
    message: spec.worker.workerMemoryLimit is obsolete; move it to spec.workerMemoryLimit

  - {name: account, after: [format], apply: "${serviceAccount}"}
  - {name: podSecurity, after: [format], apply: "${podSecurityGrant}"}
  - {name: mutualTLS, after: [format], apply: "${mutualTLS}"}
  - {name: proxy, after: [format], apply: "${clientProxy}"}
  - {name: keytab, after: [format], apply: "${keytabConfigMap(sparkKeytabName)}"}

  - name: settings
    after: [format]
    apply:
      $if: ${!empty(sparkSettings)}
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${sparkSettingsName}", labels: "${commonLabels}"}
      data: ${sparkSettings}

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
            - $if: ${!(spec.driver.blockManagerPort in [spec.clusterPort, spec.masterWebPort, spec.workerWebPort])}
              $then: ${port('tcp-driver-block-manager', spec.driver.blockManagerPort)}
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
        - $merge: ${policy('master', commonLabels, versionedSelectorOf('master'))}
          metadata: ${described('Workers and clients may reach the master, and pods with the dashboard labels its web page.')}
          spec:
            ingress:
              - from: ["${peer(versionedSelectorOf('worker'))}", "${peer(clientLabels)}"]
                ports: ["${tcp(spec.clusterPort)}"]
              - from: ["${dashboardUsers}"]
                ports: ["${tcp(spec.masterWebPort)}"]
        - $merge: ${policy('worker', commonLabels, versionedSelectorOf('worker'))}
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

  - {name: master, after: [format], apply: "${sparkNodes('master', current)}"}
  - {name: workers, after: [format], apply: "${sparkNodes('worker', current)}"}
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
