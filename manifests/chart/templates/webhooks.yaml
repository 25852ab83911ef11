{{- $on := .Values.schedulers }}
{{- $kinds := .Files.Get "kinds.yaml" | fromYaml }}
{{- $changed := include "gangcheck.changedCondition" . }}
{{- $pods := dict "rules" (dict "" (list "pods")) "conditions" (dict "gang-annotations" (include "gangcheck.builtinCondition" (dict "root" . "places" (list "")))) }}
{{- $families := dict }}
{{- if or $on.yunikorn $on.volcano }}
{{- $_ := set $families "pods" $pods }}
{{- $_ = set $families "workloads" (dict
  "rules" (dict "apps" (list "deployments" "replicasets" "statefulsets" "daemonsets") "batch" (list "jobs" "cronjobs"))
  "conditions" (dict "gang-annotations" (include "gangcheck.builtinCondition" (dict "root" . "places" (list "" ".?spec.?template" ".?spec.?jobTemplate" ".?spec.?jobTemplate.?spec.?template"))))) }}
{{- end }}
{{- if $on.yunikorn }}
{{- $_ := set $families "operators" (dict
  "rules" $kinds.yunikorn
  "conditions" (dict "changed" $changed "gang-annotations" (include "gangcheck.operatorCondition" .))) }}
{{- end }}
{{- $groups := dict }}
{{- range $scheduler, $resources := omit $kinds "yunikorn" }}
{{- if get $on $scheduler }}{{ $_ := merge $groups $resources }}{{ end }}
{{- end }}
{{- if $groups }}
{{- $_ := set $families "podgroups" (dict "rules" $groups "conditions" (dict "changed" "oldObject == null || object.?spec != oldObject.?spec")) }}
{{- end }}
{{- range $kind := list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "gangcheck.webhookMetadata" $ | nindent 2 }}
webhooks:
  {{- if eq $kind "Validating" }}
  {{- range $name, $family := $families }}
  {{- include "gangcheck.webhook" (merge (dict "root" $ "name" (print $name ".enforce") "path" "/validate" "modes" (list "enforce") "failurePolicy" "Fail") $family) | nindent 2 }}
  {{- include "gangcheck.webhook" (merge (dict "root" $ "name" (print $name ".warn") "path" "/validate/warn" "modes" (list "warn") "failurePolicy" "Ignore") $family) | nindent 2 }}
  {{- end }}
  {{- else if $on.yunikorn }}
  {{- include "gangcheck.webhook" (merge (dict "root" $ "name" "ask" "path" "/mutate" "modes" (list "enforce" "warn") "failurePolicy" "Ignore") $pods) | nindent 2 }}
  {{- end }}
{{- end }}
