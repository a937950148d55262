kind: Library
description: >-
  Which backend a worker runs, and how its leader and followers find one another across nodes. Throughout, node is
  {role, rank}. The role is single, leader or follower. Without a rank, the pod works it out from its index.
public: [singleNode, leaderNode, followerNode, backendsShown, backendOf, multinodeLaunch, leaderAddress, groveHost, rankOf,
  rankTimes]

let:
  singleNode: {role: single}
  leaderNode: {role: leader, rank: 0}
  followerNode: {role: follower}

defs:
  # The backends that a service's command shows.
  backendsShown(svc):
    $let:
      line: ${commandLine(svc.?extraPodSpec.?mainContainer).join(' ')}
    $do: ${['sglang', 'trtllm', 'vllm'].filter(b, line.matches(r'python[0-9.]*\s+[^|&;]*-m\s+[^|&;]*dynamo\.' + b))}

  # vllm, sglang, trtllm, or empty.
  backendOf(svc):
    $let:
      found: ${backendsShown(svc)}
      declared: ${svc.?backendFramework.orValue('')}
    $first:
      - {$if: "${!isWorker(svc)}", $then: ""}
      - {$if: "${empty(found) || declared in found}", $then: "${declared}"}
      - $if: ${declared != ''}
        $then: ${fail('the command of ' + svc.serviceName + ' runs ' + found[0] + ', but backendFramework is ' + declared)}
      - $if: ${found.size() > 1}
        $then: ${fail('the command of ' + svc.serviceName + ' runs ' + found.join(' and ') + '; set backendFramework')}
      - ${found[0]}

  # A patch for the pod of a leader or a follower.
  multinodeLaunch(svc, node, main):
    $first:
      - {$if: "${backendOf(svc) == 'sglang'}", $then: "${sglangLaunch(svc, node, main)}"}
      - {$if: "${backendOf(svc) == 'vllm'}", $then: "${vllmLaunch(svc, node, main)}"}
      - {$if: "${backendOf(svc) == 'trtllm'}", $then: "${trtllmLaunch(svc, node, main)}"}

  sglangLaunch(svc, node, main):
    $let:
      flags: --dist-init-addr ${leaderAddress(svc)}:29500 --nnodes ${nodeCount(svc)} --node-rank ${rankOf(node)}
    containers:
      - ${withFlags(main, 'sglang', flags).pick(['name', 'command', 'args'])}

  leaderAddress(svc):
    $first:
      - {$if: "${!onGrove}", $then: $(LWS_LEADER_ADDRESS)}
      # Each spare engine has a leader of its own.
      - {$if: "${sharesMemoryAcrossPods(svc)}", $then: "${groveHost(svc, 'ldr-$(GROVE_PCLQ_POD_INDEX)')}"}
      - ${groveHost(svc, 'ldr-0')}
  groveHost(svc, pod): $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-${svc.serviceName.lowerAscii()}-${pod}.$(GROVE_HEADLESS_SERVICE)

  # The kubelet expands $(NAME). Arithmetic needs a shell, and inside it the kubelet expands nothing.
  rankOf(node):
    $first:
      - ${node.?rank.optMap(rank, string(rank))}
      - {$if: "${onGrove}", $then: $((GROVE_PCLQ_POD_INDEX + 1))}
      - $(LWS_WORKER_INDEX)
  rankTimes(node, factor):
    $first:
      - ${node.?rank.optMap(rank, string(factor * rank))}
      - {$if: "${onGrove}", $then: "$(( ${factor} * ${rankOf(node)} ))"}
      - $(( ${factor} * LWS_WORKER_INDEX ))
