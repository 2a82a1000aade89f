{{/* watchbill.yaml: what follows from the values, under what `settings` says. */}}
{{- define "watchbill.settings" -}}
{{- $settings := dict }}
{{- if include "watchbill.pilot" . }}
  {{- $_ := set $settings "mode" "propose" }}
  {{- $_ := set $settings "storage" (dict "maxBytes" (include "watchbill.storeBytes" .Values.pilot.sizeGi | int64)) }}
  {{- /* No sandbox can start here. */}}
  {{- $_ := set $settings "sandbox" (dict "kind" "none") }}
{{- else }}
  {{- $_ := set $settings "storage" (dict "replicas" .Values.nats.replicas "maxBytes" (include "watchbill.accountBytes" . | int64)) }}
  {{- $pod := dict "namespace" (include "watchbill.sandboxNamespace" .) "imagePullPolicy" .Values.image.pullPolicy }}
  {{- $_ := set $pod "image" (include "watchbill.image" (list . .Values.sandbox.image)) }}
  {{- range $key, $value := omit .Values.sandbox "namespace" "createNamespace" "image" "quota" }}
    {{- if $value }}{{ $_ := set $pod $key $value }}{{ end }}
  {{- end }}
  {{- $_ := set $settings "sandbox" (dict "kind" "pod" "pod" $pod) }}
{{- end }}
{{- with .Values.kubernetes }}
  {{- if .enabled }}
    {{- $cluster := dict "kind" "kubernetes" "spaces" .spaces }}
    {{- if or .remediation.namespaces .remediation.cordon }}{{ $_ := set $cluster "writers" .spaces }}{{ end }}
    {{- if .namespaces }}{{ $_ := set $cluster "namespaces" (concat .namespaces .remediation.namespaces | uniq) }}{{ end }}
    {{- $_ := set $settings "resources" (dict "cluster" $cluster) }}
  {{- end }}
{{- end }}
{{- mergeOverwrite (deepCopy $settings) .Values.settings | toYaml }}
{{- end }}
