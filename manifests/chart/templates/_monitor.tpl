{{/* A Service's name has at most 63 characters. */}}
{{- define "gangcheck.monitor.name" -}}
{{ include "gangcheck.name" . | trunc 55 | trimSuffix "-" }}-monitor
{{- end }}

{{/* The webhook's selector cannot change in an upgrade, so these labels must replace one of its own, not add to them.
Otherwise its Service would send reviews to the monitor, and its PodDisruptionBudget would count it as a replica. */}}
{{- define "gangcheck.monitor.selector" -}}
app.kubernetes.io/name: gangcheck-monitor
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes root, and an object's own labels and annotations. */}}
{{- define "gangcheck.monitor.labelsAndAnnotations" -}}
{{ include "gangcheck.labelsAndAnnotations" (set . "selector" "gangcheck.monitor.selector") }}
{{- end }}

{{- define "gangcheck.monitor.clusterMetadata" -}}
name: {{ include "gangcheck.monitor.name" .root }}
{{ include "gangcheck.monitor.labelsAndAnnotations" . }}
{{- end }}

{{- define "gangcheck.monitor.metadata" -}}
namespace: {{ quote .root.Release.Namespace }}
{{ include "gangcheck.monitor.clusterMetadata" . }}
{{- end }}

{{/* Whoever took the right to list pods away from the webhook does not get it back by an upgrade. */}}
{{- define "gangcheck.monitor.enabled" -}}
{{- $chosen := (.Values.monitor).enabled }}
{{- $mayListPods := and .Values.watch.enabled (ne (toString .Values.watch.pods) "false") }}
{{- if ternary $chosen $mayListPods (kindIs "bool" $chosen) }}true{{ end -}}
{{- end }}

{{- define "gangcheck.monitor.values" -}}
{{- $values := include "gangcheck.monitor.defaults" . | fromYaml }}
{{- range $key, $value := .Values.monitor }}{{ $_ := set $values $key $value }}{{ end }}
{{- toYaml $values }}
{{- end }}

{{/* As in values.yaml. After --reuse-values from a release without the monitor, Helm leaves those unset. */}}
{{- define "gangcheck.monitor.defaults" -}}
graceSeconds: 60
volcanoConfigMap: volcano-system/volcano-scheduler-configmap
autoscalerConfigMap: kube-system/cluster-autoscaler-status
resources:
  requests: {cpu: 50m, memory: 256Mi}
  limits: {memory: 512Mi}
{{- end }}

{{/* Takes a series selector, and the labels to keep. Two monitors run during a rollout, so it takes their maximum.
Where Prometheus does not honor labels, `namespace` is the monitor's own, and `exported_namespace` is the gang's. */}}
{{- define "gangcheck.monitor.gangSeries" -}}
max by ({{ .by }}) (label_replace({{ .series }}, "namespace", "$1", "exported_namespace", "(.+)"))
{{- end }}
