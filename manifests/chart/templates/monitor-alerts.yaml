{{- if include "gangcheck.monitor.enabled" . }}
{{- $metadata := include "gangcheck.monitor.metadata" (dict "root" . "labels" .Values.monitoring.labels) }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gangcheck.monitor.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      # The label `namespace` names the gang's namespace, not the monitor's.
      honorLabels: true
{{- end }}
{{- if .Values.monitoring.alerts }}
{{- $job := printf "job=%q" (include "gangcheck.monitor.name" .) }}
{{- $sees := printf "gangcheck_monitor_blind{%s} == 0" $job }}
{{- $byQueue := "job, namespace, scheduler, queue" }}
{{- $byCause := print $byQueue ", cause" }}
{{- $wait := include "gangcheck.monitor.gangSeries" (dict "by" $byQueue "series" (printf "gangcheck_gang_oldest_wait_seconds{%s}" $job)) }}
{{- $gangs := dict }}
{{- range $key, $matchers := dict
  "stuck" (printf `state="waiting", cause=~%q` (include "gangcheck.monitor.causesThatNeedAction" .))
  "maybeNew" `state="waiting", cause=~"scheduler-silent|missing-pod-group|volume"`
  "lost" `state="lost"`
  "failed" `state="failed"` }}
{{- $_ := set $gangs $key (include "gangcheck.monitor.gangSeries" (dict "by" $byCause "series" (printf "gangcheck_gangs{%s, %s}" $job $matchers))) }}
{{- end }}
{{- /* A blind monitor reports no gangs. That must not resolve an alert, which would then page a second time. */}}
{{- $orStillFiring := printf `or (max by (%s) (ALERTS{%s, alertname="%%s", alertstate="firing"}) unless on () (%s))` $byCause $job $sees }}
{{- $minutes := int (.Values.monitoring.longWaitMinutes | default 60) }}
{{- $see := "Run: gangcheck why -n {{ $labels.namespace }}" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- $metadata | nindent 2 }}
spec:
  groups:
    - name: gangcheck-monitor
      rules:
        - alert: GangStuck
          {{- /* Every new gang has one of the `maybeNew` causes for a moment, so a busy queue always has some. */}}
          expr: |-
            {{ $gangs.stuck }}
            unless ({{ $gangs.maybeNew }} and on ({{ $byQueue }}) {{ $wait }} < 300)
            {{ printf $orStillFiring "GangStuck" }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ `"A gang in {{ $labels.namespace }} waits for a cause that waiting cannot cure: {{ $labels.cause }}."` }}
            description: {{ quote $see }}
        - alert: GangWaitingTooLong
          expr: |-
            {{ $wait }} > {{ $minutes }} * 60
            {{ printf $orStillFiring "GangWaitingTooLong" }}
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "A gang in {{ `{{ $labels.namespace }}` }} has waited for over {{ $minutes }} minutes."
            description: {{ quote $see }}
        - alert: GangLost
          expr: |-
            {{ $gangs.lost }}
            {{ printf $orStillFiring "GangLost" }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ `"A workload in {{ $labels.namespace }} runs without its gang: {{ $labels.cause }}."` }}
            description: {{ quote $see }}
        - alert: GangFailed
          expr: |-
            {{ $gangs.failed }}
            {{ printf $orStillFiring "GangFailed" }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ `"The scheduler has failed a gang in {{ $labels.namespace }}: {{ $labels.cause }}."` }}
            description: {{ quote $see }}
        - alert: GangcheckMonitorBlind
          {{- /* One alert covers blind and absent, since a monitor in a crash loop is neither for long. */}}
          expr: absent({{ $sees }})
          for: 5m
          labels: {severity: warning, namespace: {{ quote .Release.Namespace }}}
          annotations:
            summary: No gangcheck monitor sees the cluster, so no new alert about a gang can fire.
        - alert: GangcheckMonitorPartlyBlind
          expr: |-
            (
              min by (source) (max by (instance, source) (gangcheck_monitor_watch{ {{- $job }}, state=~"stale|unreadable"})) == 1
              {{- if .Values.schedulers.volcano }}
              or (
                min by (source) (gangcheck_monitor_watch{ {{- $job }}, source="volcano-configmap", state="absent"}) == 1
                and on () gangcheck_monitor_watch{ {{- $job }}, source="queues.scheduling.volcano.sh", state="usable"} == 1
              )
              {{- end }}
            ) and on () {{ $sees }}
          for: 15m
          labels: {severity: warning, namespace: {{ quote .Release.Namespace }}}
          annotations:
            summary: {{ `"The gangcheck monitor cannot read {{ $labels.source }}, so it may miss gangs or their causes."` }}
{{- end }}
{{- end }}
