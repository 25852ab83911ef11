apiVersion: v2
name: gangcheck
description: Admission webhook for gang-scheduled workloads on YuniKorn and Volcano
type: application
version: 0.3.0
appVersion: "0.3.0"
# matchConditions
kubeVersion: ">=1.30.0-0"
