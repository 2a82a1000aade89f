{{- define "watchbill.natsConfig" -}}
server_name: $SERVER_NAME
port: 4222
http_port: 8222
# Above the limit of a dispatch, so that one that is too large gets a proper answer.
max_payload: 8388608
# A pod that vanishes says no goodbye, and by default would be sent requests for six minutes more.
ping_interval: "10s"
lame_duck_grace_period: "2s"
lame_duck_duration: "30s"
jetstream {
  store_dir: /data
  max_file_store: {{ include "watchbill.storeBytes" .Values.nats.sizeGi }}
  # By default the server acknowledges a write up to two minutes before it is on disk.
  sync_interval: always
}
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: watchbill
  port: 6222
  # Clients come back through the Service, not to a pod's old address.
  no_advertise: true
  authorization { user: route, password: $NATS_PASSWORD_ROUTE }
  routes: $NATS_ROUTES
}
{{- end }}
{{ .Files.Get "files/accounts.conf" }}
{{- end }}
