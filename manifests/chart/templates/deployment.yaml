{{- $name := include "gangcheck.name" . }}
{{- $selfManaged := include "gangcheck.selfManaged" . }}
{{- $watched := include "gangcheck.watched" . }}
{{- $events := include "gangcheck.recordsEvents" . }}
{{- $owners := include "gangcheck.readsOwners" . }}
{{- $config := include "gangcheck.config" . }}
{{- $port := include "gangcheck.port" . }}
{{- if $config }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
data:
  gangcheck.yaml: {{ quote $config }}
---
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "gangcheck.selector" . | nindent 6 }}
  template:
    metadata:
      {{- $annotations := merge (dict "checksum/config" (sha256sum $config)) (.Values.podAnnotations | default dict) }}
      {{- include "gangcheck.labelsAndAnnotations" (dict "root" . "labels" .Values.podLabels "annotations" $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ not (empty (or $events $owners $selfManaged $watched)) }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 20 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "gangcheck.selector" . | nindent 14 }}
      securityContext:
        {{- include "gangcheck.podSecurityContext" . | nindent 8 }}
      containers:
        - name: gangcheck
          {{- include "gangcheck.container" . | nindent 10 }}
          args:
            - serve
            - "--host={{ .Values.host }}"
            - --port={{ $port }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}
            - --yunikorn-namespace={{ .Values.watch.yunikornNamespace }}
            {{- if $selfManaged }}
            - --service={{ .Release.Namespace }}/{{ $name }}
            {{- else }}
            - --cert=/etc/gangcheck/tls/tls.crt
            - --key=/etc/gangcheck/tls/tls.key
            {{- end }}
            {{- range compact (splitList " " $watched) }}
            - --watch={{ . }}
            {{- end }}
            {{- if and (contains "yunikorn" $watched) (not (include "gangcheck.watchesPods" .)) }}
            - --no-pod-watch
            {{- end }}
            - --{{ if not $events }}no-{{ end }}events
            - --{{ if not $owners }}no-{{ end }}read-owners
            {{- if $config }}
            - --config=/etc/gangcheck/config/gangcheck.yaml
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $port }}}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/gangcheck/tls, readOnly: true}
            {{- end }}
            {{- if $config }}
            - {name: config, mountPath: /etc/gangcheck/config, readOnly: true}
            {{- end }}
      volumes:
        # In memory, since the key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
        {{- if eq .Values.certificates.source "existing" }}
        - name: tls
          secret: {secretName: {{ required "certificates.secretName is required" .Values.certificates.secretName }}}
        {{- else if not $selfManaged }}
        - name: tls
          secret: {secretName: {{ $name }}-serving}
        {{- end }}
        {{- if $config }}
        - name: config
          configMap: {name: {{ $name }}}
        {{- end }}
