{{- define "operon.labels" -}}
{app.kubernetes.io/name: operon, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
{{- end }}

{{/* The metadata of an object in operon's namespace. Takes the root and a suffix for the name. */}}
{{- define "operon.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ print $root.Release.Name (last .) | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{ include "operon.labels" $root }}
{{- end }}

{{/* The names of all bundles, as a JSON list. One of ownBundles takes the place of a built-in one of its name. */}}
{{- define "operon.bundleNames" -}}
{{ concat .Values.bundles (keys .Values.ownBundles | sortAlpha) | uniq | default list | toJson }}
{{- end }}

{{/* The bundles' CRDs by name, as JSON. */}}
{{- define "operon.crds" -}}
{{- $all := list }}
{{- range $name := include "operon.bundleNames" . | fromJsonArray }}
  {{- if hasKey $.Values.ownBundles $name }}
    {{- $all = concat $all ((get $.Values.ownBundles $name).crds | default list) }}
  {{- else }}
    {{- range $path, $_ := $.Files.Glob (printf "bundles/%s/crd-*.yaml" $name) }}
      {{- range $.Files.Get $path | splitList "\n---\n" }}
        {{- $all = append $all (fromYaml .) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $byName := dict }}
{{- range compact $all }}
  {{- $_ := set $byName .metadata.name . }}
{{- end }}
{{- toJson $byName }}
{{- end }}

{{/* Not empty if the cluster has a CRD that this release did not make. Takes the root and the CRD's name. */}}
{{- define "operon.isForeignCRD" -}}
{{- $release := (first .).Release }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (last .) }}
  {{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" . }}
  {{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" . }}
  {{- if or (ne $name $release.Name) (ne $namespace $release.Namespace) }}true{{ end }}
{{- end }}
{{- end }}

{{/*
Roles and their bindings. Takes root, suffix (of their name) and rules, which are by namespace:
* for a ClusterRole, NAMESPACE for operon's own, and WATCHED for each of watchNamespaces.
*/}}
{{- define "operon.roles" -}}
{{- $release := .root.Release }}
{{- $placeholders := dict "NAMESPACE" (list $release.Namespace) "WATCHED" .root.Values.watchNamespaces }}
{{- $byNamespace := dict }}
{{- range $key, $rules := .rules }}
  {{- range get $placeholders $key | default (list $key) }}
    {{- $_ := set $byNamespace . (concat (get $byNamespace . | default list) $rules) }}
  {{- end }}
{{- end }}
{{- $name := print $release.Name .suffix (eq $release.Namespace "operon-system" | ternary "" (print ":" $release.Namespace)) }}
{{- $labels := set (include "operon.labels" .root | fromYaml) "operon.dev/installation-namespace" $release.Namespace }}
{{- range $namespace, $rules := $byNamespace }}
  {{- $kind := "ClusterRole" }}
  {{- $metadata := dict "name" $name "labels" $labels }}
  {{- if ne $namespace "*" }}
    {{- $kind = "Role" }}
    {{- $_ := set $metadata "namespace" $namespace }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toYaml $metadata | nindent 2 }}
rules: {{ toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $release.Name | quote }}, namespace: {{ $release.Namespace | quote }}}
{{- end }}
{{- end }}
