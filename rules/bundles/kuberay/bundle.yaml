apiVersion: operon.dev/v1alpha1
kind: Bundle
name: kuberay
description: Runs Ray clusters, jobs and services, in place of the KubeRay operator.
public: [name, stored, managedElsewhere, appLabels, originLabels, cut, tag, secondsAfter, shell, podsOf, headsOf]

params:
  clusterDomain: {type: string, default: cluster.local, description: The DNS suffix of the cluster.}
  deterministicHeadName: {type: boolean, default: false, description: The head Pod's name has no random part.}
  headClusterIP: {type: boolean, default: false, description: The head Service is not headless.}
  injectInitContainer: {type: boolean, default: true, description: Workers get the init container wait-gcs-ready.}
  injectProbes: {type: boolean, default: true, description: Ray containers get the probes that they lack.}
  loginShell: {type: boolean, default: false, description: Scripts run in a login shell.}
  randomPodDelete: {type: boolean, default: false, description: Surplus workers are deleted even under autoscaling.}
  redisCleanup: {type: boolean, default: true, description: Deleting a fault-tolerant cluster removes its data from Redis.}
  deleteFinishedJobs: {type: boolean, default: false, description: shutdownAfterJobFinishes deletes the RayJob itself.}
  dashboardAddress:
    type: string
    default: ""
    pattern: '^(([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\]):[0-9]+)?$'
    description: A HOST:PORT that is dialled in place of every dashboard. The Host header has the real address.

sources:
  clusters: {apiVersion: ray.io/v1, kind: RayCluster}
  pods: {apiVersion: v1, kind: Pod, labels: "ray.io/cluster,ray.io/node-type"}
  secrets: {apiVersion: v1, kind: Secret, onDemand: true}

let:
  name: ${self.metadata.name}
  stored: ${self.?status.orValue({})}
  managedElsewhere: ${self.spec.?managedBy.orValue('ray.io/kuberay-operator') != 'ray.io/kuberay-operator'}

  appLabels:
    app.kubernetes.io/name: kuberay
    app.kubernetes.io/created-by: kuberay-operator
  originLabels:
    ray.io/originated-from-cr-name: ${name}
    ray.io/originated-from-crd: ${self.kind}

  alphabet: 0123456789abcdefghijklmnopqrstuvwxyz

defs:
  # The last 50 characters, made to start with a letter.
  cut(text): ${regex.replace(text.substring(math.greatest(text.size() - 50, 0)), '^[0-9-]', 'r')}

  # Five characters that look random. The same seed gives the same name again, so a repeated create makes no second object.
  tag(seed):
    $let:
      digits: ${hash([self.metadata.uid, seed]).split('').map(digit, alphabet.indexOf(digit))}
    $do: ${[0, 3, 6, 9, 12].map(i, alphabet.charAt((digits[i] * 256 + digits[i + 1] * 16 + digits[i + 2]) % 36)).join('')}

  secondsAfter(time, seconds): ${timestamp(time) + duration(string(seconds) + 's')}

  shell(options): [/bin/bash, "${options}${params.loginShell ? 'l' : ''}", --]

  podsOf(clusterName): "${pods.list(self.metadata.namespace, {'ray.io/cluster': clusterName})}"
  headsOf(clusterName): "${pods.list(self.metadata.namespace, {'ray.io/cluster': clusterName, 'ray.io/node-type': 'head'})}"
