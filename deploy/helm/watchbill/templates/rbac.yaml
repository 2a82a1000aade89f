{{- $name := include "watchbill.name" . }}
{{- $wide := include "watchbill.clusterName" . }}
{{- $labels := include "watchbill.selector" (list . "tool-runner") | fromYaml | toJson }}
{{- $runner := list (dict "kind" "ServiceAccount" "name" (print $name "-tool-runner") "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "watchbill.metadata" (list . "") | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "watchbill.metadata" (list . "tool-runner") | nindent 2 }}
  annotations: {{ toJson .Values.toolRunner.serviceAccountAnnotations }}
{{- with .Values.kubernetes }}
{{- if .enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $wide }}-read, labels: {{ $labels }} }
rules:
  - apiGroups: [""]
    resources:
      [configmaps, endpoints, events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
       pods, pods/log, replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: [get, list]
  - { apiGroups: [apps], resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets], verbs: [get, list] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list] }
  - { apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [get, list] }
  - { apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [get, list] }
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses, ingresses, networkpolicies], verbs: [get, list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list] }
  {{- range .extraRules }}
  - {{ merge (dict "verbs" (list "get" "list")) . | toJson }}
  {{- end }}
{{- if .namespaces }}
{{- range concat .namespaces .remediation.namespaces | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $wide }}-read, namespace: {{ quote . }}, labels: {{ $labels }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $wide }}-read }
subjects: {{ $runner }}
{{- end }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ $wide }}-read, labels: {{ $labels }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $wide }}-read }
subjects: {{ $runner }}
{{- end }}
{{- range uniq .remediation.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{ $wide }}-remediate, namespace: {{ quote . }}, labels: {{ $labels }} }
rules:
  - { apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $wide }}-remediate, namespace: {{ quote . }}, labels: {{ $labels }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $wide }}-remediate }
subjects: {{ $runner }}
{{- end }}
{{- if .remediation.cordon }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $wide }}-cordon, labels: {{ $labels }} }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ $wide }}-cordon, labels: {{ $labels }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $wide }}-cordon }
subjects: {{ $runner }}
{{- end }}
{{- end }}
{{- end }}
