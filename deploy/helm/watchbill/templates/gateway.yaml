apiVersion: v1
kind: Service
metadata: {{- include "watchbill.metadata" (list . "") | nindent 2 }}
spec:
  selector: {{- include "watchbill.selector" (list . (ternary "pilot" "gateway" (eq .Values.profile "pilot"))) | nindent 4 }}
  ports:
    - { name: http, port: 7420, targetPort: http }
    - { name: grpc, port: 7422, targetPort: grpc }
{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "Set ingress.host, such as watchbill.example.com." .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "watchbill.metadata" (list $ "") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ include "watchbill.name" $ }}, port: { name: http } } }
{{- end }}
{{- end }}
