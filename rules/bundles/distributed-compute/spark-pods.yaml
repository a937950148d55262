kind: Library
description: >-
  Spark's pods. Bitnami's image starts a master or a worker by itself, from variables. Any other is taken to be laid out
  like Apache's, and is told what to start.
public: [sparkSettingsName, sparkKeytabName, isBitnami, sparkAdditions, sparkNodes]

let:
  sparkSettingsName: ${self.metadata.name}-framework-spark
  sparkKeytabName: ${self.metadata.name}-keytab-spark
  isApacheImage: ${imageName.matches('(/apache/spark(-py|-r)?|/library/spark)[:@]')}

defs:
  isBitnami(name): ${params.bitnamiImages.exists(pattern, glob(pattern, name))}

  # `set` is the live StatefulSet, as an optional.
  startsByItself(component, set):
    $first:
      - {$if: "${likeFormerOperator || isBitnami(imageName)}", $then: true}
      - {$if: "${isApacheImage}", $then: false}
      # An unknown image that has no arguments today is built on Bitnami's, unless it exits with 0, as Apache's then does.
      - $given: {running: "${set.?spec.template.spec.containers[?0]}"}
        $do: ${!has(running.args) && !isBitnami(running.image) && !(0 in exitCodesOfDown(component))}
      - false

  sparkAdditions(component, byItself):
    containers: ["${prefix}-${component}"]
    volumes:
      - {$if: "${component in sparkSettings}", name: spark-config, configMap: {name: "${sparkSettingsName}"}}
      - {$if: "${has(spec.kerberosKeytab)}", name: keytab, configMap: {name: "${sparkKeytabName}"}}
    mounts:
      - $if: ${component in sparkSettings}
        name: spark-config
        mountPath: "${byItself ? '/opt/bitnami/spark' : '/opt/spark'}/conf/spark-defaults.conf"
        subPath: ${component}
      - {$if: "${has(spec.kerberosKeytab)}", name: keytab, mountPath: "${spec.kerberosKeytab.?mountPath.orValue('')}"}

  masterLaunch(byItself):
    webPort: ${spec.masterWebPort}
    ports: ["${containerPort('cluster', spec.clusterPort)}"]
    args: [org.apache.spark.deploy.master.Master]
    env:
      - ${variable('SPARK_MASTER_PORT', spec.clusterPort)}
      - ${variable('SPARK_MASTER_WEBUI_PORT', spec.masterWebPort)}
      - {$if: "${byItself}", $then: "${variable('SPARK_MODE', 'master')}"}

  workerLaunch(byItself):
    $let:
      masterURL: spark://${prefix}-master:${spec.clusterPort}
    webPort: ${spec.workerWebPort}
    ports: []
    args: [org.apache.spark.deploy.worker.Worker, "${masterURL}"]
    env:
      - ${variable('SPARK_MASTER_URL', masterURL)}
      - ${variable('SPARK_WORKER_WEBUI_PORT', spec.workerWebPort)}
      - ${variable('SPARK_WORKER_PORT', spec.clusterPort)}
      - $if: ${byItself}
        $then: ${variable('SPARK_MODE', 'worker')}
        # Only the image's own user may write to the default, /opt/spark/work.
        $else: ${variable('SPARK_WORKER_DIR', '/tmp/spark-work')}
      - ${variable('SPARK_WORKER_MEMORY', sparkWorkerMemory)}

  sparkNodes(component, set):
    $let:
      node: ${block(component)}
      byItself: ${startsByItself(component, set)}
      launch: "${component == 'master' ? masterLaunch(byItself) : workerLaunch(byItself)}"
      added: ${sparkAdditions(component, byItself)}
      user: "${byItself ? 1001 : 185}"
      webPage:
        httpGet: {path: /, port: "${launch.webPort}"}
    $merge: ${statefulSet(component)}
    spec:
      template:
        spec:
          securityContext: {$if: "${!has(spec.podSecurityContext)}", runAsUser: "${user}", fsGroup: "${user}"}
          volumes: ${node.?volumes.orValue([]) + added.volumes}
          containers:
            - $merge:
                - ${mainContainer(component)}
                - ${probes(component, set, webPage, listensOn(launch.webPort))}
              name: ${prefix}-${component}
              # Args and no command, so that the image's entry point runs first.
              args: {$if: "${!byItself}", $then: "${['/opt/spark/bin/spark-class'] + launch.args}"}
              ports: ${[containerPort('http', launch.webPort)] + launch.ports}
              env: ${environment(launch.env, [])}
              volumeMounts: ${node.?volumeMounts.orValue([]) + added.mounts}
