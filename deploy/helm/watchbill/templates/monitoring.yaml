{{- $metadata := mergeOverwrite (dict "labels" (deepCopy .Values.monitoring.labels)) (include "watchbill.metadata" (list . "") | fromYaml) | toJson }}
{{- if .Values.monitoring.serviceMonitor }}
apiVersion: v1
kind: Service
metadata: {{- include "watchbill.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  {{- /* A gateway that cannot reach NATS is not ready, and has that to report. */}}
  publishNotReadyAddresses: true
  selector: {{- include "watchbill.selector" (list . "") | nindent 4 }}
  ports: [{ name: admin, port: 9464, targetPort: admin }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ $metadata }}
spec:
  selector:
    matchLabels: {{- include "watchbill.selector" (list . "metrics") | nindent 6 }}
  endpoints: [{ port: admin }]
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ $metadata }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if and .Values.autoscaling.enabled .Values.services.enabled }}
{{- $here := printf "{namespace=%q}" .Release.Namespace }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "watchbill.metadata" (list . "operator") | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "watchbill.name" . }}-operator }
  {{- /* Never none: timers need an operator, and show in no queue's depth. */}}
  minReplicaCount: {{ max 1 .Values.operator.replicas }}
  maxReplicaCount: {{ int .Values.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "Set autoscaling.prometheusUrl to a Prometheus that scrapes the gateway." .Values.autoscaling.prometheusUrl | quote }}
        query: {{ printf "sum(max by (queue) (watchbill_queue_depth%s + watchbill_queue_leases%s))" $here $here | quote }}
        {{- /* Three quarters of an operator's slots, so that the next one starts before runs have to wait. */}}
        threshold: {{ div (mul (dig "operator" "slots" 256 .Values.settings) 3) 4 | max 1 | quote }}
{{- end }}
