{{- /* Templates, unlike a crds folder, are upgraded. They are kept at an uninstall, since a CRD takes its objects with it. */}}
{{- if .Values.crds }}
{{- range $name, $crd := include "operon.crds" . | fromJson }}
{{- if not (include "operon.isForeignCRD" (list $ $name)) }}
---
{{ merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
