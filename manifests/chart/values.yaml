# Build the image from the Dockerfile and name it here. In a clone, the default names a registry on the node
# itself, so that it can never pull a stranger's image.
image:
  repository: localhost/gangcheck
  tag: ""  # the chart's appVersion
  digest: ""  # sha256:..., which then decides what is pulled
  pullPolicy: IfNotPresent
imagePullSecrets: []

# enforce, warn or off, for the namespaces that have no gangcheck.io/mode label.
mode: enforce
# Never checked, beside kube-system and gangcheck's own namespace.
excludedNamespaces: []

# The linter's settings: --set-file configFile=.gangcheck.yaml
configFile: ""
# Settings on top of that file, such as {rules: {missing-app-id: error}}.
config: {}

schedulers:
  yunikorn: true
  volcano: true
  coscheduling: true
  kubernetes: true

# Watch queues, Namespaces, LimitRanges, ResourceQuotas and RuntimeClasses. Off, the rules that need them are skipped.
watch:
  enabled: true
  yunikornNamespace: yunikorn
  # Also watch YuniKorn's pods, to know its live applications, tell attempts apart and keep gangs alive.
  # This takes the right to list pods in every namespace.
  pods: true

# Record the warnings of pods, which no person submits, as Events on their owners.
events:
  # Unset, it is on unless gangcheck has no other use for the API server.
  enabled: null

# gangcheck.io/gang: auto. This takes the right to get Jobs, StatefulSets and the like. Off, pods that ask are denied.
automaticGangs:
  # Unset, it is on unless gangcheck has no other use for the API server.
  enabled: null
  # Keeps placeholders within reach of their pods' volumes. This takes the right to read claims, volumes and classes.
  volumes: true

certificates:
  # self-managed, cert-manager or existing
  source: self-managed
  # cert-manager: the issuer to use. Empty, the chart makes a CA of its own.
  issuerRef: {}
  # existing: a kubernetes.io/tls Secret, and the PEM of the CA that signed it.
  secretName: ""
  caBundle: ""

replicas: 2
# "::" on an IPv6 cluster.
host: 0.0.0.0
# Unset, it is 10250, which the control plane of a private GKE cluster may reach by default.
# On EKS it is 9443, since a Fargate pod shares its address with a kubelet.
port: null
# For networks in which the control plane cannot reach pods. The kubelet has 10250, so this uses hostPort.
hostNetwork: false
hostPort: 10270
timeoutSeconds: 5
shutdownDelaySeconds: 10

# The request covers a replica under load, and the limit all the large reviews that it takes on at once.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  # No cpu limit: throttling would show as admission latency.
  limits: {memory: 512Mi}

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# On top of the restricted Pod Security profile and a read-only root. The user is the image's, 65532,
# or on OpenShift the one that it assigns.
podSecurityContext: {}
securityContext: {}

# For every object, the pods included.
commonLabels: {}
commonAnnotations: {}
podLabels: {}
podAnnotations: {}
# For the two webhook configurations.
webhookLabels: {}
webhookAnnotations: {}

# `gangcheck monitor`, which reports waiting gangs as Events and metrics. Admission does not depend on it.
# It shares the webhook's image, host, nodeSelector, tolerations, node affinity, security contexts and pod metadata.
monitor:
  # Unset, it is on unless watch.enabled or watch.pods is false, since it lists the pods of every namespace.
  enabled: null
  # How long a cause must hold before it becomes an Event.
  graceSeconds: 60
  # NAMESPACE/NAME of the ConfigMaps that it may read beside YuniKorn's. Neither has to exist.
  # Volcano's chart calls its own RELEASE-scheduler-configmap.
  volcanoConfigMap: volcano-system/volcano-scheduler-configmap
  autoscalerConfigMap: kube-system/cluster-autoscaler-status
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 512Mi}
  priorityClassName: ""
  # On top of podAnnotations.
  podAnnotations: {}

monitoring:
  # These two are objects of the Prometheus Operator, and `labels` goes on them.
  serviceMonitor: false
  alerts: false
  labels: {}
  # The wait after which the alert GangWaitingTooLong fires.
  longWaitMinutes: 60
  # The Grafana dashboard, as a ConfigMap with the label grafana_dashboard=1.
  dashboard: false
