# A made-up cluster on YuniKorn for `gangcheck plan --from`, cut down to the fields that matter.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-1}
    status:
      allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
      conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-05T09:20:00Z"}]
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: yunikorn-configs, namespace: yunikorn}
    data:
      queues.yaml: |
        partitions:
          - name: default
            queues:
              - name: root
                submitacl: "*"
                queues:
                  - name: default
                  - name: etl
                  - name: ml
                    resources:
                      max: {vcore: 8}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: notebook
      namespace: ml
      creationTimestamp: "2026-01-05T08:00:00Z"
      labels: {yunikorn.apache.org/queue: root.ml}
    spec:
      schedulerName: yunikorn
      nodeName: node-1
      containers: [{name: main, resources: {requests: {cpu: "3"}}}]
    status: {phase: Running}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: retrain, namespace: ml}
    spec:
      schedule: 0 2 * * 0
      jobTemplate:
        spec:
          parallelism: 6
          template:
            metadata:
              labels: {yunikorn.apache.org/queue: root.ml}
              annotations: {gangcheck.io/gang: auto}
            spec:
              containers: [{name: main, resources: {requests: {cpu: "1"}}}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: backfill, namespace: data}
    spec:
      suspend: true
      parallelism: 2
      template:
        metadata:
          labels: {yunikorn.apache.org/queue: root.etl}
          annotations: {gangcheck.io/gang: auto}
        spec:
          containers: [{name: main, resources: {requests: {cpu: "1"}}}]
