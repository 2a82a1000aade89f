{{- if not (include "watchbill.pilot" .) }}
{{- $namespace := include "watchbill.sandboxNamespace" . }}
{{- $name := include "watchbill.clusterName" . }}
{{- $labels := include "watchbill.selector" (list . "sandbox") | fromYaml }}
{{- $metadata := dict "name" $name "namespace" $namespace "labels" $labels | toJson }}
{{- if .Values.sandbox.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels: {{ merge (dict "pod-security.kubernetes.io/enforce" "restricted") $labels | toJson }}
{{- end }}
---
{{- /* Whatever networkPolicy.enabled says: it is all that keeps a shell off the network. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{ $metadata }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: v1
kind: ResourceQuota
metadata: {{ $metadata }}
spec:
  hard:
    {{- /* Whoever can create a pod can mount any Secret or volume beside it. */}}
    {{- $hard := dict "secrets" (len .Values.sandbox.imagePullSecrets) "persistentvolumeclaims" 0 "services" 0 }}
    {{- range $key, $value := mergeOverwrite $hard .Values.sandbox.quota }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ $metadata }}
rules:
  - { apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, delete, patch] }
  - { apiGroups: [""], resources: [pods/exec], verbs: [create, get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{ $metadata }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "watchbill.name" . }}-tool-runner, namespace: {{ quote .Release.Namespace }} }
{{- end }}
