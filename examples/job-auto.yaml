apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: ml
spec:
  parallelism: 3
  template:
    metadata:
      labels:
        yunikorn.apache.org/queue: root.ml
      annotations:
        gangcheck.io/gang: auto
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: python:3.13
          resources:
            requests: {cpu: 500m, memory: 1Gi}
