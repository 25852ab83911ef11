# A made-up cluster for `gangcheck why --from`, cut down to the fields that matter.
# The Volcano Job train waits in a queue of which the pod notebook holds most.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-1}
    status:
      allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
      conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-05T09:20:00Z"}]
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: research}
    spec: {capability: {cpu: "8"}}
    status: {state: Open}
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata: {name: notebook, namespace: lab, creationTimestamp: "2026-01-05T08:00:00Z"}
    spec: {queue: research, minMember: 1, minResources: {cpu: "6"}}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: notebook
      namespace: lab
      creationTimestamp: "2026-01-05T08:00:00Z"
      annotations: {scheduling.k8s.io/group-name: notebook}
    spec:
      schedulerName: volcano
      nodeName: node-1
      containers: [{name: main, resources: {requests: {cpu: "6"}}}]
    status: {phase: Running}
  - apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: train, namespace: ml, uid: "1", creationTimestamp: "2026-01-05T09:00:00Z"}
    spec:
      schedulerName: volcano
      queue: research
      tasks:
        - name: worker
          replicas: 4
          template:
            spec:
              containers: [{name: main, resources: {requests: {cpu: "1"}}}]
    status: {state: {phase: Pending}}
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata:
      name: train-1
      namespace: ml
      creationTimestamp: "2026-01-05T09:00:00Z"
      ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: train, uid: "1", controller: true}]
    spec: {queue: research, minMember: 4, minResources: {cpu: "4"}}
    status: {phase: Pending}
  - apiVersion: v1
    kind: Event
    metadata: {name: train-1.1, namespace: ml}
    involvedObject: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, name: train-1, namespace: ml}
    type: Normal
    reason: Unschedulable
    message: "queue resource quota insufficient: insufficient cpu"
    source: {component: volcano}
    lastTimestamp: "2026-01-05T09:20:00Z"
