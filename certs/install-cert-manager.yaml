# Made from manifests/chart by `make generated`. Name your own image, then: kubectl apply -f install-cert-manager.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: gangcheck
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: gangcheck/templates/service.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gangcheck
      app.kubernetes.io/instance: "gangcheck"
---
# Source: gangcheck/templates/monitor.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "gangcheck"
  name: gangcheck-monitor
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck-monitor
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
---
# Source: gangcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gangcheck-monitor
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck-monitor
rules:
  - apiGroups: [""]
    resources: [pods, namespaces, limitranges, resourcequotas, events, nodes, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: ["jobset.x-k8s.io"]
    resources: [jobsets]
    verbs: [list, watch]
  - apiGroups: ["sparkoperator.k8s.io"]
    resources: [sparkapplications, scheduledsparkapplications]
    verbs: [list, watch]
  - apiGroups: ["spark.apache.org"]
    resources: [sparkapplications]
    verbs: [list, watch]
  - apiGroups: ["spark.stackable.tech"]
    resources: [sparkapplications]
    verbs: [list, watch]
  - apiGroups: ["ray.io"]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [list, watch]
  - apiGroups: ["kubeflow.org"]
    resources: [pytorchjobs, tfjobs, mpijobs, xgboostjobs, paddlejobs, jaxjobs, mxjobs]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [trainjobs, trainingruntimes, clustertrainingruntimes]
    verbs: [list, watch]
  - apiGroups: ["leaderworkerset.x-k8s.io"]
    resources: [leaderworkersets]
    verbs: [list, watch]
  - apiGroups: ["batch.volcano.sh"]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: ["scheduling.volcano.sh"]
    resources: [queues, podgroups]
    verbs: [list, watch]
  - apiGroups: ["scheduling.x-k8s.io"]
    resources: [podgroups]
    verbs: [list, watch]
  - apiGroups: ["scheduling.sigs.k8s.io"]
    resources: [podgroups]
    verbs: [list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [podgroups, priorityclasses]
    verbs: [list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: ["karpenter.sh"]
    resources: [nodepools, nodeclaims]
    verbs: [list, watch]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["yunikorn-defaults","yunikorn-configs","volcano-scheduler-configmap","cluster-autoscaler-status"]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [trainingruntimes]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [clustertrainingruntimes]
    verbs: [list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: ["scheduling.volcano.sh"]
    resources: [queues]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
    resourceNames: [yunikorn-defaults, yunikorn-configs]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [statefulsets]
    verbs: [get]
  - apiGroups: ["batch"]
    resources: [jobs]
    verbs: [get]
  - apiGroups: ["jobset.x-k8s.io"]
    resources: [jobsets]
    verbs: [get]
  - apiGroups: ["kubeflow.org"]
    resources: [pytorchjobs, tfjobs, mpijobs, xgboostjobs, paddlejobs, jaxjobs, mxjobs]
    verbs: [get]
  - apiGroups: ["leaderworkerset.x-k8s.io"]
    resources: [leaderworkersets]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list]
  - apiGroups: ["storage.k8s.io"]
    resources: [storageclasses]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
# Source: gangcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gangcheck-monitor
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck-monitor
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gangcheck-monitor}
subjects:
  - {kind: ServiceAccount, namespace: "gangcheck", name: gangcheck-monitor}
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gangcheck}
subjects:
  - {kind: ServiceAccount, namespace: "gangcheck", name: gangcheck}
---
# Source: gangcheck/templates/monitor.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "gangcheck"
  name: gangcheck-monitor
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck-monitor
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: gangcheck-monitor
    app.kubernetes.io/instance: "gangcheck"
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Source: gangcheck/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  selector:
    app.kubernetes.io/name: gangcheck
    app.kubernetes.io/instance: "gangcheck"
  ports:
    - {name: https, port: 443, targetPort: https}
---
# Source: gangcheck/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: gangcheck
      app.kubernetes.io/instance: "gangcheck"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: gangcheck
        app.kubernetes.io/name: gangcheck
      annotations:
        checksum/config: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    spec:
      serviceAccountName: gangcheck
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gangcheck
              app.kubernetes.io/instance: "gangcheck"
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gangcheck
          image: localhost/gangcheck:0.3.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          command: [gangcheck]
          args:
            - serve
            - "--host=0.0.0.0"
            - --port=10250
            - --shutdown-delay=10
            - --yunikorn-namespace=yunikorn
            - --cert=/etc/gangcheck/tls/tls.crt
            - --key=/etc/gangcheck/tls/tls.key
            - --watch=yunikorn
            - --watch=volcano
            - --watch=coscheduling
            - --events
            - --read-owners
          ports:
            - {name: https, containerPort: 10250}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/gangcheck/tls, readOnly: true}
      volumes:
        # In memory, since the key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
        - name: tls
          secret: {secretName: gangcheck-serving}
