kind: Library
description: TensorRT-LLM across nodes. The leader starts every rank with mpirun, over SSH to the followers.
public: [trtllmLaunch]

let:
  # An SSH session does not inherit the image's variables, so mpirun passes these on besides the container's.
  mpiVariables: [CUDA_VISIBLE_DEVICES, HF_DATASETS_CACHE, HF_ENDPOINT, HF_HOME, HF_TOKEN, HOME, HUGGING_FACE_HUB_TOKEN,
                 LD_LIBRARY_PATH, MODEL_PATH, NCCL_DEBUG, NCCL_IB_DISABLE, NCCL_P2P_DISABLE, PATH, PYTHONPATH,
                 TENSORRT_LLM_CACHE_DIR, TOKENIZERS_PARALLELISM, TRANSFORMERS_CACHE, TRTLLM_USE_UCX_KVCACHE, USER]
  keepHostNames: {name: OMPI_MCA_orte_keep_fqdn_hostnames, value: "1"}

  installSSHKey: |-
    set -e
    ssh_dir=$HOME/.ssh
    mkdir -p "$ssh_dir"
    chmod 700 "$ssh_dir"
    install -m 600 /ssh-pk/private.key "$ssh_dir/id_rsa"
    install -m 644 /ssh-pk/private.key.pub "$ssh_dir/id_rsa.pub"
    install -m 600 /ssh-pk/private.key.pub "$ssh_dir/authorized_keys"
    printf '%s\n' 'Host *' 'Port 2222' "IdentityFile \"$ssh_dir/id_rsa\"" \
      'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' >"$ssh_dir/config"
    chmod 600 "$ssh_dir/config"

  # StrictModes is off because fsGroup can leave the home folder writable by the group.
  sshdScript: |
    ${installSSHKey}
    for type in rsa ed25519; do
      [ -f "$ssh_dir/host_$type" ] || ssh-keygen -q -t "$type" -N '' -f "$ssh_dir/host_$type"
    done
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
    exec /usr/sbin/sshd -D -e -f /dev/null -p 2222 -h "$ssh_dir/host_rsa" -h "$ssh_dir/host_ed25519" \
      -o "AuthorizedKeysFile=$ssh_dir/authorized_keys" -o AuthenticationMethods=publickey -o PasswordAuthentication=no \
      -o StrictModes=no -o PidFile=none

defs:
  trtllmLaunch(svc, node, main):
    volumes:
      - name: ${params.mpiSecretName}
        secret: {secretName: "${params.mpiSecretName}", defaultMode: 420}
    containers:
      - $merge:
          $if: ${node.role == 'leader'}
          $then: ${shellScript(mpirunScript(svc, main), rankProgram(main).parameters)}
          $else:
            $merge: ${shellScript(sshdScript, [])}
            readinessProbe:
              {tcpSocket: {port: 2222}, initialDelaySeconds: 20, periodSeconds: 20, timeoutSeconds: 5, failureThreshold: 10}
        name: main
        env: ["${keepHostNames}"]
        volumeMounts: [{name: "${params.mpiSecretName}", mountPath: /ssh-pk, readOnly: true}]

  mpirunScript(svc, main):
    $let:
      ranks: ${nodeCount(svc) * gpuCount(svc, ['requests', 'limits'])}
      groveFollowers: ${lists.range(nodeCount(svc) - 1).map(k, ',' + groveHost(svc, 'wkr-' + string(k))).join()}
      variables: ${(mpiVariables + (main.env + [keepHostNames]).map(v, v.name)).distinct().sort()}
      program: ${rankProgram(main)}
    $do: |
      ${installSSHKey}
      ${onGrove ? '' : findFollowersScript(svc)}
      as_root=
      [ "$(id -u)" != 0 ] || as_root=--allow-run-as-root
      exec mpirun $as_root --oversubscribe -n ${ranks} -H ${leaderAddress(svc)}${onGrove ? groveFollowers : '$followers'} \
        --mca pml ob1 --mca plm_rsh_args "-p 2222 -o StrictHostKeyChecking=no -i $ssh_dir/id_rsa" \
        ${variables.map(name, '-x ' + shellQuote(name)).join(' ')} \
        bash -c ${program.word}${empty(program.parameters) ? '' : ' bash "$@"'}

  # {word, parameters}: the script that each rank runs, as one word of the leader's, and the parameters of both.
  rankProgram(main):
    $let:
      words: ${commandLine(main)}
      # With a shell command, the user's script and what follows it.
      script: ${scriptIndex(words).optMap(i, words.slice(i, words.size())).orValue([])}
      program: "${inShell(script.size() > 1 && isPython(script[0]) ? script : words)}"
    $first:
      - $if: ${script.size() == 1 && kubeletExpands(script[0])}
        word: '"trtllm-llmapi-launch $1"'
        parameters: ${script}
      - $if: ${script.size() == 1}
        word: ${launched(script[0])}
        parameters: []
      - word: ${launched(program.line)}
        parameters: ${program.parameters}

  # A quote inside is spelt as running pods have it, since any change of the script restarts them.
  launched(line): ${shellQuote('trtllm-llmapi-launch ' + line).replace(r"'\''", r"""'"'"'""")}

  # Grove starts a leader after its followers. LeaderWorkerSet starts them together, so there the leader waits.
  findFollowersScript(svc): |-
    ${waitForFunction}
    leader=${leaderAddress(svc)}
    followers=
    for k in $(seq ${nodeCount(svc) - 1}); do
      followers=$followers,$(echo "$leader" | sed "s/^[^.]*/&-$k/")
    done
    resolve() { for host in $(echo "$followers" | tr , ' '); do getent hosts "$host" || return; done; }
    wait_for 300 "the names of the followers" resolve
