namespace: ml
resources:
  - ../../base
patches:
  - path: workers.yaml
