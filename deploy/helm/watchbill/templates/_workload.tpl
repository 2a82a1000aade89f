{{/*
A Deployment of Watchbill's own image. It takes:
  root, component, replicas, resources
  roles   the services that it runs, which decide the keys, secrets and mounts that it gets
  signs   other services whose private keys it gets
  values  the sections of the values that add to it
  args    for `watchbill`. Without them it idles, for `kubectl exec`
  claim   the volume for its data folder
*/}}
{{- define "watchbill.workload" -}}
{{- $ := .root }}
{{- $name := include "watchbill.name" $ }}
{{- $self := list $ .component }}
{{- $pilot := include "watchbill.pilot" $ }}
{{- $runner := has "tool-runner" .roles }}
{{- $gateway := has "gateway" .roles }}
{{- $spaces := and (has "registry" .roles) (or $.Values.spaces.files $.Values.spaces.volume) }}
{{- $ca := and (not $pilot) $.Values.nats.external.caSecret }}
{{- $added := dict "env" list "volumes" list "volumeMounts" list }}
{{- $annotations := dict "checksum/settings" (include "watchbill.settings" $ | sha256sum) }}
{{- $secrets := list }}
{{- range $values := .values }}
  {{- range $key, $list := $added }}{{ $_ := set $added $key (concat $list (get $values $key | default list)) }}{{ end }}
  {{- $annotations = merge $annotations ($values.podAnnotations | default dict) }}
  {{- with $values.existingSecret }}{{ $secrets = append $secrets (dict "secretRef" (dict "name" .)) }}{{ end }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "watchbill.metadata" $self | nindent 2 }}
