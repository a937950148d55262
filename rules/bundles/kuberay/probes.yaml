kind: Library
description: The probes of a Ray container.
public: [missingProbes]

defs:
  missingProbes(container, isHead, parameters):
    $let:
      agentPort: ${portIn(parameters, 'dashboard-agent-listen-port', 52365)}
      checks:
        - ${check(2, agentPort, 'api/local_raylet_healthz')}
        - {$if: "${isHead}", $then: "${check(10, portIn(parameters, 'dashboard-port', 8265), 'api/gcs_healthz')}"}
      probe:
        $merge:
          - $if: ${rayIsAtLeast('2.53.0')}
            $then: {httpGet: {path: /api/healthz, port: "${agentPort}"}}
            $else: ${run(checks)}
        periodSeconds: 5
        timeoutSeconds: "${isHead ? 5 : 2}"
    livenessProbe:
      $if: ${!has(container.livenessProbe)}
      $merge: ${probe}
      initialDelaySeconds: 30
      failureThreshold: 120
    readinessProbe:
      $if: ${!has(container.readinessProbe)}
      $merge:
        - ${probe}
        - {initialDelaySeconds: 10, failureThreshold: 10}
        # A worker takes requests only while its Serve proxy answers.
        - $if: ${!isHead && origin == 'RayService'}
          httpGet: null
          exec: ${run(checks + [check(10, portOf(container, 'serve', 8000), '-/healthz')]).exec}
          failureThreshold: 1

  portIn(parameters, key, usual): "${isInt(parameters[?key].orValue('')) ? int(parameters[key]) : usual}"
  check(seconds, port, path): wget --tries 1 -T ${seconds} -q -O- http://localhost:${port}/${path} | grep success
  run(checks): {exec: {command: [bash, -c, "${checks.join(' && ')}"]}}
