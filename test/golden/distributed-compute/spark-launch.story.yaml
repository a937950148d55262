rules: ../../../rules/bundles/distributed-compute

x-sample: &sample ../../../examples/samples/distributed-compute/spark.yaml
x-styles:
  - &bitnami
    StatefulSet/demo-spark-master: {spec: {template: {spec: {containers: [{args: null, env: {$has: {name: SPARK_MODE, value: master}}}]}}}}
    StatefulSet/demo-spark-worker:
      spec:
        template:
          spec:
            securityContext: {runAsUser: 1001, fsGroup: 1001}
            containers: [{args: null, volumeMounts: [{mountPath: /opt/bitnami/spark/conf/spark-defaults.conf}]}]
  - &apacheMaster {spec: {template: {spec: {containers: [{args: [/opt/spark/bin/spark-class, org.apache.spark.deploy.master.Master]}]}}}}
  - &apache
    StatefulSet/demo-spark-master: *apacheMaster
    StatefulSet/demo-spark-worker:
      spec:
        template:
          spec:
            securityContext: {runAsUser: 185, fsGroup: 185}
            containers:
              - args: [/opt/spark/bin/spark-class, org.apache.spark.deploy.worker.Worker, "spark://demo-spark-master:7077"]
                volumeMounts: [{mountPath: /opt/spark/conf/spark-defaults.conf}]

stories:
  - name: the launch follows the image
    steps:
      - apply: *sample
        warnings: []
        expect: *apache
      - apply: {$file: *sample, spec: {image: {registry: mirror.example.com, repository: bitnamilegacy/spark}}}
        expect: *bitnami
      - apply: {$file: *sample, spec: {image: {repository: team/spark}}}
        expect: *apache
      - apply: {$file: *sample, spec: {image: {repository: team/spark, tag: 3.5.1-debian-12-r7}}}
        expect: *bitnami
      - apply: {$file: *sample, spec: {image: {repository: team/spark}}}
      - reload: {params: {bitnamiImages: ["*/team/*"]}}
        expect: *bitnami

  - name: the default image is Bitnami's, and gets a warning
    steps:
      - apply: {$file: *sample, spec: {image: null}}
        warnings: [name apache/spark]
        expect: *bitnami

  - name: an official image that never started is mended
    params: {launchStyle: original}
    steps:
      - apply: {$file: *sample, spec: {workerMemoryLimit: 4G}}
        expect: *bitnami
      - reload: {params: {launchStyle: auto}}
        expect: *apache

  - name: an unknown image that runs without arguments goes on so, unless it exits with 0
    params: {launchStyle: original}
    steps:
      - apply: {$file: *sample, spec: {workerMemoryLimit: 4G, image: {repository: team/spark}}}
      - reload: {params: {launchStyle: auto}}
        writes: {$lacks: {resource: statefulsets}}
      - patch: {SparkCluster/demo: {spec: {image: {tag: next}}}}
        expect: *bitnami
      - apply:
          apiVersion: v1
          kind: Pod
          metadata:
            name: demo-spark-master-0
            labels:
              app.kubernetes.io/name: spark
              app.kubernetes.io/instance: demo
              app.kubernetes.io/version: next
              app.kubernetes.io/managed-by: distributed-compute-operator
              app.kubernetes.io/component: master
          spec: {containers: [{name: demo-spark-master, image: spark}]}
          status: {containerStatuses: [{name: demo-spark-master, ready: false, lastState: {terminated: {exitCode: 1}}}]}
        expect: *bitnami
      - patch: {Pod/demo-spark-master-0: {status: {containerStatuses: [{name: demo-spark-master, ready: false, lastState: {terminated: {exitCode: 0}}}]}}}
        expect: {StatefulSet/demo-spark-master: *apacheMaster}
      - delete: Pod/demo-spark-master-0
        expect: {StatefulSet/demo-spark-master: *apacheMaster}

  - name: a worker's memory is a size that Spark reads
    steps:
      - apply:
          - {$file: *sample, metadata: {name: a}, spec: {workerMemoryLimit: 1.5Gi}}
          - {$file: *sample, metadata: {name: b}, spec: {workerMemoryLimit: 512Mi}}
          - {$file: *sample, metadata: {name: c}, spec: {workerMemoryLimit: 1.5G}}
          - {$file: *sample, metadata: {name: d}, spec: {workerMemoryLimit: "2e9"}}
          - {$file: *sample, metadata: {name: e}, spec: {workerMemoryLimit: 900M}}
          - {$file: *sample, metadata: {name: f}, spec: {workerMemoryLimit: 4G}}
          - {$file: *sample, metadata: {name: g}, spec: {workerMemoryLimit: 4g}}
          - {$file: *sample, metadata: {name: h}, spec: {workerMemoryLimit: 512m}}
          - {$file: *sample, metadata: {name: i}, spec: {workerMemoryLimit: 2GB}}
          - {$file: *sample, metadata: {name: j}, spec: {workerMemoryLimit: "1073741824"}}
        assert: >-
          objects('StatefulSet').at('spec.template.spec.containers.env').value().flatten(2)
            .filter(v, v.name == 'SPARK_WORKER_MEMORY').map(v, v.value)
            == ['1536m', '512m', '1430m', '1907m', '900M', '4G', '4g', '512m', '2GB', '1073741824']
      - {apply: {$file: *sample, spec: {workerMemoryLimit: "512"}}, refused: spec.workerMemoryLimit}
      - {apply: {$file: *sample, spec: {workerMemoryLimit: -1Gi}}, refused: spec.workerMemoryLimit}
      - {apply: {$file: *sample, spec: {workerMemoryLimit: 1.5g}}, refused: spec.workerMemoryLimit}
      - {apply: {$file: *sample, spec: {workerMemoryLimit: 1E}}, refused: spec.workerMemoryLimit}
      - {apply: {$file: *sample, spec: {workerMemoryLimit: null}}, refused: spec.workerMemoryLimit}

  - name: launchStyle original takes only quantities, and passes them on
    params: {launchStyle: original}
    steps:
      - apply: {$file: *sample, spec: {workerMemoryLimit: 4g}}
        refused: such as 900M or 4G
      - apply: {$file: *sample, spec: {workerMemoryLimit: 1.5Gi}}
        warnings: [Spark reads only whole sizes]
        expect: {StatefulSet/demo-spark-worker: {spec: {template: {spec: {containers: [{env: {$has: {value: 1.5Gi}}}]}}}}}
