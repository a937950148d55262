kind: Admission
name: ray
watch: {apiVersion: "${api}", kind: RayCluster}
mutate: {spec: "${missingDefaults}"}
validate:
  - $splice: ${commonProblems}
  - $splice: ${scalingProblems}
  - $splice: >-
      ${portProblems(['port', 'redisShardPorts', 'clientServerPort', 'objectManagerPort', 'nodeManagerPort',
        'gcsServerPort', 'dashboardPort', 'workerPorts'])}
  - ${atLeast('objectStoreMemoryBytes', 78643200)}
---
kind: Admission
name: spark
watch: {apiVersion: "${api}", kind: SparkCluster}
mutate: {spec: "${missingDefaults}"}
validate:
  $if: ${!obsoleteSpark}
  $do:
    - $splice: ${commonProblems}
    - $splice: ${scalingProblems}
    - $splice: ${portProblems(['clusterPort', 'masterWebPort', 'workerWebPort'])}
    - $splice: ${portProblems(['driver.uiPort', 'driver.port', 'driver.blockManagerPort'])}
    - ${required('driver.selector')}
    - $for: {component: "${components}"}
      $if: ${'' in block(component).?defaultConfiguration.orValue({})}
      field: spec.${component}.defaultConfiguration
      message: a setting has no name
    - $if: ${!isQuantity(spec.?workerMemoryLimit.orValue(''))}
      field: spec.workerMemoryLimit
      message: must be a Kubernetes quantity, such as 900M or 1.5Gi
---
kind: Admission
name: dask
watch: {apiVersion: "${api}", kind: DaskCluster}
mutate: {spec: "${missingDefaults}"}
validate:
  - $splice: ${commonProblems}
  - $splice: ${scalingProblems}
  - $splice: ${portProblems(['schedulerPort', 'dashboardPort', 'workerPort', 'nannyPort'])}
---
kind: Admission
name: mpi
watch: {apiVersion: "${api}", kind: MPICluster}
mutate: {spec: "${missingDefaults}"}
validate:
  # The former operator let invalid updates in. Such a cluster can still be labelled, paused and deleted.
  $if: ${oldObject == null || oldObject.?spec.orValue({}) != givenSpec}
  $do:
    - $splice: ${commonProblems}
    - ${required('worker.sharedSSHSecret')}
    # The workers' start script puts these, unquoted, into command lines, sshd_config and .bashrc.
    - ${plainText(oldObject, 'worker.userName', '^[A-Za-z0-9_][A-Za-z0-9_.@-]*$', 'must be letters, digits and _.@-')}
    - ${plainText(oldObject, 'worker.groupName', '^[A-Za-z0-9_][A-Za-z0-9_.@-]*$', 'must be letters, digits and _.@-')}
    - ${plainText(oldObject, 'worker.homeDir', '^/[A-Za-z0-9_.@+/-]*$', 'must be an absolute path of letters, digits and _.@+-')}
---
kind: Library
description: The checks that the kinds share. A path is relative to spec.

let:
  obsoleteSpark: ${!empty(spec.worker.?workerMemoryLimit)}

  commonProblems:
    - ${required('image.repository')}
    - ${required('image.tag')}
    - ${atLeast('worker.replicas', 0)}
    - $if: ${!(spec.?istioMutualTLSMode.orValue('') in ['', 'UNSET', 'DISABLE', 'PERMISSIVE', 'STRICT'])}
      field: spec.istioMutualTLSMode
      message: must be UNSET, DISABLE, PERMISSIVE or STRICT
    - {$if: "${has(spec.kerberosKeytab)}", $then: "${required('kerberosKeytab.contents')}"}
    - {$if: "${has(spec.kerberosKeytab)}", $then: "${required('kerberosKeytab.mountPath')}"}

  scalingProblems:
    - ${required('worker.resources.requests.cpu')}
    - ${required('worker.resources.requests.memory')}
    - ${atLeast('autoscaling.minReplicas', 1)}
    - ${atLeast('autoscaling.maxReplicas', math.greatest(1, spec.?autoscaling.minReplicas.orValue(1)))}
    - ${atLeast('autoscaling.averageCPUUtilization', 1)}
    - ${atLeast('autoscaling.averageMemoryUtilization', 1)}
    - ${atLeast('autoscaling.scaleDownStabilizationWindowSeconds', 0)}

defs:
  required(path):
    $let:
      value: ${spec.at(path).orValue('')}
    $if: "${empty(type(value) == string ? value.trim() : value)}"
    field: spec.${path}
    message: is required

  atLeast(path, least):
    $if: ${spec.at(path).orValue(least) < least}
    field: spec.${path}
    message: must be at least ${least}

  # A value that is stored already may stay.
  plainText(stored, path, pattern, message):
    $let:
      value: ${spec.at(path).orValue('')}
    $if: ${value != '' && !value.matches(pattern) && value != stored.at('spec.' + path).orValue('')}
    field: spec.${path}
    message: ${message}

  # Each path names a port or a list of ports. They all listen in one pod.
  portProblems(paths):
    $let:
      ports:
        - $for:
            path: ${paths}
            number: ${[spec.at(path).orValue([])].flatten()}
          field: spec.${path}
          number: ${number}
      byNumber: ${ports.groupBy(p, p.number)}
    $do:
      - $for: {p: "${ports}"}
        $if: ${p.number < 1024 || p.number > 65535}
        field: ${p.field}
        message: ${p.number} is not between 1024 and 65535
      - $for: {sharers: "${byNumber.values()}", later: "${sharers.slice(1, sharers.size())}"}
        field: ${later.field}
        message: ${later.number} is already used by ${sharers[0].field}
