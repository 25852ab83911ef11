{{- $name := include "gangcheck.name" . }}
{{- $selfManaged := include "gangcheck.selfManaged" . }}
{{- $watched := include "gangcheck.watched" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
{{- if $selfManaged }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-tls]
    verbs: [get, create, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: {{ $name }}}
{{- end }}
{{- $events := include "gangcheck.recordsEvents" . }}
{{- $owners := include "gangcheck.readsOwners" . }}
{{- if or $events $owners $selfManaged $watched }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "gangcheck.clusterMetadata" . | nindent 2 }}
rules:
  {{- if $selfManaged }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
  {{- end }}
  {{- if $watched }}
  {{- /* The ConfigMaps are not in a Role, since their namespace need not exist yet. */}}
  {{- include "gangcheck.watchRights" . | trim | nindent 2 }}
  {{- end }}
  {{- if include "gangcheck.watchesPods" . }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- end }}
  {{- if $owners }}
  {{- include "gangcheck.ownerRights" . | trim | nindent 2 }}
  {{- /* A release from before this value has none, also after an upgrade with --reuse-values. */}}
  {{- if ne (toString (.Values.automaticGangs).volumes) "false" }}
  {{- include "gangcheck.storageRights" . | trim | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if $events }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "gangcheck.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: {{ $name }}}
{{- end }}
