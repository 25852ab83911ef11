{{/* Made from the kinds and the schedulers in webhook/core by `make generated`. */}}

{{ define "gangcheck.families" }}{{ $on := .Values.schedulers }}{{ if or $on.yunikorn $on.volcano false }}
pods:
  mutator: ask
  reinvocationPolicy: IfNeeded
  rules:{{ if or $on.yunikorn $on.volcano false }}
    "": [{{ if or $on.yunikorn $on.volcano false }}pods, {{ end }}]{{ end }}
  relevant: |-
    (
      has(object.metadata.ownerReferences) ? (
        has(object.metadata.annotations) && (
          size(object.metadata.annotations) > 112 ||
          object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member${{ end }})'))
        ) ||
        has(object.metadata.labels) && (
          size(object.metadata.labels) > 112 ||
          object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member${{ end }})'))
        )
      ) : (
        has(object.metadata.annotations) && (
          size(object.metadata.annotations) > 49 ||
          object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
        ) ||
        has(object.metadata.labels) && (
          size(object.metadata.labels) > 49 ||
          object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
        )
      )
    ) && (
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    ){{ if or $on.yunikorn false }} && !(
      object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
      !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
    ){{ end }}
  closed: |-
    has(object.metadata.annotations) && (
      {{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups' in object.metadata.annotations ||
      'gangcheck.io/gang' in object.metadata.annotations ||
      'gangcheck.io/placeholder-ask' in object.metadata.annotations ||
      'gangcheck.io/task-group-asks' in object.metadata.annotations ||
      {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member' in object.metadata.annotations ||
      {{ end }}false
    ) && (
      [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', {{ end }}].exists(k, k in object.metadata.annotations &&
        (oldObject == null || object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])) &&
      ![{{ if or $on.yunikorn false }}'internal.yunikorn.apache.org/placeholder', {{ end }}].exists(k, object.metadata.annotations[?k].orValue('') == 'true') &&
      !(
        has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
        object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
      ){{ if or $on.yunikorn false }} ||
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
      ){{ end }}
    )
  mutated: |-
    has(object.metadata.annotations) && (
      {{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups' in object.metadata.annotations ||
      'gangcheck.io/gang' in object.metadata.annotations ||
      'gangcheck.io/placeholder-ask' in object.metadata.annotations ||
      'gangcheck.io/task-group-asks' in object.metadata.annotations ||
      {{ end }}false
    ) && (
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    ){{ if or $on.yunikorn false }} && !(
      object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
      !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
    ){{ end }}{{ end }}{{ if or $on.yunikorn false }}{{ if or $on.yunikorn $on.volcano false }}
placeholders:
  mutator: placeholders.ask
  reinvocationPolicy: Never
  timeoutSeconds: 1
  label: yunikorn.apache.org/app-id
  rules:{{ if or $on.yunikorn $on.volcano false }}
    "": [{{ if or $on.yunikorn $on.volcano false }}pods, {{ end }}]{{ end }}
  relevant: |-
    (
      object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
      !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
    ) && (
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    )
  mutated: |-
    (
      object.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].orValue('') == 'true' &&
      !('gangcheck.io/gang' in object.metadata.annotations) && object.metadata.?labels[?'yunikorn.apache.org/app-id'].hasValue()
    ) && (
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    )
  deleted: |-
    request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'] &&
    oldObject.metadata.?annotations[?'internal.yunikorn.apache.org/placeholder'].hasValue(){{ end }}{{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}
workloads:
  rules:{{ if or $on.yunikorn $on.volcano false }}
    "apps": [{{ if or $on.yunikorn $on.volcano false }}deployments, {{ end }}{{ if or $on.yunikorn $on.volcano false }}replicasets, {{ end }}{{ if or $on.yunikorn $on.volcano false }}statefulsets, {{ end }}{{ if or $on.yunikorn $on.volcano false }}daemonsets, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}
    "batch": [{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}jobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}cronjobs, {{ end }}]{{ end }}
  relevant: |-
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
    found.exists(m, m.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})')))){{ if or $on.kubernetes false }} ||
    request.kind.group + '/' + request.kind.kind in ['batch/Job'] && [o.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n){{ end }}{{ if or $on.kubernetes false }} ||
    request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] && [o.?spec.?jobTemplate.?spec.?scheduling.orValue(0)].exists(n, type(n) == map && 'schedulingPolicy' in n){{ end }})
  closed: |-
    !(
      has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
      object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
    ) && (
      { // Where each kind holds annotations, as steps from its root.{{ if or $on.yunikorn $on.volcano false }}
        'apps/Deployment': ['metadata/annotations////', 'spec/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano false }}
        'apps/ReplicaSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano false }}
        'apps/StatefulSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano false }}
        'apps/DaemonSet': ['metadata/annotations////', 'spec/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}
        'batch/Job': ['metadata/annotations////', 'spec/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}
        'batch/CronJob': ['metadata/annotations////', 'spec/jobTemplate/spec/template/metadata/annotations'],{{ end }}
      }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
        .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
        .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
        .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
        .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
        .map(n, p[4] == '' ? n : type(n) == map && p[4] in n ? n[p[4]] : 0)
        .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
        .map(n, type(n) == map, [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in n, [dyn(k), n[k]]))
      )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1])))))
    ){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
operators:
  rules:{{ if or $on.yunikorn $on.volcano false }}
    "jobset.x-k8s.io": [{{ if or $on.yunikorn $on.volcano false }}jobsets, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
    "sparkoperator.k8s.io": [{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}sparkapplications, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}scheduledsparkapplications, {{ end }}]{{ end }}{{ if or $on.yunikorn false }}
    "spark.apache.org": [{{ if or $on.yunikorn false }}sparkapplications, {{ end }}]{{ end }}{{ if or $on.yunikorn false }}
    "spark.stackable.tech": [{{ if or $on.yunikorn false }}sparkapplications, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
    "ray.io": [{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}rayclusters, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}rayjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}rayservices, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}raycronjobs, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
    "kubeflow.org": [{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}pytorchjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}tfjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}mpijobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}xgboostjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}paddlejobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}jaxjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}mxjobs, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
    "trainer.kubeflow.org": [{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}trainjobs, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}trainingruntimes, {{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}clustertrainingruntimes, {{ end }}]{{ end }}{{ if or $on.yunikorn $on.volcano false }}
    "leaderworkerset.x-k8s.io": [{{ if or $on.yunikorn $on.volcano false }}leaderworkersets, {{ end }}]{{ end }}{{ if or $on.volcano false }}
    "scheduling.volcano.sh": [{{ if or $on.volcano false }}queues, {{ end }}]{{ end }}
  relevant: |-
    (
      oldObject == null ||
      object.?spec != oldObject.?spec ||
      object.metadata.?labels != oldObject.metadata.?labels ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    )
  closed: |-
    !(
      has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
      object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
    ) && (
      { // Where each kind holds annotations, as steps from its root.{{ if or $on.yunikorn $on.volcano false }}
        'jobset.x-k8s.io/JobSet': ['metadata/annotations////////', 'spec/replicatedJobs///*/template/spec/template/metadata/annotations'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'sparkoperator.k8s.io/SparkApplication': ['metadata/annotations////////', 'spec/driver/annotations///////', 'spec/driver/template/metadata//annotations////', 'spec/executor/annotations///////', 'spec/executor/template/metadata//annotations////', 'spec/sparkConf////////'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'sparkoperator.k8s.io/ScheduledSparkApplication': ['metadata/annotations////////', 'spec/template/driver/annotations//////', 'spec/template/driver/template//metadata/annotations///', 'spec/template/executor/annotations//////', 'spec/template/executor/template//metadata/annotations///', 'spec/template/sparkConf///////'],{{ end }}{{ if or $on.yunikorn false }}
        'spark.apache.org/SparkApplication': ['metadata/annotations////////', 'spec/driverSpec/podTemplateSpec/metadata//annotations////', 'spec/executorSpec/podTemplateSpec/metadata//annotations////', 'spec/sparkConf////////'],{{ end }}{{ if or $on.yunikorn false }}
        'spark.stackable.tech/SparkApplication': ['metadata/annotations////////', 'spec/job/podOverrides/metadata//annotations////', 'spec/driver/podOverrides/metadata//annotations////', 'spec/executor/podOverrides/metadata//annotations////', 'spec/sparkConf////////'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'ray.io/RayCluster': ['metadata/annotations////////', 'spec/headGroupSpec/template/metadata//annotations////', 'spec/workerGroupSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'ray.io/RayJob': ['metadata/annotations////////', 'spec/rayClusterSpec/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterSpec/workerGroupSpecs//*/template/metadata/annotations//', 'spec/submitterPodTemplate/metadata/annotations//////'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'ray.io/RayService': ['metadata/annotations////////', 'spec/rayClusterConfig/headGroupSpec/template//metadata/annotations///', 'spec/rayClusterConfig/workerGroupSpecs//*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'ray.io/RayCronJob': ['metadata/annotations////////', 'spec/jobTemplate/rayClusterSpec/headGroupSpec//template/metadata/annotations//', 'spec/jobTemplate/rayClusterSpec/workerGroupSpecs/*/template/metadata/annotations//', 'spec/jobTemplate/submitterPodTemplate/metadata//annotations////'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/PyTorchJob': ['metadata/annotations////////', 'spec/pytorchReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/TFJob': ['metadata/annotations////////', 'spec/tfReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/MPIJob': ['metadata/annotations////////', 'spec/mpiReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/XGBoostJob': ['metadata/annotations////////', 'spec/xgbReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/PaddleJob': ['metadata/annotations////////', 'spec/paddleReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/JAXJob': ['metadata/annotations////////', 'spec/jaxReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'kubeflow.org/MXJob': ['metadata/annotations////////', 'spec/mxReplicaSpecs///*/template/metadata/annotations//'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'trainer.kubeflow.org/TrainJob': ['metadata/annotations////////', 'spec/podTemplateOverrides///*/metadata/annotations///'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'trainer.kubeflow.org/TrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
        'trainer.kubeflow.org/ClusterTrainingRuntime': ['metadata/annotations////////', 'spec/template/spec/replicatedJobs/*/template/spec/template/metadata/annotations'],{{ end }}{{ if or $on.yunikorn $on.volcano false }}
        'leaderworkerset.x-k8s.io/LeaderWorkerSet': ['metadata/annotations////////', 'spec/leaderWorkerTemplate/leaderTemplate/metadata//annotations////', 'spec/leaderWorkerTemplate/workerTemplate/metadata//annotations////'],{{ end }}{{ if or $on.volcano false }}
        'scheduling.volcano.sh/Queue': ['metadata/annotations////////'],{{ end }}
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
        .map(n, type(n) == map, [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'spark.kubernetes.driver.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.driver.annotation.gangcheck.io/gang', 'spark.kubernetes.driver.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.driver.annotation.gangcheck.io/task-group-asks', 'spark.kubernetes.executor.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.executor.annotation.gangcheck.io/gang', 'spark.kubernetes.executor.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.executor.annotation.gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'spark.kubernetes.driver.annotation.scheduling.volcano.sh/group-min-member', 'spark.kubernetes.executor.annotation.scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in n, [dyn(k), n[k]]))
      )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))){{ if or $on.yunikorn false }} ||
      request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])){{ end }}{{ if or $on.yunikorn false }} ||
      request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] && [[object, oldObject].map(o, o != null && [(type(o.?spec.orValue(0)) == map ? o.?spec.?template.orValue(0) : 0)].exists(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn'))].exists(on, on[0] && !(on[1])){{ end }}{{ if or $on.yunikorn false }} ||
      request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService'] && [[object, oldObject].map(o, o != null && [(type(o.?metadata.orValue(0)) == map ? o.?metadata.?labels.orValue(0) : 0)].exists(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n))].exists(on, on[0] && !(on[1])){{ end }}{{ if or $on.volcano $on.coscheduling false }} ||
      request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] && [[object, oldObject].map(o, o != null && [o.?spec.orValue(0)].exists(n, type(n) == map && 'podGroupPolicy' in n))].exists(on, on[0] && !(on[1] && !(object.?spec.?podGroupPolicy != oldObject.?spec.?podGroupPolicy))){{ end }}
    ){{ end }}{{ if or $on.volcano $on.coscheduling $on.kubernetes false }}
podgroups:
  rules:{{ if or $on.volcano false }}
    "batch.volcano.sh": [{{ if or $on.volcano false }}jobs, {{ end }}{{ if or $on.volcano false }}cronjobs, {{ end }}]{{ end }}{{ if or $on.volcano false }}
    "scheduling.volcano.sh": [{{ if or $on.volcano false }}podgroups, {{ end }}]{{ end }}{{ if or $on.coscheduling false }}
    "scheduling.x-k8s.io": [{{ if or $on.coscheduling false }}podgroups, {{ end }}]{{ end }}{{ if or $on.coscheduling false }}
    "scheduling.sigs.k8s.io": [{{ if or $on.coscheduling false }}podgroups, {{ end }}]{{ end }}{{ if or $on.kubernetes false }}
    "scheduling.k8s.io": [{{ if or $on.kubernetes false }}podgroups, {{ end }}]{{ end }}
  relevant: |-
    (
      oldObject == null ||
      object.?spec != oldObject.?spec
    )
  closed: |-
    (
      !(
        has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
        object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'] || owner.?controller.orValue(false)) || oldObject != null && has(object.status) && object.?status != oldObject.?status
      ) || [object].exists(o, false{{ if or $on.volcano false }} ||
      request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [(type(o.?spec.orValue(0)) == map ? o.?spec.?minResources.orValue(0) : 0)].exists(n, type(n) == map && (size(n) > 200 || n.exists(k, type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0))){{ end }})
    ) && (
      { // Where each kind holds annotations, as steps from its root.{{ if or $on.volcano false }}
        'batch.volcano.sh/Job': ['metadata/annotations//////', 'spec/tasks///*/template/metadata/annotations'],{{ end }}{{ if or $on.volcano false }}
        'batch.volcano.sh/CronJob': ['metadata/annotations//////', 'spec/jobTemplate/spec/tasks/*/template/metadata/annotations'],{{ end }}{{ if or $on.volcano false }}
        'scheduling.volcano.sh/PodGroup': ['metadata/annotations//////'],{{ end }}{{ if or $on.coscheduling false }}
        'scheduling.x-k8s.io/PodGroup': ['metadata/annotations//////'],{{ end }}{{ if or $on.coscheduling false }}
        'scheduling.sigs.k8s.io/PodGroup': ['metadata/annotations//////'],{{ end }}{{ if or $on.kubernetes false }}
        'scheduling.k8s.io/PodGroup': ['metadata/annotations//////'],{{ end }}
      }[request.kind.group + '/' + request.kind.kind].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, [o]
        .map(n, p[0] == '' ? n : type(n) == map && p[0] in n ? n[p[0]] : 0)
        .map(n, p[1] == '' ? n : type(n) == map && p[1] in n ? n[p[1]] : 0)
        .map(n, p[2] == '' ? n : type(n) == map && p[2] in n ? n[p[2]] : 0)
        .map(n, p[3] == '' ? n : type(n) == map && p[3] in n ? n[p[3]] : 0)
        .map(n, p[4] == '' ? [n] : type(n) != list && type(n) != map || size(n) > 200 ? [] : n.map(e, type(n) == map ? n[e] : e))[0]
        .map(n, p[5] == '' ? n : type(n) == map && p[5] in n ? n[p[5]] : 0)
        .map(n, p[6] == '' ? n : type(n) == map && p[6] in n ? n[p[6]] : 0)
        .map(n, p[7] == '' ? n : type(n) == map && p[7] in n ? n[p[7]] : 0)
        .map(n, type(n) == map, [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in n, [dyn(k), n[k]]))
      )].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1]))))){{ if or $on.volcano false }} ||
      request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job', 'batch.volcano.sh/CronJob'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1])){{ end }}{{ if or $on.volcano false }} ||
      request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))){{ end }}{{ if or $on.coscheduling false }} ||
      request.kind.group + '/' + request.kind.kind in ['scheduling.x-k8s.io/PodGroup', 'scheduling.sigs.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))){{ end }}{{ if or $on.kubernetes false }} ||
      request.kind.group + '/' + request.kind.kind in ['scheduling.k8s.io/PodGroup'] && [[object, oldObject].map(o, o != null && [o].exists(n, type(n) == map && 'spec' in n))].exists(on, on[0] && !(on[1] && !(object.?spec != oldObject.?spec))){{ end }}
    ){{ end }}
{{- end }}

