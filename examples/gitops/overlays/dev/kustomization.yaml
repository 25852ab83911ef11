namespace: ml-dev
resources:
  - ../../base