---
# Source: gangcheck/templates/monitor.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "gangcheck"
  name: gangcheck-monitor
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck-monitor
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: gangcheck-monitor
      app.kubernetes.io/instance: "gangcheck"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: gangcheck
        app.kubernetes.io/name: gangcheck-monitor
    spec:
      serviceAccountName: gangcheck-monitor
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: monitor
          image: localhost/gangcheck:0.3.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          command: [gangcheck]
          args:
            - monitor
            - "--host=0.0.0.0"
            - --port=8080
            - --grace=60
            - --yunikorn-namespace=yunikorn
            - --volcano-configmap=volcano-system/volcano-scheduler-configmap
            - --autoscaler-configmap=kube-system/cluster-autoscaler-status
          ports:
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 256Mi
---
# Source: gangcheck/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: gangcheck/gangcheck
webhooks:
  - name: placeholders.ask.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 1
    reinvocationPolicy: Never
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /mutate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["off"]
    objectSelector:
      matchExpressions: [{key: yunikorn.apache.org/app-id, operator: Exists}]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          )
  - name: ask.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /mutate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["off"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          has(object.metadata.annotations) && (
            'yunikorn.apache.org/task-groups' in object.metadata.annotations ||
            'gangcheck.io/gang' in object.metadata.annotations ||
            'gangcheck.io/placeholder-ask' in object.metadata.annotations ||
            'gangcheck.io/task-group-asks' in object.metadata.annotations ||
            false
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          ) && !(
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          )
---
# Source: gangcheck/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: gangcheck/gangcheck
webhooks:
  - name: operators.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["pytorchjobs","tfjobs","mpijobs","xgboostjobs","paddlejobs","jaxjobs","mxjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices","raycronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["queues"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["spark.apache.org"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["spark.stackable.tech"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications","scheduledsparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainjobs","trainingruntimes","clustertrainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          !(
            has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
            object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
          ) && (
            { // Where each kind holds annotations, as steps from its root.
              'jobset.x-k8s.io/JobSet': ['metadata/annotations////////', 'spec/replicatedJobs///*/template/spec/template/metadata/annotations'],
              'sparkoperator.k8s.io/SparkApplication': ['metadata/annotations////////', 'spec/driver/annotations///////', 'spec/driver/template/metadata//annotations////', 'spec/executor/annotations///////', 'spec/executor/template/metadata//annotations////', 'spec/sparkConf////////'],
              'sparkoperator.k8s.io/ScheduledSparkApplication': ['metadata/annotations////////', 'spec/template/driver/annotations//////', 'spec/template/driver/template//metadata/annotations///', 'spec/template/executor/annotations//////', 'spec/template/executor/template//metadata/annotations///', 'spec/template/sparkConf///////'],
              'spark.apache.org/SparkApplication': ['metadata/annotations////////', 'spec/driverSpec/podTemplateSpec/metadata//annotations////', 'spec/executorSpec/podTemplateSpec/metadata//annotations////', 'spec/sparkConf////////'],
              'spark.stackable.tech/SparkApplication': ['metadata/annotations////////', 'spec/job/podOverrides/metadata//annotations////', 'spec/driver/podOverrides/metadata//annotations////', 'spec/executor/podOverrides/metadata//annotations////', 'spec/sparkConf////////'],
              'ray.io/RayCluster': ['metadata/annotations////////', 'spec/headGroupSpec/template/metadata//annotations////', 'spec/workerGroupSpecs///*/template/metadata/annotations//'],
              'ray.io/RayJob': ['metadata/annotations////////', 'spec/rayClusterSpec/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterSpec/workerGroupSpecs//*/template/metadata/annotations//', 'spec/submitterPodTemplate/metadata/annotations//////'],
              'ray.io/RayService': ['metadata/annotations////////', 'spec/rayClusterConfig/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterConfig/workerGroupSpecs//*/template/metadata/annotations//'],
              'ray.io/RayCronJob': ['metadata/annotations////////', 'spec/jobTemplate/rayClusterSpec/headGroupSpec//template/metadata/annotations//', 'spec/jobTemplate/rayClusterSpec/workerGroupSpecs/*/template/metadata/annotations//', 'spec/jobTemplate/submitterPodTemplate/metadata//annotations////'],
              'kubeflow.org/PyTorchJob': ['metadata/annotations////////', 'spec/pytorchReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/TFJob': ['metadata/annotations////////', 'spec/tfReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/MPIJob': ['metadata/annotations////////', 'spec/mpiReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/XGBoostJob': ['metadata/annotations////////', 'spec/xgbReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/PaddleJob': ['metadata/annotations////////', 'spec/paddleReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/JAXJob': ['metadata/annotations////////', 'spec/jaxReplicaSpecs///*/template/metadata/annotations//'],
              'kubeflow.org/MXJob': ['metadata/annotations////////', 'spec/mxReplicaSpecs///*/template/metadata/annotations//'],
              'trainer.kubeflow.org/TrainJob': ['metadata/annotations////////', 'spec/podTemplateOverrides///*/metadata/annotations///'],
              'trainer.kubeflow.org/TrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],
              'trainer.kubeflow.org/ClusterTrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],
              'leaderworkerset.x-k8s.io/LeaderWorkerSet': ['metadata/annotations////////', 'spec/leaderWorkerTemplate/leaderTemplate/metadata//annotations////', 'spec/leaderWorkerTemplate/workerTemplate/metadata//annotations////'],
              'scheduling.volcano.sh/Queue': ['metadata/annotations////////'],
            }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
              .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
              .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
              .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
              .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
              .map(n, p[4] == '' ? [n] : type(n) != list && type(n) != map || size(n) > 200 ? [] : n.map(e, type(n) == map ? n[e] : e))[0]
              .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
              .map(n, p[6] == '' ? n : type(n) == map && p[6] in n ? n[p[6]] : 0)
              .map(n, p[7] == '' ? n : type(n) == map && p[7] in n ? n[p[7]] : 0)
              .map(n, p[8] == '' ? n : type(n) == map && p[8] in n ? n[p[8]] : 0)
              .map(n, p[9] == '' ? n : type(n) == map && p[9] in n ? n[p[9]] : 0)
              .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'spark.kubernetes.driver.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.driver.annotation.gangcheck.io/gang', 'spark.kubernetes.driver.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.driver.annotation.gangcheck.io/task-group-asks', 'spark.kubernetes.executor.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.executor.annotation.gangcheck.io/gang', 'spark.kubernetes.executor.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.executor.annotation.gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', 'spark.kubernetes.driver.annotation.scheduling.volcano.sh/group-min-member', 'spark.kubernetes.executor.annotation.scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
            )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))) ||
            request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])) ||
            request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] && [[object, oldObject].map(o, o != null && [(type(o.?spec.orValue(0)) == map ? o.?spec.?template.orValue(0) : 0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])) ||
            request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService'] && [[object, oldObject].map(o, o != null && [(type(o.?metadata.orValue(0)) == map ? o.?metadata.?labels.orValue(0) : 0)].exists(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n))].exists(on, on[0] && !(on[1])) ||
            request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'podGroupPolicy' in n))].exists(on, on[0] && !(on[1] && !(object.?spec.?podGroupPolicy != oldObject.?spec.?podGroupPolicy)))
          )
  - name: operators.open.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["pytorchjobs","tfjobs","mpijobs","xgboostjobs","paddlejobs","jaxjobs","mxjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices","raycronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["queues"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["spark.apache.org"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["spark.stackable.tech"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications","scheduledsparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainjobs","trainingruntimes","clustertrainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec ||
            object.metadata.?labels != oldObject.metadata.?labels ||
            object.metadata.?annotations != oldObject.metadata.?annotations
          ) && !(
            !(
              has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
              object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
            ) && (
              { // Where each kind holds annotations, as steps from its root.
                'jobset.x-k8s.io/JobSet': ['metadata/annotations////////', 'spec/replicatedJobs///*/template/spec/template/metadata/annotations'],
                'sparkoperator.k8s.io/SparkApplication': ['metadata/annotations////////', 'spec/driver/annotations///////', 'spec/driver/template/metadata//annotations////', 'spec/executor/annotations///////', 'spec/executor/template/metadata//annotations////', 'spec/sparkConf////////'],
                'sparkoperator.k8s.io/ScheduledSparkApplication': ['metadata/annotations////////', 'spec/template/driver/annotations//////', 'spec/template/driver/template//metadata/annotations///', 'spec/template/executor/annotations//////', 'spec/template/executor/template//metadata/annotations///', 'spec/template/sparkConf///////'],
                'spark.apache.org/SparkApplication': ['metadata/annotations////////', 'spec/driverSpec/podTemplateSpec/metadata//annotations////', 'spec/executorSpec/podTemplateSpec/metadata//annotations////', 'spec/sparkConf////////'],
                'spark.stackable.tech/SparkApplication': ['metadata/annotations////////', 'spec/job/podOverrides/metadata//annotations////', 'spec/driver/podOverrides/metadata//annotations////', 'spec/executor/podOverrides/metadata//annotations////', 'spec/sparkConf////////'],
                'ray.io/RayCluster': ['metadata/annotations////////', 'spec/headGroupSpec/template/metadata//annotations////', 'spec/workerGroupSpecs///*/template/metadata/annotations//'],
                'ray.io/RayJob': ['metadata/annotations////////', 'spec/rayClusterSpec/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterSpec/workerGroupSpecs//*/template/metadata/annotations//', 'spec/submitterPodTemplate/metadata/annotations//////'],
                'ray.io/RayService': ['metadata/annotations////////', 'spec/rayClusterConfig/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterConfig/workerGroupSpecs//*/template/metadata/annotations//'],
                'ray.io/RayCronJob': ['metadata/annotations////////', 'spec/jobTemplate/rayClusterSpec/headGroupSpec//template/metadata/annotations//', 'spec/jobTemplate/rayClusterSpec/workerGroupSpecs/*/template/metadata/annotations//', 'spec/jobTemplate/submitterPodTemplate/metadata//annotations////'],
                'kubeflow.org/PyTorchJob': ['metadata/annotations////////', 'spec/pytorchReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/TFJob': ['metadata/annotations////////', 'spec/tfReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/MPIJob': ['metadata/annotations////////', 'spec/mpiReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/XGBoostJob': ['metadata/annotations////////', 'spec/xgbReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/PaddleJob': ['metadata/annotations////////', 'spec/paddleReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/JAXJob': ['metadata/annotations////////', 'spec/jaxReplicaSpecs///*/template/metadata/annotations//'],
                'kubeflow.org/MXJob': ['metadata/annotations////////', 'spec/mxReplicaSpecs///*/template/metadata/annotations//'],
                'trainer.kubeflow.org/TrainJob': ['metadata/annotations////////', 'spec/podTemplateOverrides///*/metadata/annotations///'],
                'trainer.kubeflow.org/TrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],
                'trainer.kubeflow.org/ClusterTrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],
                'leaderworkerset.x-k8s.io/LeaderWorkerSet': ['metadata/annotations////////', 'spec/leaderWorkerTemplate/leaderTemplate/metadata//annotations////', 'spec/leaderWorkerTemplate/workerTemplate/metadata//annotations////'],
                'scheduling.volcano.sh/Queue': ['metadata/annotations////////'],
              }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
                .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
                .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
                .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
                .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
                .map(n, p[4] == '' ? [n] : type(n) != list && type(n) != map || size(n) > 200 ? [] : n.map(e, type(n) == map ? n[e] : e))[0]
                .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
                .map(n, p[6] == '' ? n : type(n) == map && p[6] in n ? n[p[6]] : 0)
                .map(n, p[7] == '' ? n : type(n) == map && p[7] in n ? n[p[7]] : 0)
                .map(n, p[8] == '' ? n : type(n) == map && p[8] in n ? n[p[8]] : 0)
                .map(n, p[9] == '' ? n : type(n) == map && p[9] in n ? n[p[9]] : 0)
                .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'spark.kubernetes.driver.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.driver.annotation.gangcheck.io/gang', 'spark.kubernetes.driver.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.driver.annotation.gangcheck.io/task-group-asks', 'spark.kubernetes.executor.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.executor.annotation.gangcheck.io/gang', 'spark.kubernetes.executor.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.executor.annotation.gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', 'spark.kubernetes.driver.annotation.scheduling.volcano.sh/group-min-member', 'spark.kubernetes.executor.annotation.scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
              )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))) ||
              request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])) ||
              request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] && [[object, oldObject].map(o, o != null && [(type(o.?spec.orValue(0)) == map ? o.?spec.?template.orValue(0) : 0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])) ||
              request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService'] && [[object, oldObject].map(o, o != null && [(type(o.?metadata.orValue(0)) == map ? o.?metadata.?labels.orValue(0) : 0)].exists(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n))].exists(on, on[0] && !(on[1])) ||
              request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'podGroupPolicy' in n))].exists(on, on[0] && !(on[1] && !(object.?spec.?podGroupPolicy != oldObject.?spec.?podGroupPolicy)))
            )
          )
  - name: operators.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["pytorchjobs","tfjobs","mpijobs","xgboostjobs","paddlejobs","jaxjobs","mxjobs"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices","raycronjobs"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["queues"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["spark.apache.org"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["spark.stackable.tech"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications","scheduledsparkapplications"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainjobs","trainingruntimes","clustertrainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec ||
            object.metadata.?labels != oldObject.metadata.?labels ||
            object.metadata.?annotations != oldObject.metadata.?annotations
          )
  - name: placeholders.open.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 1
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    objectSelector:
      matchExpressions: [{key: yunikorn.apache.org/app-id, operator: Exists}]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          )
  - name: placeholders.keep.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 1
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    objectSelector:
      matchExpressions: [{key: yunikorn.apache.org/app-id, operator: Exists}]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [DELETE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'] &&
          oldObject.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].hasValue()
  - name: placeholders.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 1
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    objectSelector:
      matchExpressions: [{key: yunikorn.apache.org/app-id, operator: Exists}]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
    matchConditions:
      - name: gang
        expression: |-
          (
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          )
  - name: podgroups.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.sigs.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            !(
              has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
              object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'] || owner.?controller.orValue(false)) || oldObject != null && has(object.status) && object.?status != oldObject.?status
            ) || [object].exists(o, false ||
            request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [(type(o.?spec.orValue(0)) == map ? o.?spec.?minResources.orValue(0) : 0)].exists(n, type(n) == map && (size(n) > 200 || n.exists(k, type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0))))
          ) && (
            { // Where each kind holds annotations, as steps from its root.
              'batch.volcano.sh/Job': ['metadata/annotations//////', 'spec/tasks///*/template/metadata/annotations'],
              'batch.volcano.sh/CronJob': ['metadata/annotations//////', 'spec/jobTemplate/spec/tasks/*/template/metadata/annotations'],
              'scheduling.volcano.sh/PodGroup': ['metadata/annotations//////'],
              'scheduling.x-k8s.io/PodGroup': ['metadata/annotations//////'],
              'scheduling.sigs.k8s.io/PodGroup': ['metadata/annotations//////'],
              'scheduling.k8s.io/PodGroup': ['metadata/annotations//////'],
            }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
              .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
              .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
              .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
              .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
              .map(n, p[4] == '' ? [n] : type(n) != list && type(n) != map || size(n) > 200 ? [] : n.map(e, type(n) == map ? n[e] : e))[0]
              .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
              .map(n, p[6] == '' ? n : type(n) == map && p[6] in n ? n[p[6]] : 0)
              .map(n, p[7] == '' ? n : type(n) == map && p[7] in n ? n[p[7]] : 0)
              .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
            )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))) ||
            request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job', 'batch.volcano.sh/CronJob'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1])) ||
            request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))) ||
            request.kind.group + '/' + request.kind.kind in ['scheduling.x-k8s.io/PodGroup', 'scheduling.sigs.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))) ||
            request.kind.group + '/' + request.kind.kind in ['scheduling.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec)))
          )
  - name: podgroups.open.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.sigs.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["scheduling.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec
          ) && !(
            (
              !(
                has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
                object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'] || owner.?controller.orValue(false)) || oldObject != null && has(object.status) && object.?status != oldObject.?status
              ) || [object].exists(o, false ||
              request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [(type(o.?spec.orValue(0)) == map ? o.?spec.?minResources.orValue(0) : 0)].exists(n, type(n) == map && (size(n) > 200 || n.exists(k, type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0))))
            ) && (
              { // Where each kind holds annotations, as steps from its root.
                'batch.volcano.sh/Job': ['metadata/annotations//////', 'spec/tasks///*/template/metadata/annotations'],
                'batch.volcano.sh/CronJob': ['metadata/annotations//////', 'spec/jobTemplate/spec/tasks/*/template/metadata/annotations'],
                'scheduling.volcano.sh/PodGroup': ['metadata/annotations//////'],
                'scheduling.x-k8s.io/PodGroup': ['metadata/annotations//////'],
                'scheduling.sigs.k8s.io/PodGroup': ['metadata/annotations//////'],
                'scheduling.k8s.io/PodGroup': ['metadata/annotations//////'],
              }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
                .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
                .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
                .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
                .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
                .map(n, p[4] == '' ? [n] : type(n) != list && type(n) != map || size(n) > 200 ? [] : n.map(e, type(n) == map ? n[e] : e))[0]
                .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
                .map(n, p[6] == '' ? n : type(n) == map && p[6] in n ? n[p[6]] : 0)
                .map(n, p[7] == '' ? n : type(n) == map && p[7] in n ? n[p[7]] : 0)
                .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
              )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))) ||
              request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job', 'batch.volcano.sh/CronJob'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1])) ||
              request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))) ||
              request.kind.group + '/' + request.kind.kind in ['scheduling.x-k8s.io/PodGroup', 'scheduling.sigs.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))) ||
              request.kind.group + '/' + request.kind.kind in ['scheduling.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec)))
            )
          )
  - name: podgroups.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["scheduling.sigs.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["scheduling.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec
          )
  - name: pods.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          has(object.metadata.annotations) && (
            'yunikorn.apache.org/task-groups' in object.metadata.annotations ||
            'gangcheck.io/gang' in object.metadata.annotations ||
            'gangcheck.io/placeholder-ask' in object.metadata.annotations ||
            'gangcheck.io/task-group-asks' in object.metadata.annotations ||
            'scheduling.volcano.sh/group-min-member' in object.metadata.annotations ||
            false
          ) && (
            ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].exists(k, k in object.metadata.annotations &&
              (oldObject == null || object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])) &&
            !['internal.yunikorn.apache.org/placeholder', ].exists(k, object.metadata.annotations[?k].orValue('') == 'true') &&
            !(
              has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
              object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
            ) ||
            'gangcheck.io/gang' in object.metadata.annotations && oldObject == null && (
              'gangcheck.io/derived' in object.metadata.annotations ||
              object.metadata.?annotations[?'yunikorn.apache.org/task-groups'].orValue('') == '' ||
              object.?spec.?schedulerName.orValue('') in ['', 'default-scheduler'] ||
              [object.metadata.?labels[?'yunikorn.apache.org/app-id'].orValue(''),
                object.metadata.?annotations[?'yunikorn.apache.org/app-id'].orValue(''),
                object.metadata.?labels[?'applicationId'].orValue(''),
                object.metadata.?labels[?'spark-app-selector'].orValue('')
              ].all(id, id == '' || id.endsWith('-uniqueautogen') ||
                id == 'yunikorn-' + request.namespace + '-autogen' || size(id) == 63 && ('yunikorn-' + request.namespace + '-autogen').startsWith(id))
            )
          )
  - name: pods.open.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            has(object.metadata.ownerReferences) ? (
              has(object.metadata.annotations) && (
                size(object.metadata.annotations) > 112 ||
                object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$)'))
              ) ||
              has(object.metadata.labels) && (
                size(object.metadata.labels) > 112 ||
                object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$)'))
              )
            ) : (
              has(object.metadata.annotations) && (
                size(object.metadata.annotations) > 49 ||
                object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)'))
              ) ||
              has(object.metadata.labels) && (
                size(object.metadata.labels) > 49 ||
                object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)'))
              )
            )
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          ) && !(
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          ) && !(
            has(object.metadata.annotations) && (
              'yunikorn.apache.org/task-groups' in object.metadata.annotations ||
              'gangcheck.io/gang' in object.metadata.annotations ||
              'gangcheck.io/placeholder-ask' in object.metadata.annotations ||
              'gangcheck.io/task-group-asks' in object.metadata.annotations ||
              'scheduling.volcano.sh/group-min-member' in object.metadata.annotations ||
              false
            ) && (
              ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].exists(k, k in object.metadata.annotations &&
                (oldObject == null || object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])) &&
              !['internal.yunikorn.apache.org/placeholder', ].exists(k, object.metadata.annotations[?k].orValue('') == 'true') &&
              !(
                has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
                object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
              ) ||
              'gangcheck.io/gang' in object.metadata.annotations && oldObject == null && (
                'gangcheck.io/derived' in object.metadata.annotations ||
                object.metadata.?annotations[?'yunikorn.apache.org/task-groups'].orValue('') == '' ||
                object.?spec.?schedulerName.orValue('') in ['', 'default-scheduler'] ||
                [object.metadata.?labels[?'yunikorn.apache.org/app-id'].orValue(''),
                  object.metadata.?annotations[?'yunikorn.apache.org/app-id'].orValue(''),
                  object.metadata.?labels[?'applicationId'].orValue(''),
                  object.metadata.?labels[?'spark-app-selector'].orValue('')
                ].all(id, id == '' || id.endsWith('-uniqueautogen') ||
                  id == 'yunikorn-' + request.namespace + '-autogen' || size(id) == 63 && ('yunikorn-' + request.namespace + '-autogen').startsWith(id))
              )
            )
          )
  - name: pods.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
    matchConditions:
      - name: gang
        expression: |-
          (
            has(object.metadata.ownerReferences) ? (
              has(object.metadata.annotations) && (
                size(object.metadata.annotations) > 112 ||
                object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$)'))
              ) ||
              has(object.metadata.labels) && (
                size(object.metadata.labels) > 112 ||
                object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$)'))
              )
            ) : (
              has(object.metadata.annotations) && (
                size(object.metadata.annotations) > 49 ||
                object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)'))
              ) ||
              has(object.metadata.labels) && (
                size(object.metadata.labels) > 49 ||
                object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)'))
              )
            )
          ) && (
            oldObject == null || object.?spec != oldObject.?spec || ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', 'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', 'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', ].exists(k,
              object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
              object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
          ) && !(
            object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
            !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
          )
  - name: workloads.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          !(
            has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
            object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
          ) && (
            { // Where each kind holds annotations, as steps from its root.
              'apps/Deployment': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
              'apps/ReplicaSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
              'apps/StatefulSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
              'apps/DaemonSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
              'batch/Job': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
              'batch/CronJob': ['metadata/annotations////', 'spec/jobTemplate/spec/template/metadata/annotations'],
            }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
              .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
              .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
              .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
              .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
              .map(n, p[4] == '' ? n : type(n) == map && p[4] in n ? n[p[4]] : 0)
              .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
              .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
            )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1])))))
          )
  - name: workloads.open.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "*"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec ||
            object.metadata.?labels != oldObject.metadata.?labels ||
            object.metadata.?annotations != oldObject.metadata.?annotations
          ) && [object].exists(o, [[o.?metadata.?annotations.orValue(0),
          o.?metadata.?labels.orValue(0),
          o.?spec.?template.?metadata.?annotations.orValue(0),
          o.?spec.?template.?metadata.?labels.orValue(0),
          o.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue(0),
          o.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue(0),
          o.?spec.?jobTemplate.?metadata.?annotations.orValue(0),
          o.?spec.?jobTemplate.?metadata.?labels.orValue(0),
          ].filter(m, m != 0)].exists(found, found.map(m, size(m)).sum() > 99 ||
          found.exists(m, m.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)')))) ||
          request.kind.group + '/' + request.kind.kind in ['batch/Job'] && [o.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n) ||
          request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] && [o.?spec.?jobTemplate.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n)) && !(
            !(
              has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
              object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
            ) && (
              { // Where each kind holds annotations, as steps from its root.
                'apps/Deployment': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
                'apps/ReplicaSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
                'apps/StatefulSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
                'apps/DaemonSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
                'batch/Job': ['metadata/annotations////', 'spec/template/metadata/annotations//'],
                'batch/CronJob': ['metadata/annotations////', 'spec/jobTemplate/spec/template/metadata/annotations'],
              }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
                .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
                .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
                .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
                .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
                .map(n, p[4] == '' ? n : type(n) == map && p[4] in n ? n[p[4]] : 0)
                .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
                .map(n, type(n) == map, ['yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'scheduling.volcano.sh/group-min-member', ].map(k, k in n, [dyn(k), n[k]]))
              )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1])))))
            )
          )
  - name: workloads.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: "Namespaced"
    matchConditions:
      - name: gang
        expression: |-
          (
            oldObject == null ||
            object.?spec != oldObject.?spec ||
            object.metadata.?labels != oldObject.metadata.?labels ||
            object.metadata.?annotations != oldObject.metadata.?annotations
          ) && [object].exists(o, [[o.?metadata.?annotations.orValue(0),
          o.?metadata.?labels.orValue(0),
          o.?spec.?template.?metadata.?annotations.orValue(0),
          o.?spec.?template.?metadata.?labels.orValue(0),
          o.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue(0),
          o.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue(0),
          o.?spec.?jobTemplate.?metadata.?annotations.orValue(0),
          o.?spec.?jobTemplate.?metadata.?labels.orValue(0),
          ].filter(m, m != 0)].exists(found, found.map(m, size(m)).sum() > 99 ||
          found.exists(m, m.exists(k, k.matches('(?i)^(gangcheck[.]io/|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail)|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$)')))) ||
          request.kind.group + '/' + request.kind.kind in ['batch/Job'] && [o.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n) ||
          request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] && [o.?spec.?jobTemplate.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n))
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: "gangcheck"
  name: gangcheck-ca
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  isCA: true
  commonName: gangcheck-ca
  secretName: gangcheck-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: gangcheck-root}
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  secretName: gangcheck-serving
  dnsNames: [gangcheck.gangcheck.svc]
  privateKey: {algorithm: ECDSA}
  issuerRef: {"name":"gangcheck"}
---
# Source: gangcheck/templates/cert-manager.yaml
# A long-lived CA, so that renewing the leaf leaves caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: "gangcheck"
  name: gangcheck-root
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec: {selfSigned: {}}
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  ca: {secretName: gangcheck-ca}