spec:
  {{- if hasKey . "replicas" }}
  replicas: {{ int .replicas }}
  {{- end }}
  {{- if $pilot }}
  strategy: { type: Recreate }
  {{- else }}
  strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  {{- end }}
  selector:
    matchLabels: {{- include "watchbill.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "watchbill.selector" $self | nindent 8 }}
      annotations: {{ toJson $annotations }}
    spec:
      {{- include "watchbill.pod" $ | nindent 6 }}
      {{- include "watchbill.spread" $self | nindent 6 }}
      serviceAccountName: {{ $name }}{{ if $runner }}-tool-runner{{ end }}
      automountServiceAccountToken: {{ $runner }}
      {{- /* A runner gives its effects 25 s, and then has their receipts to write. */}}
      terminationGracePeriodSeconds: {{ if .args }}45{{ else }}1{{ end }}
      {{- if include "watchbill.ownNats" $ }}
      initContainers:
        - name: wait-for-nats
          {{- include "watchbill.container" (list $ .resources) | nindent 10 }}
          command:
            - bash
            - -c
            - trap exit TERM; until timeout 2 bash -c 'true </dev/tcp/{{ $name }}-nats/4222' 2>/dev/null; do sleep 1; done
      {{- end }}
      containers:
        - name: {{ .component }}
          {{- include "watchbill.container" (list $ .resources) | nindent 10 }}
          {{- if .args }}
          args: {{ toJson .args }}
          ports:
            - { name: admin, containerPort: 9464 }
            {{- if $gateway }}
            - { name: http, containerPort: 7420 }
            - { name: grpc, containerPort: 7422 }
            {{- end }}
          startupProbe: { httpGet: { path: /readyz, port: admin }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150 }
          readinessProbe: { httpGet: { path: /readyz, port: admin }, periodSeconds: 5, timeoutSeconds: 3 }
          livenessProbe: { httpGet: { path: /healthz, port: admin }, timeoutSeconds: 5, failureThreshold: 6 }
          {{- if $gateway }}
          {{- /* Requests still arrive until every node has dropped the endpoint. */}}
          lifecycle: { preStop: { exec: { command: [sleep, "3"] } } }
          {{- end }}
          {{- else }}
          command: [sleep, infinity]
          {{- end }}
          {{- with $secrets }}
          envFrom: {{ toJson . }}
          {{- end }}
          env:
            - { name: HOME, value: /tmp }
            - { name: WATCHBILL_CONFIG, value: /etc/watchbill/settings/watchbill.yaml }
            - { name: WATCHBILL_KEYS, value: /etc/watchbill/keys }
            - { name: WATCHBILL_DATA, value: /data/watchbill }
            - { name: WATCHBILL_HOST, value: 0.0.0.0 }
            - { name: WATCHBILL_ADMIN_PORT, value: "9464" }
            {{- with $.Values.model }}
            - { name: CONSTRUCT_MODEL, value: {{ quote . }} }
            {{- end }}
            {{- if $spaces }}
            - { name: WATCHBILL_SPACES, value: {{ printf "/etc/watchbill/spaces/%s" $.Values.spaces.path | clean | quote }} }
            {{- end }}
            {{- if $runner }}
            - { name: WATCHBILL_POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            {{- end }}
            {{- if $gateway }}
            {{- include "watchbill.secretVariable" (list $ "WATCHBILL_TOKEN" "token") | nindent 12 }}
            {{- /* For `kubectl exec … watchbill run`. The pilot's commands find it through the data folder. */}}
            {{- if not $pilot }}
            - { name: WATCHBILL_URL, value: "http://127.0.0.1:7420" }
            {{- end }}
            {{- end }}
            {{- if not $pilot }}
            {{- include "watchbill.secretVariable" (list $ "NATS_PASSWORD" (print "nats-" .component)) | nindent 12 }}
            {{- $url := $.Values.nats.external.url | default (printf "nats://%s-nats:4222" $name) }}
            - { name: NATS_URL, value: {{ replace "://" (printf "://%s:$(NATS_PASSWORD)@" .component) $url | quote }} }
            {{- end }}
            {{- if $ca }}
            - { name: NATS_CA, value: /etc/watchbill/nats/ca.crt }
            {{- end }}
            {{- range $added.env }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts:
            - { name: settings, mountPath: /etc/watchbill/settings, readOnly: true }
            - { name: keys, mountPath: /etc/watchbill/keys, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- if $spaces }}
            - { name: spaces, mountPath: /etc/watchbill/spaces, readOnly: true }
            {{- end }}
            {{- if $ca }}
            - { name: nats-ca, mountPath: /etc/watchbill/nats, readOnly: true }
            {{- end }}
            {{- range $added.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: settings, configMap: { name: {{ $name }}-settings } }
        - name: keys
          secret:
            secretName: {{ include "watchbill.credentials" $ | quote }}
            defaultMode: 288 # 0440
            items:
              {{- $signs := concat .roles (.signs | default list) }}
              {{- range list "registry" "hook-gate" "gateway" }}
              - { key: {{ . }}.pub, path: {{ . }}.pub }
              {{- if has . $signs }}
              - { key: {{ . }}.key, path: {{ . }}.key }
              {{- end }}
              {{- end }}
              {{- if or $runner (has "hook-gate" .roles) }}
              - { key: permit.secret, path: permit.secret }
              {{- end }}
        {{- if .claim }}
        - { name: data, persistentVolumeClaim: { claimName: {{ quote .claim }} } }
        {{- else }}
        - { name: data, emptyDir: {} }
        {{- end }}
        - { name: tmp, emptyDir: {} }
        {{- if and $spaces $.Values.spaces.volume }}
        - {{ merge (dict "name" "spaces") $.Values.spaces.volume | toJson }}
        {{- else if $spaces }}
        - name: spaces
          configMap:
            name: {{ $name }}-spaces
            defaultMode: 365 # 0555, since some are scripts
            items:
              {{- range $path, $_ := $.Values.spaces.files }}
              - { key: {{ sha1sum $path | quote }}, path: {{ quote $path }} }
              {{- end }}
        {{- end }}
        {{- if $ca }}
        - { name: nats-ca, secret: { secretName: {{ quote $ca }}, items: [{ key: ca.crt, path: ca.crt }] } }
        {{- end }}
        {{- range $added.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
