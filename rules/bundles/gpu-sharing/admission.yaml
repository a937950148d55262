kind: Admission
name: convert-pod
description: Converts a pod that opts in, so that it runs on a slice of a GPU.
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/enabled=true}
# During a migration an unconverted pod can still run on a whole GPU, so an outage need not stop it.
failurePolicy: "${params.progressiveMigration ? 'Ignore' : 'Fail'}"
serial: ${greyRelease || wantsHostPort}

let:
  # The pod takes this along, so that its workload is written only once the pod exists.
  decisions:
    name: ${workloadName}
    spec: ${workloadSpec}
    time: ${earlier.?time.orValue(string(now()))}
    defaultQos: ${!qos.hasValue()}
    connection: {$if: "${!local}", $then: "${connectionName}"}
    hostPort: {$if: "${wantsHostPort}", $then: "${hostPort}"}

mutate:
  - $if: ${!empty(refusals)}
    $then: ${fail(refusals.join('; '))}

  - $if: ${sets.intersects(chosenNames, containerNames) && !greyReleaseFull}
    $then:
      - metadata:
          labels:
            tensor-fusion.ai/gpupool: ${podPoolName}
            tensor-fusion.ai/pod-template-hash: ${hash(client)}
          annotations:
            $merge: ${sliceAnnotations(workloadSpec)}
            tensor-fusion.ai/gpu-count: ${string(gpuCount)}
            tensor-fusion.ai/qos: ${qos.orValue('medium')}
            tensor-fusion.ai/is-local-gpu: ${string(local)}
            tensor-fusion.ai/inject-container: ${chosenNames.join(',')}
            tensor-fusion.ai/pod-counter-key: {$if: "${greyRelease}", $then: "${counterKey}"}
            operon.dev/workload: ${toJSON(decisions)}
            operon.dev/fresh: "true"
        spec:
          volumes:
            - {name: tf-libs, emptyDir: {}}
          initContainers:
            - name: inject-lib
              image: ${mode.?image}
              env:
                $if: ${'gpu-limiter' in disabledFeatures(self)}
                $then: ["${featureSwitches['gpu-limiter']}"]
              securityContext: ${injectorSecurity}
              resources:
                requests: {cpu: 20m, memory: 64Mi}
                limits: {cpu: 20m, memory: 64Mi}
              volumeMounts:
                - {name: tf-libs, mountPath: /tensor-fusion}

      - $if: ${local}
        $then:
          metadata:
            labels: {tensor-fusion.ai/component: worker, tensor-fusion.ai/workload: "${workloadName}"}
            annotations: {tensor-fusion.ai/embedded-worker: "true"}
          spec:
            volumes: ["${dataVolume}"]
        $else:
          metadata:
            labels: {tensor-fusion.ai/component: client}
            annotations: {tensor-fusion.ai/selected-workload: "${workloadName}"}

      - $if: ${local}
        $patch: ${toAllocator}

      - $merge: ${it}
        spec:
          containers: "${it.spec.containers.map(c, c.name in chosenNames ? withShim(c) : c)}"

      - $if: ${wantsHostPort}
        $let:
          withPort: ${it.spec.containers.filter(c, c.?ports.orValue([]).exists(p, p.?name.orValue('') == portName))}
        metadata:
          annotations: {tensor-fusion.ai/port-number: "${string(hostPort)}"}
        spec:
          containers:
            - $given: {container: "${withPort.first()}"}
              name: ${container.name}
              ports:
                - $for: {port: "${container.ports.filter(p, p.?name.orValue('') == portName)}"}
                  $merge: ${port}
                  hostPort: ${hostPort}

      - $patch: ${mode.?podPatch}
      - $merge: ${it}
        spec:
          initContainers: ${inPatchOrder(it.spec.initContainers)}
      - $if: ${params.standalone}
        $patch: ${unplaced(it)}

      - $if: ${it.spec.initContainers.exists(c, c.name == 'inject-lib' && empty(c.?image))}
        $let: {field: "${local ? 'embeddedModeImage' : 'remoteModeImage'}"}
        $then: ${fail('GPUPool "%s" needs spec.componentConfig.client.%s for this pod'.format([podPoolName.value(), field]))}
---
kind: Admission
name: redirect-native-pod
description: Sends pods that take whole GPUs to the same scheduler, so that it knows which GPUs are in use.
when: ${params.progressiveMigration}
watch: {apiVersion: v1, kind: Pod, labels: tensor-fusion.ai/enabled!=true}
failurePolicy: Ignore

defs:
  resourceNames(container): ${container.?resources.requests.keys() + container.?resources.limits.keys()}

mutate:
  $if: ${self.spec.containers.exists(c, sets.intersects(resourceNames(c), ['nvidia.com/gpu', 'amd.com/gpu']))}
  spec:
    schedulerName: ${scheduler}
