# `default` runs each service apart. `pilot` is one pod and one volume, in `propose` mode, with no shell.
profile: default

image:
  registry: "" # where you pushed both images, such as registry.example.com/platform
  repository: watchbill
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# provider/id, for agents and spaces that name no model.
model: ""

# watchbill.yaml, laid over what the chart sets. It goes into a ConfigMap, so name variables for secrets.
settings: {}

credentials:
  # One made from `watchbill credentials --output`. Otherwise a hook creates RELEASE-credentials if it is missing.
  existingSecret: ""

# `files` or `volume` takes the place of the shipped spaces.
spaces:
  files: {} # path: text, such as ops/agent/triage.md
  volume: {} # a volume's source, such as { persistentVolumeClaim: { claimName: spaces } }
  path: "" # the folder inside that volume

services:
  enabled: true # false leaves only NATS and the admin pod, for a restore
  # For every service. Each service, and `admin`, takes these four for itself too.
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}

# The keys of a service's `existingSecret` become variables of that service alone.
registry:
  replicas: 2
  resources: { requests: { cpu: 20m, memory: 128Mi }, limits: { memory: 512Mi } }
operator:
  replicas: 2
  existingSecret: "" # model keys, such as ANTHROPIC_API_KEY
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 2Gi } }
hookGate:
  replicas: 2
  resources: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 512Mi } }
toolRunner:
  replicas: 1
  existingSecret: "" # the secrets of resources, grants and the repository
  existingClaim: "" # a ReadWriteMany volume, on which replicas share long output
  serviceAccountAnnotations: {}
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }
gateway:
  replicas: 2
  existingSecret: "" # the secrets of tokens, alerts, deliveries, Slack and OIDC
  resources: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 1Gi } }

pilot:
  sizeGi: 10
  storageClass: ""
  existingClaim: ""
  resources: { requests: { cpu: 200m, memory: 512Mi }, limits: { memory: 2Gi } }

# An idle pod with the NATS user `admin`, in which to run `backup`, `restore` and `storage`.
admin:
  enabled: false
  resources: { requests: { cpu: 10m, memory: 64Mi }, limits: { memory: 1Gi } }

nats:
  replicas: 3 # or 1. It cannot be changed later
  sizeGi: 10 # of each volume
  storageClass: ""
  image: "" # a full name. By default the server in Watchbill's image
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 2Gi } }
  external:
    url: "" # your own servers, without a login: tls://nats.example.com:4222
    caSecret: "" # with ca.crt

# The resource `cluster`, through which agents see this cluster.
kubernetes:
  enabled: true
  spaces: [incident]
  namespaces: [] # what may be read. Empty: all
  extraRules: [] # more to read: { apiGroups, resources }
  remediation:
    namespaces: [] # where workloads may be restarted, scaled and rolled back
    cordon: false

sandbox:
  namespace: "" # by default named after the release
  createNamespace: true
  image:
    repository: watchbill-sandbox
    tag: "" # image.tag
  imagePullSecrets: [] # in the sandbox's namespace
  runtimeClass: ""
  resources: {}
  nodeSelector: {}
  tolerations: []
  keepMinutes: 60 # how long a workspace outlives its run
  waiveNetworkCheck: false # lets shells run where NetworkPolicy is not enforced
  quota: { pods: 64 }

networkPolicy:
  enabled: true
  # Each is a list of NetworkPolicy peers.
  gatewayFrom: [] # empty: anywhere
  metricsFrom: # empty: nowhere
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  natsFrom: [] # callers that dispatch over NATS
  # Egress rules for the registry and the gate, which otherwise reach only DNS and NATS. A trace collector needs one.
  extraEgress: []

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# These need the Prometheus Operator.
monitoring:
  serviceMonitor: false
  prometheusRule: false
  labels: {}

# Scales operators on queue depth, from operator.replicas up. It needs KEDA.
autoscaling:
  enabled: false
  prometheusUrl: ""
  maxReplicas: 10

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
priorityClassName: ""
nodeSelector: {}
tolerations: []
