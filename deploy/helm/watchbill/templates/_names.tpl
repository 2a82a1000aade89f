{{/* Short enough for the longest suffix, and for the revision label of a StatefulSet. */}}
{{- define "watchbill.name" -}}
{{- $name := ternary .Release.Name (printf "%s-watchbill" .Release.Name) (contains "watchbill" .Release.Name) }}
{{- include "watchbill.shorten" (list $name 44) }}
{{- end }}

{{/* For what lies outside the release's namespace, where two releases of one name would collide. */}}
{{- define "watchbill.clusterName" -}}
{{- $name := include "watchbill.name" . }}
{{- include "watchbill.shorten" (list (ternary $name (printf "%s-%s" .Release.Namespace $name) (eq $name .Release.Namespace)) 55) }}
{{- end }}

{{- define "watchbill.shorten" -}}
{{- $name := first . }}
{{- if le (len $name) (last .) }}{{ $name }}{{ else }}{{ trunc (int (sub (last .) 7)) $name }}-{{ sha256sum $name | trunc 6 }}{{ end }}
{{- end }}

{{- define "watchbill.credentials" -}}
{{ .Values.credentials.existingSecret | default (printf "%s-credentials" (include "watchbill.name" .)) }}
{{- end }}

{{- define "watchbill.sandboxNamespace" -}}
{{ .Values.sandbox.namespace | default (printf "%s-sandbox" (include "watchbill.clusterName" .)) }}
{{- end }}

{{/* Takes the root and an image's values. */}}
{{- define "watchbill.image" -}}
{{- $ := first . }}{{ $image := last . }}
{{- with $.Values.image.registry }}{{ trimSuffix "/" . }}/{{ end }}
{{- $image.repository }}:{{ $image.tag | default $.Values.image.tag | default $.Chart.AppVersion }}
{{- end }}

{{/* These two take the root and a component. */}}
{{- define "watchbill.selector" -}}
app.kubernetes.io/name: watchbill
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "watchbill.metadata" -}}
{{- $ := first . -}}
name: {{ include "watchbill.name" $ }}{{ with last . }}-{{ . }}{{ end }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "watchbill.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
{{- end }}

{{/* These two give a word or nothing, for `if`. */}}
{{- define "watchbill.pilot" -}}
{{ if eq .Values.profile "pilot" }}yes{{ end }}
{{- end }}

{{- define "watchbill.ownNats" -}}
{{ if not (or (include "watchbill.pilot" .) .Values.nats.external.url) }}yes{{ end }}
{{- end }}

{{/* A fifth of a volume is left for the server's own logs. Takes GiB. */}}
{{- define "watchbill.storeBytes" -}}
{{ div (mul . 1073741824 4) 5 }}
{{- end }}

{{/* NATS counts every replica against the account. */}}
{{- define "watchbill.accountBytes" -}}
{{ mul (include "watchbill.storeBytes" .Values.nats.sizeGi) .Values.nats.replicas }}
{{- end }}
