apiVersion: v1
kind: ConfigMap
metadata: {{- include "watchbill.metadata" (list . "settings") | nindent 2 }}
data:
  watchbill.yaml: | {{- include "watchbill.settings" . | nindent 4 }}
{{- with .Values.spaces.files }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "watchbill.metadata" (list $ "spaces") | nindent 2 }}
data:
  {{- /* A key cannot hold a slash. The volume gives each its path back. */}}
  {{- range $path, $text := . }}
  {{ sha1sum $path | quote }}: {{ toJson $text }}
  {{- end }}
{{- end }}
