kind: Library
public: [rayAdditions]
defs:
  # The object store needs more shared memory than a container has. A block may bring its own.
  rayAdditions(component):
    containers: [ray]
    volumes:
      - $if: ${!block(component).?volumes.orValue([]).exists(v, v.name == 'dshm')}
        name: dshm
        emptyDir: {medium: Memory}
    mounts:
      - $if: ${!block(component).?volumeMounts.orValue([]).exists(m, m.mountPath == '/dev/shm')}
        name: dshm
        mountPath: /dev/shm
---
kind: Rule
name: ray
description: A head and its workers.
watch: {apiVersion: "${api}", kind: RayCluster}
adopt:
  labels: ${anyCluster}
  annotations: ["${lastApplied}"]
  finalizers: ["${group}/finalizer"]

let:
  workerPorts: ${spec.?workerPorts.orValue([])}
  nodeServicePorts:
    - ${port('tcp-object-manager', spec.objectManagerPort)}
    - ${port('tcp-node-manager', spec.nodeManagerPort)}
    - $splice: ${workerPorts.transformList(i, number, port('tcp-worker-port-' + string(i), number))}
  workerContainerPorts: ${workerPorts.transformList(i, number, containerPort('worker-' + string(i), number))}
  podFacts:
    - {name: MY_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    - {name: MY_CPU_REQUEST, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}

defs:
  commas(numbers): ${numbers.map(n, string(n)).join(',')}

  # `own` holds what the head and the workers do not share: args, ports, and the ports that Istio intercepts.
  rayNodes(component, set, own):
    $let:
      node: ${block(component)}
      added: ${rayAdditions(component)}
      nodeManager: ${listensOn(spec.nodeManagerPort)}
    $merge: ${statefulSet(component)}
    spec:
      template:
        metadata:
          annotations:
            $if: ${params.istioEnabled}
            $merge:
              - traffic.sidecar.istio.io/includeInboundPorts: ${commas(own.meshPorts + workerPorts)}
              - ${node.?annotations}
        spec:
          volumes: ${added.volumes + node.?volumes.orValue([])}
          containers:
            - $merge:
                - ${mainContainer(component)}
                - ${probes(component, set, nodeManager, nodeManager)}
              name: ray
              command: [ray]
              args:
                - start
                - --block
                - --node-ip-address=$(MY_POD_IP)
                - --num-cpus=$(MY_CPU_REQUEST)
                - --object-manager-port=${spec.objectManagerPort}
                - --node-manager-port=${spec.nodeManagerPort}
                - --worker-port-list=${nonEmpty(commas(workerPorts))}
                - --object-store-memory=${spec.?objectStoreMemoryBytes}
                - $splice: ${own.args}
              env: ${environment(podFacts, [])}
              ports: ${own.ports}
              volumeMounts: ${added.mounts + node.?volumeMounts.orValue([])}

steps:
  - {name: account, apply: "${serviceAccount}"}
  - {name: podSecurity, apply: "${podSecurityGrant}"}
  - {name: mutualTLS, apply: "${mutualTLS}"}
  - {name: proxy, apply: "${clientProxy}"}

  - name: services
    apply:
      - $merge: ${service('client', labelsOf('head'), selectorOf('head'))}
        spec:
          ports:
            - ${port('tcp-client', spec.clientServerPort)}
            - {$if: "${spec.enableDashboard}", $then: "${port('tcp-dashboard', spec.dashboardPort)}"}
      - $merge: ${headlessService('head', labelsOf('head'), selectorOf('head'))}
        spec:
          ports:
            - ${port('tcp-gcs-server', spec.gcsServerPort)}
            - ${port('tcp-redis-primary', spec.port)}
            - $splice: ${spec.redisShardPorts.transformList(i, number, port('tcp-redis-shard-' + string(i), number))}
            - $splice: ${nodeServicePorts}
      - $merge: ${headlessService('worker', labelsOf('worker'), selectorOf('worker'))}
        spec:
          ports: ${nodeServicePorts}

  - name: policies
    when: ${spec.networkPolicy.enabled}
    apply:
      - $merge: ${policy('cluster', commonLabels, clusterSelector)}
        metadata: ${described('The nodes of this cluster may reach one another.')}
        spec:
          ingress:
            - from: ["${peer(clusterSelector)}"]
      - $merge: ${policy('client', labelsOf('head'), selectorOf('head'))}
        metadata: ${described('Clients in any namespace may reach the client server.')}
        spec:
          ingress:
            - from: [{podSelector: "${matching(clientLabels)}", namespaceSelector: {}}]
              ports: ["${tcp(spec.clientServerPort)}"]
      - $merge: ${policy('dashboard', labelsOf('head'), selectorOf('head'))}
        metadata: ${described('Pods with the dashboard labels may reach the dashboard.')}
        spec:
          ingress:
            - from: ["${dashboardUsers}"]
              ports: ["${tcp(spec.dashboardPort)}"]

  - name: head
    let:
      head:
        args:
          - --head
          - --ray-client-server-port=${spec.clientServerPort}
          - --port=${spec.port}
          - --redis-shard-ports=${commas(spec.redisShardPorts)}
          - $if: ${takesOriginalCommand('2.48.0')}
            $then: --gcs-server-port=${spec.gcsServerPort}
          - $if: ${spec.enableDashboard}
            $splice: [--include-dashboard=true, --dashboard-host=0.0.0.0, "--dashboard-port=${spec.dashboardPort}"]
        ports:
          - ${containerPort('client', spec.clientServerPort)}
          - ${containerPort('object-manager', spec.objectManagerPort)}
          - ${containerPort('node-manager', spec.nodeManagerPort)}
          - ${containerPort('gcs-server', spec.gcsServerPort)}
          - ${containerPort('redis-primary', spec.port)}
          - $splice: ${spec.redisShardPorts.transformList(i, number, containerPort('redis-shard-' + string(i), number))}
          - $splice: ${workerContainerPorts}
          - {$if: "${spec.enableDashboard}", $then: "${containerPort('dashboard', spec.dashboardPort)}"}
        meshPorts: >-
          ${[spec.clientServerPort, spec.dashboardPort, spec.objectManagerPort, spec.nodeManagerPort, spec.gcsServerPort, spec.port]
            + spec.redisShardPorts}
    apply: ${rayNodes('head', current, head)}

  - name: workers
    let:
      worker:
        args: ["--address=${prefix}-head-0.${prefix}-head:${spec.port}"]
        ports:
          - ${containerPort('object-manager', spec.objectManagerPort)}
          - ${containerPort('node-manager', spec.nodeManagerPort)}
          - $splice: ${workerContainerPorts}
        meshPorts: ${[spec.objectManagerPort, spec.nodeManagerPort]}
    apply: ${rayNodes('worker', current, worker)}

  - {name: autoscaler, apply: "${autoscaler}"}

status:
  clusterStatus: ${phaseOf('head')}
  startTime: ${runningSince(phaseOf('head'))}
  image: ${imageName}
  nodes: ${podNames}
  workerReplicas: ${steps.workers.object.spec.replicas}
  workerSelector: ${selectorText(steps.workers.object.spec.selector)}

finalize:
  - {name: claims, delete: "${claimsToDelete}"}
