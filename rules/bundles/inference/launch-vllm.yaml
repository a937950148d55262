kind: Library
description: vLLM across nodes.
public: [waitScriptName, waitScript, waitForFunction, vllmLaunch]

let:
  waitScriptName: ${graphName}-wait-leader-script
  waitScript: |
    """Returns once the leader of a multinode vLLM worker accepts connections."""
    import json
    import os
    import socket
    import ssl
    import time
    import urllib.parse
    import urllib.request

    HOST, PORT = os.environ["LEADER_HOST"], int(os.environ["LEADER_PORT"])
    ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

    def account_file(name):
        with open(os.path.join(ACCOUNT, name)) as file:
            return file.read().strip()

    def pods_at(address):
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        server = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        query = urllib.parse.urlencode({"fieldSelector": "status.podIP=" + address})
        request = urllib.request.Request(
            f"https://{server}/api/v1/namespaces/{account_file('namespace')}/pods?{query}",
            headers={"Authorization": "Bearer " + account_file("token")},
        )
        trust = ssl.create_default_context(cafile=os.path.join(ACCOUNT, "ca.crt"))
        with urllib.request.urlopen(request, context=trust, timeout=5) as reply:
            return json.load(reply)["items"]

    def is_running(address):
        # The name can still lead to the previous leader, whose port stays open while it terminates.
        try:
            pods = pods_at(address)
        except (OSError, KeyError, ValueError) as error:
            print(f"cannot ask the API about {address}, so only its port counts: {error}", flush=True)
            return True
        return any(p["status"].get("phase") == "Running" and "deletionTimestamp" not in p["metadata"] for p in pods)

    while True:
        try:
            address = socket.getaddrinfo(HOST, PORT, type=socket.SOCK_STREAM)[0][4][0]
            if is_running(address):
                socket.create_connection((address, PORT), timeout=5).close()
                break
            obstacle = "its pod is not running"
        except OSError as error:
            obstacle = error
        print(f"waiting for {HOST}:{PORT}: {obstacle}", flush=True)
        time.sleep(3)

  # Defines wait_for SECONDS WHAT COMMAND..., which ends the script unless the command succeeds in time.
  waitForFunction: |-
    wait_for() {
      deadline=$(($(date +%s) + $1)) what=$2
      shift 2
      until "$@" >/dev/null 2>&1; do
        if [ "$(date +%s)" -ge "$deadline" ]; then echo "gave up waiting for $what" >&2; exit 1; fi
        sleep 2
      done
    }

