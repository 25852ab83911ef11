queues: cluster/queues.yaml
