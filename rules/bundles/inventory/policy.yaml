kind: Library
description: The settings in force. Each is its parameter, else the policy's field, else a default.
public: [policy, dakrURL, clusterToken, bufferSize, senders, frequency, withGPUs, nodesAtOnce, monitorTimeout, kubeletTimeout,
  snapshotInterval, migConfigMapName, migConfigMapNamespace, exclusions, option, enabled, filteredOut, outOfScope, isTarget,
  activeCollectors]

sources:
  policies: {apiVersion: devzero.io/v1, kind: CollectionPolicy, namespace: "${params.namespace}"}

let:
  policy:
    $if: ${policies.served}
    $then: ${policies.list().first()}

  targetNamespaces: ${setting('targetNamespaces', 'targetSelector', 'namespaces')}
  excludedNamespaces: ${exclusions('excludedNamespaces')}
  dakrURL: ${option('dakrURL')}
  clusterToken: ${option('clusterToken')}
  bufferSize: ${countOption('bufferSize', 1000)}
  senders: ${countOption('numResourceProcessors', 16)}
  frequency: ${durationOption('frequency', '10s')}
  withGPUs: ${!option('disableGpuMetrics')}
  nodesAtOnce: ${countOption('nodeMetricsConcurrency', 20)}
  monitorTimeout: ${durationOption('nodemonRequestTimeout', '15s')}
  kubeletTimeout: ${durationOption('kubeletFallbackTimeout', '15s')}
  snapshotInterval: ${durationOption('clusterSnapshotInterval', '3h')}
  migConfigMapName: ${textOption('migPartedConfigMapName', 'default-mig-parted-config')}
  migConfigMapNamespace: ${textOption('migPartedConfigMapNamespace', 'gpu-operator')}

  watching: ${collectors.values().filter(row, sources[row.id].served).map(row, row.collector)}
  polling: ${['cluster_snapshot', 'container_resource', 'mig_parted_config', 'pvc_metrics'].filter(name, enabled(name))}
  activeCollectors: ${(['cluster'] + watching + polling).distinct().sort()}

defs:
  setting(name, section, field):
    $if: ${empty(params[name]) || params[name] == 0 || params[name] == false}
    $then: ${policy.?spec[?section][?field].orValue(params[name])}
    $else: ${params[name]}
  exclusions(name): ${setting(name, 'exclusions', name)}
  option(name): ${setting(name, 'policies', name)}
  textOption(name, fallback): ${nonEmpty(option(name)).orValue(fallback)}
  countOption(name, fallback): "${isInt(option(name)) && int(option(name)) > 0 ? int(option(name)) : fallback}"
  durationOption(name, fallback):
    $if: ${isDuration(option(name)) && duration(option(name)) > duration('0s')}
    $then: ${option(name)}
    $else: ${fallback}

  enabled(collector): ${!(collector in option('disabledCollectors'))}

  # The filter, for an object and for everything that is worked out from it.
  filteredOut(obj, exclusionList): ${outOfScope(obj) || isListed(obj, exclusions(exclusionList))}
  outOfScope(obj): ${has(obj.metadata.namespace) && !inScope(obj.metadata.namespace)}
  inScope(name): ${isTarget(name) && !(name in excludedNamespaces)}
  isTarget(name): ${targetNamespaces.size() == 0 || name in targetNamespaces}
  isListed(obj, entries):
    $if: ${has(obj.metadata.namespace)}
    $then: "${{'namespace': obj.metadata.namespace, 'name': obj.metadata.name} in entries}"
    $else: ${obj.metadata.name in entries}
---
kind: Rule
name: policy-status
watch: {apiVersion: devzero.io/v1, kind: CollectionPolicy, namespace: "${params.namespace}"}
let:
  inForce: ${policy.?metadata.name.orValue('') == self.metadata.name}
# A policy that another one displaces loses its status, which would no longer be true.
status:
  activeCollectors: {$if: "${inForce}", $then: "${activeCollectors}", $else: null}
  currentBufferSize: {$if: "${inForce}", $then: "${bufferSize}", $else: null}