{{ define "gangcheck.watchRights" }}{{ $on := .Values.schedulers }}{{ if or $on.yunikorn $on.volcano false }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn $on.volcano false }}
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn $on.volcano false }}
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn $on.volcano false }}
- apiGroups: ["node.k8s.io"]
  resources: [runtimeclasses]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
- apiGroups: ["trainer.kubeflow.org"]
  resources: [trainingruntimes]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
- apiGroups: ["trainer.kubeflow.org"]
  resources: [clustertrainingruntimes]
  verbs: [list, watch]{{ end }}{{ if or $on.volcano false }}
- apiGroups: ["scheduling.k8s.io"]
  resources: [priorityclasses]
  verbs: [list, watch]{{ end }}{{ if or $on.volcano false }}
- apiGroups: ["scheduling.volcano.sh"]
  resources: [queues]
  verbs: [list, watch]{{ end }}{{ if or $on.yunikorn false }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
  resourceNames: [yunikorn-defaults, yunikorn-configs]{{ end }}
{{- end }}

{{ define "gangcheck.ownerRights" }}{{ $on := .Values.schedulers }}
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
{{- end }}

{{ define "gangcheck.storageRights" }}{{ $on := .Values.schedulers }}
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, list]
- apiGroups: [""]
  resources: [persistentvolumes]
  verbs: [get, list]
