{{- if include "watchbill.ownNats" . }}
{{- $self := list . "nats" }}
{{- $name := printf "%s-nats" (include "watchbill.name" .) }}
{{- $config := include "watchbill.natsConfig" . }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "watchbill.metadata" $self | nindent 2 }}
data:
  nats.conf: | {{- $config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "watchbill.metadata" $self | nindent 2 }}
spec:
  selector: {{- include "watchbill.selector" $self | nindent 4 }}
  ports: [{ name: client, port: 4222, appProtocol: tcp }]
---
apiVersion: v1
kind: Service
metadata: {{- include "watchbill.metadata" (list . "nats-routes") | nindent 2 }}
spec:
  clusterIP: None
  {{- /* No server is ready until it has found the others. */}}
  publishNotReadyAddresses: true
  selector: {{- include "watchbill.selector" $self | nindent 4 }}
  ports: [{ name: routes, port: 6222, appProtocol: tcp }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "watchbill.metadata" $self | nindent 2 }}
spec:
  replicas: {{ int .Values.nats.replicas }}
  serviceName: {{ $name }}-routes
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "watchbill.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "watchbill.selector" $self | nindent 8 }}
      annotations: { checksum/settings: {{ sha256sum $config | quote }} }
    spec:
      {{- include "watchbill.pod" . | nindent 6 }}
      {{- include "watchbill.spread" $self | nindent 6 }}
      serviceAccountName: {{ include "watchbill.name" . }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: nats
          {{- include "watchbill.container" (list . .Values.nats.resources .Values.nats.image) | nindent 10 }}
          command: [nats-server, --config, /etc/nats/nats.conf]
          ports:
            - { name: client, containerPort: 4222 }
            - { name: routes, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            {{- /* NATS parses a variable's value, and would take a name that starts with a digit for a number. */}}
            - { name: SERVER_NAME, value: '"$(POD_NAME)"' }
            - { name: NATS_ACCOUNT_BYTES, value: {{ include "watchbill.accountBytes" . | quote }} }
            {{- range regexFindAll "NATS_PASSWORD_\\w+" $config -1 }}
            {{- include "watchbill.secretVariable" (list $ . (trimPrefix "NATS_PASSWORD_" . | lower | replace "_" "-" | print "nats-")) | nindent 12 }}
            {{- end }}
            {{- if gt (int .Values.nats.replicas) 1 }}
            {{- $routes := list }}
            {{- range until (int .Values.nats.replicas) }}
            {{- $routes = append $routes (printf "nats://route:$(NATS_PASSWORD_ROUTE)@%s-%d.%s-routes:6222" $name . $name) }}
            {{- end }}
            - { name: NATS_ROUTES, value: {{ toJson $routes | quote }} }
            {{- end }}
          {{- /* The full check waits until its streams have caught up, so a rollout never takes out a second copy. */}}
          startupProbe: { httpGet: { path: /healthz, port: monitor }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 900 }
          readinessProbe: { httpGet: { path: "/healthz?js-server-only=true", port: monitor }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe: { httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }, timeoutSeconds: 5, failureThreshold: 6 }
          {{- /* It hands over what it leads before it goes. */}}
          lifecycle: { preStop: { exec: { command: [nats-server, --signal, ldm=1] } } }
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ int .Values.nats.sizeGi }}Gi } }
        {{- with .Values.nats.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
---
{{ include "watchbill.budget" $self }}
{{- end }}
