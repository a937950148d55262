kind: Library
description: The defaults of each kind. Admission adds those that are missing, and changes nothing else.
public: [defaults, givenSpec, missingDefaults]

let:
  defaults:
    ray:
      image: {repository: rayproject/ray, tag: 1.6.0-cpu}
      port: 6379
      redisShardPorts: [6380, 6381]
      clientServerPort: 10001
      objectManagerPort: 2384
      nodeManagerPort: 2385
      gcsServerPort: 2386
      dashboardPort: 8265
      enableDashboard: true
    spark:
      image: {repository: bitnami/spark, tag: 3.0.2-debian-10-r0}
      clusterPort: 7077
      masterWebPort: 8080
      workerWebPort: 8081
    dask:
      image: {repository: daskdev/dask, tag: 2021.7.2, pullPolicy: IfNotPresent}
      schedulerPort: 8786
      dashboardPort: 8787
      workerPort: 3000
      nannyPort: 3001
      podSecurityContext: {runAsUser: 65534}
    mpi:
      image: {repository: horovod/horovod, tag: 0.22.1, pullPolicy: IfNotPresent}
  sparkDriverDefaults: {uiPort: 4040, port: 4041, blockManagerPort: 4042}

  givenSpec: ${self.?spec.orValue({})}
  missingDefaults:
    $merge: ${missingFrom(givenSpec, defaults[app])}
    worker:
      replicas: ${givenSpec.?worker.replicas.orValue(1)}
    networkPolicy:
      $merge:
        $for: {field: [clientLabels, dashboardLabels]}
        $if: ${app != 'mpi' && empty(givenSpec.?networkPolicy[?field])}
        ${field}: {"${app}-client": "true"}
      enabled: ${givenSpec.?networkPolicy.enabled.orValue(true)}
    driver:
      $if: ${app == 'spark'}
      $then: ${missingFrom(givenSpec.?driver.orValue({}), sparkDriverDefaults)}

defs:
  # A port of 0 and an empty list count as missing. An image or a security context that is given is never completed.
  missingFrom(fields, wanted):
    $for:
      field, value: ${wanted}
    $if: ${fields[?field].orValue(0) in [0, []]}
    ${field}: ${value}
