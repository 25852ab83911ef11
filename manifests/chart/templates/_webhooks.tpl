{{/* One webhook. Takes root, family, name, path, modes, failurePolicy, condition and perhaps operations. */}}
{{- define "gangcheck.webhook" -}}
{{- $root := .root -}}
- name: {{ .name }}.gangcheck.io
  admissionReviewVersions: [v1]
  sideEffects: None{{ if and (ne .path "/mutate") (include "gangcheck.recordsEvents" $root) }}OnDryRun{{ end }}
  failurePolicy: {{ .failurePolicy }}
  timeoutSeconds: {{ .family.timeoutSeconds | default $root.Values.timeoutSeconds }}
  {{- if eq .path "/mutate" }}
  reinvocationPolicy: {{ .family.reinvocationPolicy }}
  {{- end }}
  clientConfig:
    service: {namespace: {{ quote $root.Release.Namespace }}, name: {{ include "gangcheck.name" $root }}, path: {{ .path }}, port: 443}
    {{- if eq $root.Values.certificates.source "existing" }}
    caBundle: {{ required "certificates.caBundle is required" $root.Values.certificates.caBundle | b64enc }}
    {{- end }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: {{ concat (list "kube-system" $root.Release.Namespace) $root.Values.excludedNamespaces | uniq | toJson }}
      - key: gangcheck.io/mode
        {{- if has ($root.Values.mode | default "off") .modes }}
        {{- $others := list "enforce" "warn" "off" }}
        {{- range .modes }}{{ $others = without $others . }}{{ end }}
        operator: NotIn
        values: {{ toJson $others }}
        {{- else }}
        operator: In
        values: {{ toJson .modes }}
        {{- end }}
  {{- with .family.label }}
  objectSelector:
    matchExpressions: [{key: {{ . }}, operator: Exists}]
  {{- end }}
  rules:
    {{- range $group, $resources := .family.rules }}
    - apiGroups: [{{ quote $group }}]
      apiVersions: ["*"]
      resources: {{ toJson $resources }}
      operations: [{{ $.operations | default "CREATE, UPDATE" }}]
      {{- /* A namespaceSelector lets every cluster-scoped object through, so only the default mode takes those. */}}
      scope: {{ has ($root.Values.mode | default "off") $.modes | ternary "*" "Namespaced" | quote }}
    {{- end }}
  matchConditions:
    - name: gang
      expression: |-
        {{- nindent 8 .condition }}
{{- end }}
