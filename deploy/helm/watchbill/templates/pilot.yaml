{{- if include "watchbill.pilot" . }}
{{- with .Values }}
{{- $roles := list "registry" "operator" "hook-gate" "tool-runner" "gateway" }}
{{- $values := list .services .registry .operator .hookGate .toolRunner .gateway }}
{{- $claim := .pilot.existingClaim | default (printf "%s-pilot" (include "watchbill.name" $)) }}
{{ include "watchbill.workload" (dict "root" $ "component" "pilot" "roles" $roles "replicas" 1 "args" (ternary (list "up") list .services.enabled) "values" $values "resources" .pilot.resources "claim" $claim) }}
{{- if not .pilot.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "watchbill.metadata" (list $ "pilot") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ int .pilot.sizeGi }}Gi } }
  {{- with .pilot.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
