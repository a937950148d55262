kind: Library
description: Engine failover. Spare vLLM engines wait on a lock, and share the weights that the GPU memory service holds.
public: [engineGroupMember, failsOverInPod, failsOverAcrossPods, shadowsOf, withSpareEngine]

sources:
  engineGroupMembers:
    apiVersion: v1
    kind: Pod
    namespace: ${params.restrictedNamespace}
    labels: ${engineGroupMember}
    when: ${featureOn('grove')}

let:
  engineGroupMember: {nvidia.com/dynamo-failover-engine-group-member: "true"}
  masterPort: (--master[-_]port[\s\x00=\\"']+)([0-9]+)

defs:
  failsOverInPod(svc): ${isEnabled(svc.?failover) && modeOf(svc.?failover) == 'intraPod'}
  failsOverAcrossPods(svc): ${isEnabled(svc.?failover) && modeOf(svc.?failover) == 'interPod'}
  shadowsOf(svc): ${svc.?failover.?numShadows.orValue(1)}

  # The pod with two engines in place of main.
  withSpareEngine(svc, node, pod):
    $first:
      - $if: ${backendOf(svc) != 'vllm'}
        $then: ${fail('the failover of ' + svc.serviceName + ' needs the backend vllm')}
      - $if: ${node.role != 'single' && !onGrove}
        $then: ${fail('the failover of the multinode service ' + svc.serviceName + ' needs Grove')}
      - $merge: ${pod}
        containers: "${pod.containers.map(c, c.name == 'main' ? [engine(svc, c, 0), engine(svc, onNextMasterPort(c), 1)] : [c]).flatten()}"

  engine(svc, main, i):
    $let:
      variables:
        ENGINE_ID: ${string(i)}
        CONTAINER_NAME: engine-${i}
        FAILOVER_LOCK_PATH: /gms-intrapod-control/failover.lock
        DYN_SYSTEM_STARTING_HEALTH_STATUS: notready
        DYN_SYSTEM_ENABLED: "true"
        DYN_VLLM_GMS_SHADOW_MODE: "true"
        NNODES: {$if: "${isMultinode(svc)}", $then: "${string(nodeCount(svc))}"}
        DYN_SYSTEM_PORT: ${string(9090 + i)}
        DYN_FORWARDPASS_METRIC_PORT: ${string(20380 + i)}
        VLLM_NIXL_SIDE_CHANNEL_PORT: ${string(5600 + i)}
        DYN_VLLM_KV_EVENT_PORT: ${string(20080 + i)}
      inherited: ${withoutEnv(main.env, ['DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS', 'DYN_HEALTH_CHECK_ENABLED'])}
    $merge: ${main.replaceAt(probes.map(probe, probe + '.httpGet.port'), 'system-' + string(i))}
    name: engine-${i}
    ports: ["${tcpPort('system-' + string(i), 9090 + i)}"]
    env: ${mergeBy('name', inherited, envList(variables))}

  # The engines of a pod share its ports.
  onNextMasterPort(main):
    $let:
      args: ${withNextMasterPort(main.?args.orValue([]))}
      command: ${withNextMasterPort(main.?command.orValue([]))}
      flagged: ${withFlags(main, 'vllm', '--master-port 29600')}
    $first:
      - {$if: "${args.hasValue()}", $merge: "${main}", args: "${args}"}
      - {$if: "${command.hasValue()}", $merge: "${main}", command: "${command}"}
      - {$if: "${flagged != main}", $then: "${flagged}"}
      - {$merge: "${main}", args: "${main.?args.orValue([]) + ['--master-port', '29600']}"}

  # The number may be a word of its own or stand in a script. No argument can hold a NUL, so that parts them here.
  withNextMasterPort(words):
    $let:
      line: ${words.join('\x00')}
      given: ${line.find(masterPort)}
      number: ${given.find('[0-9]+$')}
    $if: ${given != ''}
    $then: ${line.replace(given, given.replace(number, string(int(number) + 100)), 1).split('\x00')}
---
kind: Rule
name: failover-cascade
description: When one engine of a group ends, its peers on the other nodes are of no use. Grove makes them all anew.
when: ${featureOn('grove')}
watch:
  apiVersion: v1
  kind: Pod
  namespace: ${params.restrictedNamespace}
  labels: ${engineGroupMember}
exclude:
  - when: ${outOfScope}

let:
  groupLabels: [grove.io/podcliquescalinggroup, grove.io/podcliquescalinggroup-replica-index, grove.io/podclique-pod-index]
  group: ${self.metadata.labels.transformMap(key, value, key in groupLabels && value != '', value)}
  peers: ${engineGroupMembers.list(ns, group).filter(pod, pod.metadata.uid != self.metadata.uid)}

steps:
  - name: cascade
    when: ${self.?status.?phase.orValue('') in ['Failed', 'Succeeded'] && group.size() == groupLabels.size()}
    steps:
      - name: deletePeers
        delete: ${peers}
        gracePeriod: 0

      - name: report
        event:
          type: Warning
          reason: FailoverCascade
          message: The engine has ended, so the pods of its group are deleted

      # Last, since this pod is what tells a later pass that there is work left.
      - name: deleteEngine
        delete: ${self}
        gracePeriod: 0
