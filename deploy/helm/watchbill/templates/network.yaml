{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $release := include "watchbill.selector" (list $ "") | fromYaml }}
{{- $nats := dict "podSelector" (dict "matchLabels" (include "watchbill.selector" (list $ "nats") | fromYaml)) | toJson }}
{{- $dns := "{ ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }] }" }}
{{- /* Nothing comes in to any pod of the release but what these policies list. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "watchbill.metadata" (list $ "") | nindent 2 }}
spec:
  podSelector: { matchLabels: {{ toJson $release }} }
  policyTypes: [Ingress]
  {{- with .metricsFrom }}
  ingress: [{ from: {{ toJson . }}, ports: [{ port: 9464 }] }]
  {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "watchbill.metadata" (list $ "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "watchbill.selector" (list $ (ternary "pilot" "gateway" (eq $.Values.profile "pilot"))) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 7420 }, { port: 7422 }]
      {{- with .gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
{{- if include "watchbill.ownNats" $ }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "watchbill.metadata" (list $ "nats") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "watchbill.selector" (list $ "nats") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - { from: {{ prepend .natsFrom (dict "podSelector" (dict "matchLabels" $release)) | toJson }}, ports: [{ port: 4222 }] }
    - { from: [{{ $nats }}], ports: [{ port: 6222 }] }
  egress:
    - {{ $dns }}
    - { to: [{{ $nats }}], ports: [{ port: 6222 }] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "watchbill.metadata" (list $ "inner") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $release }}
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [registry, hook-gate, admin] }]
  policyTypes: [Egress]
  egress:
    - {{ $dns }}
    - { to: [{{ $nats }}], ports: [{ port: 4222 }] }
    {{- range .extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
