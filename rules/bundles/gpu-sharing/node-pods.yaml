kind: Library
description: The pods that run on each GPU node. Here self is the GPUNode.
public: [discoveryTemplate, hypervisorHash, hypervisorTemplate]

let:
  gpuInfoMount: {name: gpu-info, mountPath: /etc/tensor-fusion/gpu-info.yaml, subPath: gpu-info.yaml}

defs:
  pinnedToNode(template):
    $as: PodTemplateSpec
    $pipe:
      - ${template}
      - spec:
          nodeName: ${self.metadata.name}
          enableServiceLinks: false
          terminationGracePeriodSeconds: 5
          tolerations:
            - $splice: ${template.spec.?tolerations}
            - {operator: Exists, effect: NoSchedule}
          volumes:
            - {name: gpu-info, configMap: {name: tensor-fusion-sys-public-gpu-info}}

  discoveryTemplate(pool):
    $let:
      section: ${pool.spec.componentConfig.nodeDiscovery}
      given: ${templateContainers(section)}
      container:
        $as: Container
        $pipe:
          - $first: ["${given.first()}", {name: tensorfusion-node-discovery}]
          - image: ${nonEmpty(section.?image)}
            env:
              - ${env('NODE_DISCOVERY_REPORT_GPU_NODE', self.metadata.name)}
              - ${fieldEnv('HOSTNAME', 'spec.nodeName')}
              - ${env('NVIDIA_VISIBLE_DEVICES', 'all')}
            volumeMounts: ["${gpuInfoMount}"]
          - $if: ${empty(it.?resources.requests)}
            resources: {requests: {cpu: 20m, memory: 64Mi}}
          - $if: ${empty(it.?resources.limits)}
            resources: {limits: {cpu: 500m, memory: 128Mi}}
    $merge: ${pinnedToNode(templateWith(section, [container] + afterFirst(given)))}
    metadata:
      labels: {tensor-fusion.ai/component: node-discovery}
    spec:
      restartPolicy: OnFailure
      serviceAccountName: ${params.serviceAccountName}

  hypervisorHash(pool): ${hash(pool.spec.componentConfig.hypervisor)}

  hypervisorTemplate(pool):
    $let:
      section: ${pool.spec.componentConfig.hypervisor}
      withVector: ${section.?enableVector.orValue(false)}
      given:
        $if: "${templateContainers(section).size() == (withVector ? 2 : 1)}"
        $then: ${templateContainers(section)}
        $else: [{name: tensorfusion-hypervisor}, {name: vector}]
      containers:
        - ${hypervisorContainer(pool, section, given[0])}
        - {$if: "${withVector}", $then: "${vectorContainer(section, given[1])}"}
    $as: PodTemplateSpec
    $pipe:
      - ${pinnedToNode(templateWith(section, containers))}
      - metadata:
          labels:
            tensor-fusion.ai/component: hypervisor
            tensor-fusion.ai/pod-template-hash: ${hypervisorHash(pool)}
            ${poolLabel(pool)}: "true"
        spec:
          hostPID: true
          hostNetwork: true
          dnsPolicy: ClusterFirstWithHostNet
          serviceAccountName: tensor-fusion-hypervisor-sa
          initContainers:
            - name: init-shm
              image: ${containers[0].?image}
              command: [hypervisor, mount-shm]
              securityContext: {privileged: true}
              volumeMounts:
                - {name: tf-data, mountPath: /run/tensor-fusion, mountPropagation: Bidirectional}
          volumes:
            - ${dataVolume}
            - ${hostVolume('kubernetes-logs', '/var/log/pods')}
            - ${hostVolume('device-plugin', '/var/lib/kubelet/device-plugins')}
            - ${hostVolume('pod-resources', '/var/lib/kubelet/pod-resources')}
            - {name: logs, emptyDir: {}}
            - {name: vector-config, configMap: {name: tensor-fusion-sys-vector-config}}

  hypervisorContainer(pool, section, container):
    $let:
      port: ${hypervisorPort(pool)}
      scheduling: ${nonEmpty(pool.spec.?schedulingConfigTemplate).optFlatMap(n, schedulingTemplates.get(n)).?spec.hypervisor}
    $as: Container
    $pipe:
      - ${container.omit(['securityContext'])}
      - image: ${nonEmpty(section.?image)}
        securityContext: {capabilities: {add: [SYS_PTRACE]}}
        env:
          - ${env('TENSOR_FUSION_POOL_NAME', pool.metadata.name)}
          - ${env('NVIDIA_VISIBLE_DEVICES', 'all')}
          - ${env('TENSOR_FUSION_GPU_INFO_PATH', gpuInfoMount.mountPath)}
          - ${env('API_LISTEN_ADDR', '0.0.0.0:' + string(port))}
          - ${fieldEnv('POD_NAME', 'metadata.name')}
          - ${fieldEnv('GPU_NODE_NAME', 'spec.nodeName')}
          - ${env('DETECT_IN_USED_GPUS', params.progressiveMigration)}
        volumeMounts:
          - {name: tf-data, mountPath: /dev/shm, subPath: shm}
          - {name: device-plugin, mountPath: /var/lib/kubelet/device-plugins}
          - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources}
          - ${gpuInfoMount}
          - {$if: "${section.?enableVector}", name: logs, mountPath: /logs}
      - $given: {scheduling: "${scheduling}"}
        env:
          - ${env('TF_HYPERVISOR_SCHEDULING_CONFIG', toJSON(scheduling))}
          - ${env('TF_HYPERVISOR_METRICS_EXTRA_LABELS', toJSON(params.metricsExtraPodLabels))}
          - ${env('TF_HYPERVISOR_METRICS_FORMAT', params.metricsFormat)}
      - $if: ${empty(it.?resources.requests)}
        resources: {requests: {cpu: 50m, memory: 128Mi}}
      - $if: ${empty(it.?resources.limits)}
        resources: {limits: {cpu: "1", memory: 256Mi}}
      - $if: ${empty(it.?livenessProbe)}
        livenessProbe:
          httpGet: {path: /healthz, port: "${port}"}
          initialDelaySeconds: 15
          periodSeconds: 20
          timeoutSeconds: 5
          failureThreshold: 5
      - $if: ${empty(it.?readinessProbe)}
        readinessProbe:
          httpGet: {path: /readyz, port: "${port}"}
          initialDelaySeconds: 5
          periodSeconds: 15
          timeoutSeconds: 5
          failureThreshold: 2

  vectorContainer(section, container):
    $as: Container
    $pipe:
      - ${container}
      - image: ${nonEmpty(section.?vectorImage)}
        env:
          - ${fieldEnv('NODE_NAME', 'spec.nodeName')}
        volumeMounts:
          - {name: vector-config, mountPath: /etc/vector/vector.yaml, subPath: vector-hypervisor.yaml, readOnly: true}
          - {name: logs, mountPath: /logs}
      - $if: ${empty(it.?resources.requests)}
        resources: {requests: {cpu: 20m, memory: 64Mi}}
      - $if: ${empty(it.?resources.limits)}
        resources: {limits: {cpu: "1", memory: 256Mi}}
