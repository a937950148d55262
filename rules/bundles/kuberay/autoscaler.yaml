kind: Library
description: Ray's autoscaler, which runs beside the head, and its rights.
public: [namedAccount, accountName, autoscalerMetadata, autoscalerContainer, logsMount]

sources:
  accounts: {apiVersion: v1, kind: ServiceAccount, onDemand: true}

let:
  namedAccount: ${nonEmpty(head.template.spec.?serviceAccountName.orValue(''))}
  accountName: ${namedAccount.orValue(cut(name))}
  autoscalerMetadata:
    name: ${cut(name)}
    labels: {$merge: "${appLabels}", ray.io/cluster: "${name}"}

  logsMount: {name: ray-logs, mountPath: /tmp/ray}
  script: ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)

  autoscalerContainer:
    $pipe:
      - name: autoscaler
        image: ${autoscaler.?image.or(rayContainerOf(head).?image)}
        imagePullPolicy: ${autoscaler.?imagePullPolicy.orValue('IfNotPresent')}
        resources: ${autoscaler.?resources.orValue(fixedResources('500m', '512Mi'))}
        command: ${coalesce([autoscaler.?command, shell('-c')])}
        args: ${coalesce([autoscaler.?args, [script]])}
        env:
          - $splice: ${clusterVariables}
          - ${fieldVariable('RAY_HEAD_POD_NAME', 'metadata.name')}
          - {name: KUBERAY_CRD_VER, value: v1}
          - {name: KUBERAY_GEN_AUTOSCALER_START_CMD, value: "${script}"}
      - $patch: ${autoscaler.pick(['securityContext', 'envFrom', 'volumeMounts'])}
      - ${withVariables(it, autoscaler.?env.orValue([]))}
      - ${withMount(it, logsMount)}
      - ${withToken(it, self)}
