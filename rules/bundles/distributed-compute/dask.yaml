kind: Library
public: [daskAdditions]
let:
  daskAdditions:
    containers: [dask]
    volumes:
      - {$if: "${has(spec.kerberosKeytab)}", name: kerberos, configMap: {name: "${prefix}"}}
    mounts:
      - {$if: "${has(spec.kerberosKeytab)}", name: kerberos, mountPath: "${spec.kerberosKeytab.?mountPath.orValue('')}", readOnly: true}
---
kind: Rule
name: dask
description: A scheduler and its workers.
watch: {apiVersion: "${api}", kind: DaskCluster}
exclude:
  - when: ${paused}
adopt:
  labels: ${anyCluster}
  annotations: ["${lastApplied}"]
  finalizers:
    - daskcluster.${group}/statefulset-scheduler
    - daskcluster.${group}/statefulset-worker
    - daskcluster.${group}/statusupdate

defs:
  # `own` holds what the scheduler and the workers do not share: args, ports, env, and the port that shows them alive.
  daskNodes(component, set, own):
    $let:
      node: ${block(component)}
      health:
        httpGet: {path: /health, port: dashboard}
    $merge: ${statefulSet(component)}
    spec:
      template:
        spec:
          volumes: ${node.?volumes.orValue([]) + daskAdditions.volumes}
          containers:
            - $merge:
                - ${mainContainer(component)}
                - ${probes(component, set, health, listensOn(own.livenessPort))}
              name: dask
              # Args and no command, so that the image's entry point runs first.
              args:
                - $splice: "${takesOriginalCommand('2026.6.0') ? ['dask-' + component] : ['dask', component]}"
                - $splice: ${own.args}
              ports:
                - $splice: ${own.ports}
                - ${containerPort('dashboard', spec.dashboardPort)}
              env: ${environment([], own.?env.orValue([]))}
              volumeMounts: ${node.?volumeMounts.orValue([]) + daskAdditions.mounts}

steps:
  - {name: account, apply: "${serviceAccount}"}
  - {name: podSecurity, apply: "${podSecurityGrant}"}
  - {name: mutualTLS, apply: "${mutualTLS}"}
  - {name: proxy, apply: "${clientProxy}"}
  - {name: keytab, apply: "${keytabConfigMap(prefix)}"}

  - name: services
    apply:
      - $merge: ${headlessService('scheduler', labelsOf('scheduler'), selectorOf('scheduler'))}
        spec:
          ports:
            - ${portTo('tcp-serve', spec.schedulerPort, 'serve')}
            - ${portTo('tcp-dashboard', spec.dashboardPort, 'dashboard')}
      - $merge: ${headlessService('worker', labelsOf('worker'), selectorOf('worker'))}
        spec:
          ports:
            - ${portTo('tcp-worker', spec.workerPort, 'worker')}
            - ${portTo('tcp-nanny', spec.nannyPort, 'nanny')}
            - ${portTo('tcp-dashboard', spec.dashboardPort, 'dashboard')}

  - name: policies
    when: ${spec.networkPolicy.enabled}
    let:
      scheduler: ${peer(selectorOf('scheduler'))}
      workers: ${peer(selectorOf('worker'))}
    apply:
      - $merge: ${policy('scheduler', labelsOf('scheduler'), selectorOf('scheduler'))}
        spec:
          ingress:
            - {from: "${[peer(clientLabels), workers]}", ports: "${[tcp(spec.schedulerPort)]}"}
            - {from: "${[dashboardUsers]}", ports: "${[tcp(spec.dashboardPort)]}"}
      - $merge: ${policy('worker', labelsOf('worker'), selectorOf('worker'))}
        spec:
          ingress:
            - {from: "${[scheduler, workers]}", ports: "${[tcp(spec.workerPort)]}"}
            - {from: "${[scheduler]}", ports: "${[tcp(spec.nannyPort)]}"}
            - {from: "${[scheduler, dashboardUsers]}", ports: "${[tcp(spec.dashboardPort)]}"}

  - name: scheduler
    let:
      scheduler:
        args:
          - --port=${spec.schedulerPort}
          - --dashboard-address=:${spec.dashboardPort}
        ports:
          - ${containerPort('serve', spec.schedulerPort)}
        livenessPort: dashboard
    apply: ${daskNodes('scheduler', current, scheduler)}

  - name: workers
    let:
      worker:
        args:
          - --name=$(MY_POD_NAME)
          - --local-directory=/tmp
          - --worker-port=${spec.workerPort}
          - --nanny-port=${spec.nannyPort}
          - --dashboard-address=:${spec.dashboardPort}
          - ${prefix}-scheduler:${spec.schedulerPort}
        ports:
          - ${containerPort('worker', spec.workerPort)}
          - ${containerPort('nanny', spec.nannyPort)}
        env:
          - {name: MY_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        # A task can hold Python's lock, and so the worker's answers, for any time. The nanny is another process.
        livenessPort: nanny
    apply: ${daskNodes('worker', current, worker)}

  - {name: autoscaler, apply: "${autoscaler}"}

status:
  clusterStatus: ${phaseOf('scheduler')}
  startTime: ${runningSince(phaseOf('scheduler'))}
  image: ${imageName}
  nodes: ${podNames}
  workerReplicas: ${steps.workers.object.spec.replicas}
  workerSelector: ${selectorText(steps.workers.object.spec.selector)}

finalize:
  - {name: claims, delete: "${claimsToDelete}"}
