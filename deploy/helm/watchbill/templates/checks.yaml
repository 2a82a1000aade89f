{{- /* Values that are each valid, and wrong together. */}}
{{- $pilot := include "watchbill.pilot" . }}
{{- $sandbox := include "watchbill.sandboxNamespace" . }}
{{- with .Values }}
{{- if and .spaces.files .spaces.volume }}
{{- fail "Set spaces.files or spaces.volume, not both." }}
{{- end }}
{{- if and $pilot (or .nats.external.url .autoscaling.enabled) }}
{{- fail "The pilot is one pod with its own NATS. For nats.external or autoscaling, use profile: default." }}
{{- end }}
{{- if eq $sandbox $.Release.Namespace }}
{{- fail "sandbox.namespace is the release's, where a right to create pods would expose every key. Name another." }}
{{- end }}
{{- if and (not $pilot) (not .sandbox.createNamespace) (not (contains "sandbox" $sandbox)) }}
{{- fail "The chart cuts sandbox.namespace off from the network and lets the runner enter its pods, so it must hold nothing else. Make one for this alone, with sandbox in its name." }}
{{- end }}
{{- if has $.Release.Namespace .kubernetes.remediation.namespaces }}
{{- fail "kubernetes.remediation.namespaces has the release's own, where the runner could change the gate. Install Watchbill in a namespace of its own." }}
{{- end }}
{{- if and .kubernetes.remediation.cordon .kubernetes.namespaces }}
{{- fail "kubernetes.remediation.cordon needs the whole cluster. Leave kubernetes.namespaces empty." }}
{{- end }}
{{- end }}
