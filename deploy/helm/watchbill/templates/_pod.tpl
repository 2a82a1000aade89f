{{/* What every pod has. */}}
{{- define "watchbill.pod" -}}
{{- /* A Service named watchbill would set WATCHBILL_PORT. */ -}}
enableServiceLinks: false
securityContext: {{ toJson .Values.podSecurityContext }}
{{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What every container has. Takes the root, the resources and perhaps another image. */}}
{{- define "watchbill.container" -}}
{{- $ := first . -}}
image: {{ slice . 2 | first | default (include "watchbill.image" (list $ $.Values.image)) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
resources: {{ index . 1 | default dict | toJson }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes the root and a component. Only a preference, so that a small cluster can run it all. */}}
{{- define "watchbill.spread" -}}
topologySpreadConstraints:
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "watchbill.selector" $ | nindent 8 }}
  {{- end }}
{{- end }}

{{/* Takes the root and a component. */}}
{{- define "watchbill.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "watchbill.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "watchbill.selector" . | nindent 6 }}
{{- end }}

{{/* Takes the root, a variable and a key of the credentials. */}}
{{- define "watchbill.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom: { secretKeyRef: { name: {{ include "watchbill.credentials" (first .) | quote }}, key: {{ last . }} } }
{{- end }}
