{{- $families := include "gangcheck.families" . | fromYaml }}
{{- range $kind := list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "gangcheck.webhookMetadata" $ | nindent 2 }}
webhooks:
  {{- range $name, $family := $families }}
  {{- $common := dict "root" $ "family" $family "failurePolicy" "Ignore" }}
  {{- if eq $kind "Validating" }}
  {{- $enforcing := merge (dict "path" "/validate" "modes" (list "enforce")) $common }}
  {{- $open := $family.relevant }}
  {{- /* Enforcing takes two webhooks: each request goes to the one that fails closed, or to the one that fails open. */}}
  {{- with $family.closed }}
  {{- $open = printf "%s && !(\n%s\n)" $open (indent 2 .) }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".enforce") "failurePolicy" "Fail" "condition" .) $enforcing) | nindent 2 }}
  {{- end }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".open") "condition" $open) $enforcing) | nindent 2 }}
  {{- with $family.deleted }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".keep") "operations" "DELETE" "condition" .) $enforcing) | nindent 2 }}
  {{- end }}
  {{- include "gangcheck.webhook" (merge (dict "name" (print $name ".warn") "path" "/validate/warn" "modes" (list "warn") "condition" $family.relevant) $common) | nindent 2 }}
  {{- else if and $family.mutator $.Values.schedulers.yunikorn }}
  {{- include "gangcheck.webhook" (merge (dict "name" $family.mutator "path" "/mutate" "modes" (list "enforce" "warn") "condition" $family.mutated) $common) | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
