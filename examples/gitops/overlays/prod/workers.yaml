apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 10
