{{- if eq .Values.certificates.source "cert-manager" }}
{{- $name := include "gangcheck.name" . }}
{{- if not .Values.certificates.issuerRef }}
# A long-lived CA, so that renewing the leaf leaves caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: {{ quote .Release.Namespace }}
  name: {{ $name }}-root
  {{- include "gangcheck.labelsAndAnnotations" (dict "root" .) | nindent 2 }}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: {{ quote .Release.Namespace }}
  name: {{ $name }}-ca
  {{- include "gangcheck.labelsAndAnnotations" (dict "root" .) | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "gangcheck.metadata" . | nindent 2 }}
spec:
  secretName: {{ $name }}-serving
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "name" $name) | toJson }}
{{- end }}
