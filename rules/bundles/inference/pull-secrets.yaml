kind: Library
description: The Secrets of a namespace that can pull a pod's images.
public: [pullSecretsFor]

sources:
  registrySecrets:
    apiVersion: v1
    kind: Secret
    namespace: ${params.restrictedNamespace}
    fields: type=kubernetes.io/dockerconfigjson

defs:
  pullSecretsFor(images):
    - $for:
        host: ${images.map(image, registryHost(image)).distinct()}
        secret: ${registrySecrets.list(ns)}
      $if: ${host in registriesOf(secret)}
      name: ${secret.metadata.name}

  # A Secret that cannot be read names no registry.
  registriesOf(secret):
    $let:
      config: ${tryJSON(base64.decode(secret.?data[?'.dockerconfigjson'].orValue(''))).orValue({})}
    $if: ${type(config) == map && type(config.?auths.orValue(null)) == map}
    $then: ${config.auths.keys().map(address, registryHost(address))}
    $else: []

  registryHost(address): ${regex.replace(address, '^[^/]*://', '').split('/')[0]}
