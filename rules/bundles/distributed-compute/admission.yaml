kind: Admission
name: ray
watch: {apiVersion: "${api}", kind: RayCluster}
mutate: {spec: "${missingDefaults}"}
validate:
  - $splice: ${commonProblems + scalingProblems}
  - $splice: >-
      ${portProblems(['port', 'redisShardPorts', 'clientServerPort', 'objectManagerPort', 'nodeManagerPort',
        'gcsServerPort', 'dashboardPort', 'workerPorts'], 1024)}
  - $if: ${spec.redisShardPorts.size() > 1000}
    field: spec.redisShardPorts
    message: may list at most 1000 ports, since a port's name has at most 15 characters
  - ${atLeast('objectStoreMemoryBytes', 78643200)}
  - $splice: "${childProblems(oldObject, {'head': rayAdditions('head'), 'worker': rayAdditions('worker')})}"
warn: ${labelWarnings}
---
kind: Admission
name: spark
watch: {apiVersion: "${api}", kind: SparkCluster}
mutate: {spec: "${missingDefaults}"}
let:
  additions:
    $for: {component: "${components}"}
    ${component}: ${sparkAdditions(component, isBitnami(givenImage))}
validate:
  $if: ${!obsoleteSpark}
  $do:
    - $splice: ${commonProblems + scalingProblems}
    - $splice: ${portProblems(['clusterPort', 'masterWebPort', 'workerWebPort'], 1024)}
    - $splice: ${portProblems(['driver.uiPort', 'driver.port', 'driver.blockManagerPort'], 1024)}
    - ${required('driver.selector')}
    - {$if: "${changesSpec(oldObject)}", $splice: "${sparkSettingProblems}"}
    - $splice: ${childProblems(oldObject, additions)}
warn:
  - $splice: ${labelWarnings + sparkSettingWarnings}
  - $if: ${operation == 'create' && spec.image == defaults.spark.image}
    field: spec.image
    message: the default, ${givenImage}, may be gone from Docker Hub; name apache/spark in your driver's version
---
kind: Admission
name: dask
watch: {apiVersion: "${api}", kind: DaskCluster}
mutate: {spec: "${missingDefaults}"}
validate:
  - $splice: ${commonProblems + scalingProblems}
  - $splice: ${portProblems(['schedulerPort', 'dashboardPort', 'workerPort', 'nannyPort'], 1024)}
  - $splice: "${childProblems(oldObject, {'scheduler': daskAdditions, 'worker': daskAdditions})}"
warn: ${labelWarnings}
---
kind: Admission
name: mpi
watch: {apiVersion: "${api}", kind: MPICluster}
mutate: {spec: "${missingDefaults}"}
defs:
  # The workers' start script puts some fields, unquoted, into command lines, sshd_config and .bashrc. A stored value may stay.
  plainText(path, pattern, message):
    $let:
      value: ${spec.at(path).orValue('')}
    $if: ${value != '' && !value.matches(pattern) && value != oldObject.at('spec.' + path).orValue('')}
    field: spec.${path}
    message: ${message}
validate:
  # The former operator let invalid updates in.
  $if: ${changesSpec(oldObject)}
  $do:
    - $splice: ${commonProblems}
    - ${required('worker.sharedSSHSecret')}
    - $given: {secret: "${nonEmpty(spec.worker.?sharedSSHSecret)}"}
      $do: ${wellFormed('worker.sharedSSHSecret', secret, format.dns1123Subdomain().validate(secret))}
    - ${atMost('worker.replicas', 5000)} # so that the hostfile fits a ConfigMap
    - $splice: ${portProblems(['workerPorts'], 1)}
    - $splice: ${unique('workerPorts', spec.?workerPorts.orValue([]).distinctBy(n, n), [sshPort, rsyncPort])}
    - ${atLeast('worker.userID', 0)}
    - ${atLeast('worker.groupID', 0)}
    - $for: {path: [worker.userName, worker.groupName]}
      $do: ${plainText(path, '^[A-Za-z0-9_][A-Za-z0-9_.@-]*$', 'must be letters, digits and _.@-')}
    - ${plainText('worker.homeDir', '^/[A-Za-z0-9_.@+/-]*$', 'must be an absolute path of letters, digits and _.@+-')}
    - $splice: "${childProblems(oldObject, {'worker': mpiAdditions})}"
warn: ${labelWarnings}
