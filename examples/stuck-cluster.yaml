# A made-up cluster on YuniKorn for `gangcheck why --from`, cut down to the fields that matter.
# The Job train waits for room in its queue, and the Job tune selects a node pool that does not exist.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-1, labels: {pool: general}}
    status:
      allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
      conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-05T09:05:00Z"}]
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
                  - name: ml
                    resources:
                      max: {vcore: 8}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: notebook
      namespace: lab
      creationTimestamp: "2026-01-05T08:00:00Z"
      labels: {yunikorn.apache.org/queue: root.ml}
    spec:
      schedulerName: yunikorn
      nodeName: node-1
      containers: [{name: main, resources: {requests: {cpu: "6"}}}]
    status: {phase: Running}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: train, namespace: ml, uid: "1", creationTimestamp: "2026-01-05T09:00:00Z"}
    spec:
      parallelism: 2
      template:
        metadata:
          labels: &train-labels {yunikorn.apache.org/app-id: train, yunikorn.apache.org/queue: root.ml}
          annotations: &train-gang
            yunikorn.apache.org/task-group-name: workers
            yunikorn.apache.org/task-groups: '[{"name": "workers", "minMember": 2, "minResource": {"cpu": "2"}}]'
        spec: &train-spec
          schedulerName: yunikorn
          containers: [{name: main, resources: {requests: {cpu: "2"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: train-0
      uid: train-0
      namespace: ml
      creationTimestamp: "2026-01-05T09:00:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: "1", controller: true}]
      labels: *train-labels
      annotations: *train-gang
    spec: *train-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: train-1
      uid: train-1
      namespace: ml
      creationTimestamp: "2026-01-05T09:00:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: "1", controller: true}]
      labels: *train-labels
      annotations: *train-gang
    spec: *train-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tg-train-workers-0
      namespace: ml
      creationTimestamp: "2026-01-05T09:00:00Z"
      ownerReferences: [{apiVersion: v1, kind: Pod, name: train-0, uid: train-0}]
      labels: *train-labels
      annotations: {internal.yunikorn.apache.org/placeholder: "true", yunikorn.apache.org/task-group-name: workers}
    spec: {<<: *train-spec, nodeName: node-1}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tg-train-workers-1
      namespace: ml
      creationTimestamp: "2026-01-05T09:00:00Z"
      ownerReferences: [{apiVersion: v1, kind: Pod, name: train-0, uid: train-0}]
      labels: *train-labels
      annotations: {internal.yunikorn.apache.org/placeholder: "true", yunikorn.apache.org/task-group-name: workers}
    spec: *train-spec
    status: {phase: Pending}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: tune, namespace: ml, uid: "2", creationTimestamp: "2026-01-05T09:03:00Z"}
    spec:
      parallelism: 2
      template:
        metadata:
          labels: &tune-labels {yunikorn.apache.org/app-id: tune, yunikorn.apache.org/queue: root.ml}
          annotations: &tune-gang
            yunikorn.apache.org/task-group-name: workers
            yunikorn.apache.org/task-groups: '[{"name": "workers", "minMember": 2, "minResource": {"cpu": "1"}, "nodeSelector": {"pool": "genral"}}]'
        spec: &tune-spec
          schedulerName: yunikorn
          nodeSelector: {pool: genral}
          containers: [{name: main, resources: {requests: {cpu: "1"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tune-0
      uid: tune-0
      namespace: ml
      creationTimestamp: "2026-01-05T09:03:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune, uid: "2", controller: true}]
      labels: *tune-labels
      annotations: *tune-gang
    spec: *tune-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tune-1
      uid: tune-1
      namespace: ml
      creationTimestamp: "2026-01-05T09:03:00Z"
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune, uid: "2", controller: true}]
      labels: *tune-labels
      annotations: *tune-gang
    spec: *tune-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tg-tune-workers-0
      namespace: ml
      creationTimestamp: "2026-01-05T09:03:00Z"
      ownerReferences: [{apiVersion: v1, kind: Pod, name: tune-0, uid: tune-0}]
      labels: *tune-labels
      annotations: {internal.yunikorn.apache.org/placeholder: "true", yunikorn.apache.org/task-group-name: workers}
    spec: *tune-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: tg-tune-workers-1
      namespace: ml
      creationTimestamp: "2026-01-05T09:03:00Z"
      ownerReferences: [{apiVersion: v1, kind: Pod, name: tune-0, uid: tune-0}]
      labels: *tune-labels
      annotations: {internal.yunikorn.apache.org/placeholder: "true", yunikorn.apache.org/task-group-name: workers}
    spec: *tune-spec
    status: {phase: Pending}
  - apiVersion: v1
    kind: Event
    metadata: {name: tg-tune-workers-0.1, namespace: ml}
    involvedObject: {apiVersion: v1, kind: Pod, name: tg-tune-workers-0, namespace: ml}
    type: Warning
    reason: FailedScheduling
    message: node(s) didn't match Pod's node affinity/selector
    source: {component: yunikorn}
    lastTimestamp: "2026-01-05T09:05:00Z"
