{{- /* The Secret is no part of the release, so no upgrade, rollback, sync or uninstall touches it. */}}
{{- if not .Values.credentials.existingSecret }}
{{- $name := printf "%s-credentials" (include "watchbill.name" .) }}
{{- $metadata := include "watchbill.metadata" (list . "credentials") }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $first := merge (dict "helm.sh/hook-weight" "-1") $hook | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $first }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $first }}
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $first }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }]
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $hook }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "watchbill.selector" (list . "credentials") | nindent 8 }}
    spec:
      {{- include "watchbill.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      containers:
        - name: credentials
          {{- include "watchbill.container" (list . .Values.admin.resources) | nindent 10 }}
          args: [credentials, --secret, {{ $name }}]
{{- end }}