- apiGroups: ["storage.k8s.io"]
  resources: [storageclasses]
  verbs: [get, list]
{{- end }}

{{ define "gangcheck.watchers" }}{{ $on := .Values.schedulers }}{{ if or $on.yunikorn false }}yunikorn {{ end }}{{ if or $on.volcano false }}volcano {{ end }}{{ if or $on.coscheduling false }}coscheduling {{ end }}
{{- end }}

{{ define "gangcheck.monitor.watchRights" }}{{ $on := .Values.schedulers }}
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
{{- end }}

{{ define "gangcheck.monitor.configMaps" }}{{ $on := .Values.schedulers }}yunikorn-defaults yunikorn-configs
{{- end }}

{{ define "gangcheck.monitor.causesThatNeedAction" }}{{ $on := .Values.schedulers }}autoscaler-blind|conflicting-declarations|deadlock|duplicate-task-group|empty-task-group|exceeds-limit-range|forged-ask|ineffective-minimum|int64-overflow|invalid-device-request|invalid-placeholder|invalid-policy-parameter|invalid-quantity|invalid-task-groups|member-count|misplaced-annotation|missing-app-id|missing-pod-group|negative-amount|no-node-fits|overridden-declaration|oversized-minimum|oversized-placeholder|placeholders-lost|placement-mismatch|pod-exceeds-placeholder|pods-refused|queue-rejects-gang|resource-collision|reused-app-id|rollout-deadlock|scheduler-silent|suspicious-unit|timed-out|underivable-gang|unknown-key|unknown-queue|unknown-task-group|unreachable-minimum|unrendered-template|unreserved-constraint|volume|wrong-scheduler
{{- end }}
