rules: ../../../rules/bundles/distributed-compute

x-spark: &spark ../../../examples/samples/distributed-compute/spark.yaml
x-mpi: &mpi
  apiVersion: distributed-compute.dominodatalab.com/v1alpha1
  kind: MPICluster
  metadata: {name: demo}

stories:
  - name: a Spark setting stays one setting
    steps:
      - apply:
          $file: *spark
          spec:
            master:
              defaultConfiguration:
                "#comment": "1"
                "a b=c:d\ne": "1"
                spark.break: "-Da=1\r\nspark.authenticate false"
                spark.last: C:\
                spark.lead: "=x"
                spark.plain: "-Xss4m -Durl=http://a/#b!"
                spark.tab: "\t:"
        expect:
          ConfigMap/demo-framework-spark:
            data:
              master: |
                \#comment 1
                a\ b\=c\:d\ne 1
                spark.break -Da=1\r\nspark.authenticate false
                spark.last C:\\
                spark.lead \=x
                spark.plain -Xss4m -Durl=http://a/#b!
                spark.tab \t:
      - apply: {$file: *spark, spec: {worker: {defaultConfiguration: {"": spark.authenticate false}}}}
        refused: spec.worker.defaultConfiguration

  - name: text that the MPI start script would take for more than one word is refused
    steps:
      - apply: {<<: *mpi, spec: {worker: {sharedSSHSecret: ssh, userName: "runner\nPort 22", groupName: -o, homeDir: /home/$(ZONE)}}}
        refused: [spec.worker.userName, spec.worker.groupName, spec.worker.homeDir]
      - apply: {<<: *mpi, spec: {worker: {sharedSSHSecret: ssh, userName: mpi.runner@example.com, groupName: "", homeDir: /home/runner}}}

  - name: an MPI cluster that has such text already can still be scaled
    given: {<<: *mpi, spec: {worker: {sharedSSHSecret: ssh, homeDir: /home/$(ZONE)}}}
    steps:
      - patch: {MPICluster/demo: {spec: {worker: {replicas: 2}}}}
        result: {spec: {worker: {replicas: 2, homeDir: /home/$(ZONE)}}}
