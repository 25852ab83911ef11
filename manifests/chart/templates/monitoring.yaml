{{- $name := include "gangcheck.name" . }}
{{- $ours := printf "namespace=%q,job=%q" .Release.Namespace $name }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gangcheck.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gangcheck.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      # The metrics hold nothing secret, and scraping must go on while the certificate is broken.
      tlsConfig: {insecureSkipVerify: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gangcheck.monitoringMetadata" . | nindent 2 }}
spec:
  groups:
    - name: gangcheck
      rules:
        - alert: GangcheckDown
          expr: absent(up{ {{- $ours -}} } == 1)
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No gangcheck replica answers, so gang workloads are refused."}
        - alert: GangcheckCertificateExpiring
          expr: gangcheck_certificate_expiry_timestamp_seconds{ {{- $ours -}} } - time() < 14 * 86400
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "gangcheck has no trusted certificate, or it expires within 14 days."}
        - alert: GangcheckCertificateUpkeepFailing
          expr: rate(gangcheck_certificate_failures_total{ {{- $ours -}} }[5m]) > 0
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "gangcheck cannot load or renew its certificate."}
        - alert: GangcheckClusterDataUnusable
          expr: gangcheck_cluster_data{ {{- $ours -}} ,gangcheck_cluster_data=~"stale|unreadable"} == 1
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "gangcheck skips the rules that need this source."}
        {{- if contains "yunikorn" (include "gangcheck.watched" .) }}
        - alert: GangcheckYuniKornNotFound
          expr: gangcheck_cluster_data{ {{- $ours -}} ,source="queues",gangcheck_cluster_data="absent"} == 1
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "YuniKorn's ConfigMaps are not in the namespace {{ .Values.watch.yunikornNamespace }}, so gangcheck skips its queue rules."}
        {{- end }}
        - alert: GangcheckSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(gangcheck_review_seconds_bucket{ {{- $ours -}} }[5m]))) > 0.25
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "gangcheck takes over 250 ms for more than 1% of reviews."}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: {{ quote .Release.Namespace }}
  name: {{ $name }}-dashboard
  {{- include "gangcheck.labelsAndAnnotations" (dict "root" . "labels" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  gangcheck.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
