{{- $suffix := eq .Release.Namespace "operon-system" | ternary "" (print "." .Release.Namespace) }}
{{- $permissions := .Files.Get "permissions.yaml" | replace ".NAMESPACE" $suffix | replace "RELEASE" .Release.Name | fromYaml }}
{{- $permissions = empty .Values.watchNamespaces | ternary $permissions.unconfined $permissions.confined }}
apiVersion: v1
kind: ServiceAccount
{{ include "operon.metadata" (list . "") }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- include "operon.roles" (dict "root" . "suffix" "" "rules" $permissions.base) }}

{{- range $name := include "operon.bundleNames" . | fromJsonArray }}
  {{- $rules := get $permissions.bundles $name }}
  {{- with get $.Values.ownBundles $name }}
    {{- $rules = .rules }}
    {{- $release := dict "name" $.Release.Name "namespace" $.Release.Namespace "watchNamespaces" $.Values.watchNamespaces }}
    {{- if and .printedFor (ne (toJson .printedFor) (toJson $release)) }}
      {{- fail (printf "ownBundles.%s has the RBAC for %s, and this release is %s; print it again with the release's --name, --namespace and --watch-namespace" $name (toJson .printedFor) (toJson $release)) }}
    {{- end }}
  {{- end }}
  {{- include "operon.roles" (dict "root" $ "suffix" (print ":" $name) "rules" ($rules | default dict)) }}
{{- end }}

{{- with .Values.extraRules }}
  {{- include "operon.roles" (dict "root" $ "suffix" ":extra.rules" "rules" (dict "*" .)) }}
{{- end }}
