{{- if include "gangcheck.monitor.enabled" . }}
{{- $name := include "gangcheck.monitor.name" . }}
{{- $monitor := include "gangcheck.monitor.values" . | fromYaml }}
{{- $metadata := include "gangcheck.monitor.metadata" (dict "root" .) }}
{{- $clusterMetadata := include "gangcheck.monitor.clusterMetadata" (dict "root" .) }}
{{- $port := 8080 }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $clusterMetadata | nindent 2 }}
rules:
  {{- include "gangcheck.monitor.watchRights" . | trim | nindent 2 }}
  {{- /* These are not in Roles, since Helm fails on a Role whose namespace does not exist. */}}
  {{- $configMaps := include "gangcheck.monitor.configMaps" . | splitList " " }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: {{ concat $configMaps (list (base $monitor.volcanoConfigMap) (base $monitor.autoscalerConfigMap)) | toJson }}
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $clusterMetadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: {{ $name }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- $metadata | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "gangcheck.monitor.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ $port }}, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- $metadata | nindent 2 }}
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "gangcheck.monitor.selector" . | nindent 6 }}
  template:
    metadata:
      {{- $annotations := merge (dict) ($monitor.podAnnotations | default dict) (.Values.podAnnotations | default dict) }}
      {{- include "gangcheck.monitor.labelsAndAnnotations" (dict "root" . "labels" .Values.podLabels "annotations" $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- /* Anti-affinity works both ways: with the webhook's, this pod would keep a replica off its node. */}}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity: {{ dict "nodeAffinity" . | toJson }}
      {{- end }}
      {{- with $monitor.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      securityContext:
        {{- include "gangcheck.podSecurityContext" . | nindent 8 }}
      containers:
        - name: monitor
          {{- include "gangcheck.container" . | nindent 10 }}
          args:
            - monitor
            - "--host={{ .Values.host }}"
            - --port={{ $port }}
            - --grace={{ $monitor.graceSeconds }}
            - --yunikorn-namespace={{ .Values.watch.yunikornNamespace }}
            - --volcano-configmap={{ $monitor.volcanoConfigMap }}
            - --autoscaler-configmap={{ $monitor.autoscalerConfigMap }}
          ports:
            - {name: metrics, containerPort: {{ $port }}}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
          resources:
            {{- toYaml $monitor.resources | nindent 12 }}
{{- end }}
