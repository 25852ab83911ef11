apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 2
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
            requests: {cpu: 4, memory: 16Gi}
            limits: {nvidia.com/gpu: 4}
