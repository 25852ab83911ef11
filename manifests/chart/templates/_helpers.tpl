{{- define "gangcheck.name" -}}
{{- if contains "gangcheck" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-gangcheck{{ end -}}
{{- end }}

{{- define "gangcheck.selector" -}}
app.kubernetes.io/name: gangcheck
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes root, an object's own labels and annotations, and the name of another selector than the webhook's.
The selector's labels cannot be overridden. */}}
{{- define "gangcheck.labelsAndAnnotations" -}}
labels:
  {{- merge (include (.selector | default "gangcheck.selector") .root | fromYaml) (.labels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- with merge (dict) (.annotations | default dict) (.root.Values.commonAnnotations | default dict) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "gangcheck.clusterMetadata" -}}
name: {{ include "gangcheck.name" . }}
{{ include "gangcheck.labelsAndAnnotations" (dict "root" .) }}
{{- end }}

{{- define "gangcheck.webhookMetadata" -}}
{{- /* Without this, AKS adds to the namespace selectors, and the next apply conflicts with it. */ -}}
{{- $annotations := merge (dict) (.Values.webhookAnnotations | default dict) (dict "admissions.enforcer/disabled" "true") }}
{{- if eq .Values.certificates.source "cert-manager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "gangcheck.name" .)) }}
{{- end -}}
name: {{ include "gangcheck.name" . }}
{{ include "gangcheck.labelsAndAnnotations" (dict "root" . "labels" .Values.webhookLabels "annotations" $annotations) }}
{{- end }}

{{- define "gangcheck.monitoringMetadata" -}}
namespace: {{ quote .Release.Namespace }}
name: {{ include "gangcheck.name" . }}
{{ include "gangcheck.labelsAndAnnotations" (dict "root" . "labels" .Values.monitoring.labels) }}
{{- end }}

{{- define "gangcheck.metadata" -}}
namespace: {{ quote .Release.Namespace }}
{{ include "gangcheck.clusterMetadata" . }}
{{- end }}

{{/* No runAsUser: the image names its user, and OpenShift refuses any but the one that it assigns. */}}
{{- define "gangcheck.podSecurityContext" -}}
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toYaml }}
{{- end }}

{{/* What the containers of the webhook and of the monitor have in common. */}}
{{- define "gangcheck.container" -}}
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- mergeOverwrite $restricted (.Values.securityContext | default dict) | toYaml | nindent 2 }}
command: [gangcheck]
{{- end }}

{{- define "gangcheck.selfManaged" -}}
{{- if eq .Values.certificates.source "self-managed" }}true{{ end -}}
{{- end }}

{{/* The kubelet has 10250 on the host's network, and on a Fargate pod's. EKS names itself in its version. */}}
{{- define "gangcheck.port" -}}
{{- if .Values.hostNetwork }}{{ .Values.hostPort }}
{{- else }}{{ .Values.port | default (contains "-eks-" .Capabilities.KubeVersion.Version | ternary 9443 10250) }}
{{- end }}
{{- end }}

{{/* The schedulers whose queues are watched, separated by spaces. */}}
{{- define "gangcheck.watched" -}}
{{- if .Values.watch.enabled }}
{{- include "gangcheck.watchers" . }}
{{- end }}
{{- end }}

{{/* These three are unset after an upgrade with --reuse-values from a release that lacks them. */}}
{{- define "gangcheck.watchesPods" -}}
{{- if and .Values.watch.enabled .Values.schedulers.yunikorn (ne (toString .Values.watch.pods) "false") }}true{{ end -}}
{{- end }}

{{- define "gangcheck.recordsEvents" -}}
{{- include "gangcheck.usesApiServerFor" (dict "root" . "chosen" (.Values.events).enabled) -}}
{{- end }}

{{- define "gangcheck.readsOwners" -}}
{{- if .Values.schedulers.yunikorn }}
{{- include "gangcheck.usesApiServerFor" (dict "root" . "chosen" (.Values.automaticGangs).enabled) }}
{{- end -}}
{{- end }}

{{/* Takes root, and what was chosen. Unset, it is on where gangcheck talks to the API server anyway. */}}
{{- define "gangcheck.usesApiServerFor" -}}
{{- $talks := or (include "gangcheck.selfManaged" .root) (include "gangcheck.watched" .root) }}
{{- if ternary .chosen $talks (kindIs "bool" .chosen) }}true{{ end -}}
{{- end }}

{{/* configFile, with config's entries on top. */}}
{{- define "gangcheck.config" -}}
{{- $merged := dict }}
{{- range $config := list (fromYaml .Values.configFile) (deepCopy .Values.config) }}
{{- with $config.Error }}{{ fail (print "configFile does not parse: " .) }}{{ end }}
{{- /* Helm reads a bare `off` as false. */}}
{{- range $rule, $level := $config.rules }}{{ if not $level }}{{ $_ := set $config.rules $rule "off" }}{{ end }}{{ end }}
{{- $_ := mergeOverwrite $merged $config }}
{{- end }}
{{- /* The server would refuse to start on these. */}}
{{- range $rule, $level := $merged.rules }}
{{- if not (and (hasKey ($.Files.Get "rules.yaml" | fromYaml) $rule) (has $level (list "error" "warning" "off"))) }}
{{- fail (printf "config.rules.%s=%v: the schema takes a rule's name, and error, warning or off" $rule $level) }}
{{- end }}
{{- end }}
{{- if $merged }}{{ toYaml $merged }}{{ end }}
{{- end }}
