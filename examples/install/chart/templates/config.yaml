{{- range $name := include "operon.bundleNames" . | fromJsonArray }}
{{- $bundle := get $.Values.ownBundles $name }}
{{- if not $bundle }}
  {{- $bundle = dict "files" dict }}
  {{- range $path, $_ := $.Files.Glob (printf "bundles/%s/*.yaml" $name) }}
    {{- $_ := set $bundle.files (base $path) ($.Files.Get $path) }}
  {{- end }}
{{- end }}
{{- if not (or $bundle.files $bundle.binaryFiles) }}
  {{- fail (printf "the chart has no bundle %q; add one of your own with operon manifests -o helm-values" $name) }}
{{- end }}
{{- /* The files come first, since Helm trims the end of a document, and the revision depends on every byte. */}}
apiVersion: v1
kind: ConfigMap
{{- with $bundle.files }}
data: {{ toYaml . | nindent 2 }}
{{- end }}
{{- with $bundle.binaryFiles }}
binaryData: {{ toJson . }}
{{- end }}
{{ include "operon.metadata" (list $ (print "-rules-" $name)) }}
---
{{- end }}
apiVersion: v1
kind: ConfigMap
{{ include "operon.metadata" (list . "-params") }}
data:
  params.yaml: {{ print (toYaml .Values.params) "\n" | quote }}
---
apiVersion: v1
kind: Secret
{{ include "operon.metadata" (list . "-params") }}
data:
  secret-params.yaml: {{ print (toYaml .Values.secretParams) "\n" | b64enc }}
