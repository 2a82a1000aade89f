{{- if not (include "watchbill.pilot" .) }}
{{- if .Values.services.enabled }}
{{- range $service, $key := dict "registry" "registry" "operator" "operator" "hook-gate" "hookGate" "tool-runner" "toolRunner" "gateway" "gateway" }}
{{- $own := get $.Values $key }}
{{- $workload := dict "root" $ "component" $service "roles" (list $service) "args" (list "serve" $service) "values" (list $.Values.services $own) "resources" $own.resources "claim" $own.existingClaim }}
{{- if not (and (eq $service "operator") $.Values.autoscaling.enabled) }}{{ $_ := set $workload "replicas" $own.replicas }}{{ end }}
---
{{ include "watchbill.workload" $workload }}
---
{{ include "watchbill.budget" (list $ $service) }}
{{- end }}
{{- end }}
{{- /* A restore freezes effects, which only the gateway's key can do. */}}
{{- $signs := ternary list (list "gateway") .Values.services.enabled }}
{{- $wanted := or .Values.admin.enabled (not .Values.services.enabled) }}
---
{{ include "watchbill.workload" (dict "root" . "component" "admin" "roles" list "signs" $signs "replicas" (ternary 1 0 $wanted) "values" (list .Values.admin) "resources" .Values.admin.resources) }}
{{- end }}
