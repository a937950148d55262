kind: Library
description: Adds variables, mounts and the token to a container.
public: [withVariables, withDefaults, withMount, mounts, fieldVariable, tokenSecretOf, withToken, tokenVolumes, fixedResources]

defs:
  # These replace the container's own.
  withVariables(container, variables):
    $merge: ${container}
    env: ${mergeBy('name', container.?env.orValue([]), variables)}

  # These give way to the container's own.
  withDefaults(container, variables): ${withVariables(container, variables.filter(v, !variableOf(container, v.name).hasValue()))}

  fieldVariable(variable, path): {name: "${variable}", valueFrom: {fieldRef: {fieldPath: "${path}"}}}

  mounts(container, path): ${container.?volumeMounts.orValue([]).exists(mount, mount.mountPath == path)}
  withMount(container, mount):
    $merge: ${container}
    volumeMounts:
      - $splice: ${container.?volumeMounts}
      - {$if: "${!mounts(container, mount.mountPath)}", $then: "${mount}"}

  fixedResources(cpu, memory):
    requests: {cpu: "${cpu}", memory: "${memory}"}
    limits: {cpu: "${cpu}", memory: "${memory}"}

  usesToken(cluster): ${cluster.spec.?authOptions.mode.orValue('') == 'token'}
  usesAccountToken(cluster): ${usesToken(cluster) && cluster.spec.authOptions.?enableK8sTokenAuth.orValue(false)}
  tokenSecretOf(cluster):
    $if: ${usesToken(cluster) && !usesAccountToken(cluster)}
    $then: ${nonEmpty(cluster.spec.authOptions.?secretName.orValue('')).orValue(cut(cluster.metadata.name))}

  withToken(container, cluster):
    $let:
      variables:
        - {name: RAY_AUTH_MODE, value: token}
        - $given: {secret: "${tokenSecretOf(cluster)}"}
          name: RAY_AUTH_TOKEN
          valueFrom: {secretKeyRef: {name: "${secret}", key: auth_token}}
        - {$if: "${usesAccountToken(cluster)}", name: RAY_ENABLE_K8S_TOKEN_AUTH, value: "true"}
      mount: {name: ray-token, mountPath: /var/run/secrets/ray.io/serviceaccount, readOnly: true}
    $first:
      - {$if: "${usesAccountToken(cluster)}", $then: "${withMount(withDefaults(container, variables), mount)}"}
      - {$if: "${usesToken(cluster)}", $then: "${withDefaults(container, variables)}"}
      - ${container}

  tokenVolumes(cluster):
    - $if: ${usesAccountToken(cluster)}
      name: ray-token
      projected: {sources: [{serviceAccountToken: {path: token}}]}