defs:
  vllmExecutor(svc):
    $let:
      origin: ${annotationOf(svc, 'nvidia.com/dynamo-operator-origin-version')}
      chosen: ${annotationOf(svc, 'nvidia.com/vllm-distributed-executor-backend').lowerAscii()}
    $first:
      - {$if: "${chosen in ['mp', 'ray']}", $then: "${chosen}"}
      - {$if: "${isSemver(origin, true) && !semver(origin, true).isLessThan(semver('1.0.0'))}", $then: mp}
      - ray

  vllmLaunch(svc, node, main):
    $let:
      gpusPerNode: "${gpuCount(svc, podsOf12 ? ['requests', 'limits'] : ['limits'])}"
      gpusPerEngine: ${parallelism(main, 'tensor', '-tp') * parallelism(main, 'pipeline', '-pp')}
      engineSpansNodes: ${gpusPerNode > 0 && gpusPerEngine > gpusPerNode}
      enginesSpanNodes: ${gpusPerNode > 0 && gpusPerEngine * parallelism(main, 'data', '-dp') > gpusPerNode}
      usesMp: ${vllmExecutor(svc) == 'mp'}
      launched:
        $first:
          - {$if: "${engineSpansNodes && usesMp}", $then: "${withFlags(main, 'vllm', mpFlags(svc, node))}"}
          - {$if: "${engineSpansNodes}", $then: "${onRay(svc, node, main)}"}
          - {$if: "${'--enable-elastic-ep' in programWords(main)}", $then: "${elastic(svc, node, main)}"}
          - $if: ${enginesSpanNodes}
            $then: ${withFlags(main, 'vllm', dataParallelFlags(svc, node, gpusPerNode / gpusPerEngine))}
          - ${main}
    # Only an engine that spans nodes opens the port that a follower waits for.
    $merge: {$if: "${engineSpansNodes && usesMp && node.role == 'follower'}", $then: "${waitForLeader(svc, main)}"}
    containers:
      - $merge: ${launched.pick(['command', 'args'])}
        name: main
        env:
          $if: ${usesMp}
          $then: [{name: VLLM_NIXL_SIDE_CHANNEL_HOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}, $$patch: replace}]

  # The number that vLLM reads for one sort of parallelism: the last that is given, in any spelling that it takes.
  parallelism(main, sort, shortFlag):
    $let:
      words: ${programWords(main)}
      flag: ^(--${sort}[-_]parallel([-_]size)?|${shortFlag})(=|$)
      values:
        - $for:
            i, word: ${words}
          $if: ${word.matches(flag)}
          $let:
            value: ${nonEmpty(regex.replace(word, flag, '')).or(words[?i + 1]).orValue('')}
          $then: ${main.env.filter(v, value == '$(' + v.name + ')').first().?value.orValue(value)}
    $do: ${int(values.filter(value, value.matches('^0*[1-9][0-9]{0,5}$')).last().orValue('1'))}

  mpFlags(svc, node): >-
    --distributed-executor-backend mp --nnodes ${nodeCount(svc)} --master-addr ${leaderAddress(svc)} --master-port 29500
    --node-rank ${rankOf(node)}${node.role == 'follower' ? ' --headless' : ''}

  dataParallelFlags(svc, node, enginesPerNode): >-
    --data-parallel-hybrid-lb --data-parallel-size-local ${enginesPerNode}
    --data-parallel-start-rank ${rankTimes(node, enginesPerNode)}
    --data-parallel-address ${leaderAddress(svc)} --data-parallel-rpc-port 13445

  joinRay(svc): ray start --address=${leaderAddress(svc)}:6379 --block

  onRay(svc, node, main):
    $let:
      program: ${inShell(commandLine(withFlags(main, 'vllm', '--distributed-executor-backend ray')))}
    $if: ${node.role == 'leader'}
    $then: ${shellScript('ray start --head --port=6379 && ' + program.line, program.parameters)}
    $else: ${shellScript(joinRay(svc), [])}

  # Followers join only once the leader serves, so that the first engines all start on the leader's node.
  elastic(svc, node, main):
    $let:
      program: ${inShell(commandLine(main))}
      leaderScript: |
        ${waitForFunction}
        ray start --head --port=6379 --block &
        wait_for 300 'the Ray head' python3 -c 'import socket; socket.create_connection(("127.0.0.1", 6379), 2)'
        exec ${program.line}
      followerScript: |
        ${waitForFunction}
        live=http://${leaderAddress(svc)}:9090/live
        wait_for 10800 "$live" python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)' "$live"
        exec ${joinRay(svc)}
    $if: ${node.role == 'leader'}
    $then: ${shellScript(leaderScript, program.parameters)}
    $else: ${shellScript(followerScript, [])}

  waitForLeader(svc, main):
    $let:
      # The shell expands the variables here, so their order in the container does not matter.
      host: ${leaderAddress(svc).replace('(', '{').replace(')', '}')}
    volumes:
      - name: wait-leader-script
        configMap: {name: "${waitScriptName}"}
    initContainers:
      - name: wait-for-leader-mp
        image: ${main.?image}
        command:
          - sh
          - -c
          - export LEADER_HOST="${host}" LEADER_PORT="29500" && exec python3 /scripts/wait-for-leader.py
        volumeMounts: [{name: wait-leader-script, mountPath: /scripts, readOnly: true}]
