{{- $families := include "gangcheck.families" . | fromYaml }}
{{- range $kind := list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "gangcheck.webhookMetadata" $ | nindent 2 }}
webhooks:
  {{- if eq $kind "Validating" }}
  {{- range $name, $family := $families }}
  {{- $enforcing := dict "root" $ "rules" $family.rules "path" "/validate" "modes" (list "enforce") }}
  {{- /* Enforcing takes two webhooks: each request goes to the one that fails closed, or to the one that fails open. */}}
  {{- $open := printf "%s && !(\n%s\n)" $family.relevant (indent 2 $family.closed) }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".enforce") "failurePolicy" "Fail" "condition" $family.closed) $enforcing) | nindent 2 }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".open") "failurePolicy" "Ignore" "condition" $open) $enforcing) | nindent 2 }}
  {{- include "gangcheck.webhook" (dict "root" $ "rules" $family.rules "name" (print $name ".warn") "path" "/validate/warn" "modes" (list "warn") "failurePolicy" "Ignore" "condition" $family.relevant) | nindent 2 }}
  {{- end }}
  {{- else if $.Values.schedulers.yunikorn }}
  {{- include "gangcheck.webhook" (dict "root" $ "rules" $families.pods.rules "name" "ask" "path" "/mutate" "modes" (list "enforce" "warn") "failurePolicy" "Ignore" "condition" $families.pods.mutated) | nindent 2 }}
  {{- end }}
{{- end }}
