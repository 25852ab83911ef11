{{/* Made from the kinds and the schedulers in webhook/core by `make generated`. */}}

{{ define "gangcheck.families" }}{{ $on := .Values.schedulers }}{{ if or $on.yunikorn $on.volcano false }}
pods:
  rules:{{ if or $on.yunikorn $on.volcano false }}
    "": [{{ if or $on.yunikorn $on.volcano false }}pods, {{ end }}]{{ end }}
  relevant: |-
    (
      has(object.metadata.ownerReferences) ? (
        has(object.metadata.annotations) && (
          size(object.metadata.annotations) * 2 > 224 ||
          object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member${{ end }})'))
        ) ||
        has(object.metadata.labels) && (
          size(object.metadata.labels) * 2 > 224 ||
          object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member${{ end }})'))
        )
      ) : (
        has(object.metadata.annotations) && (
          size(object.metadata.annotations) * 2 > 99 ||
          object.metadata.annotations.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
        ) ||
        has(object.metadata.labels) && (
          size(object.metadata.labels) * 2 > 99 ||
          object.metadata.labels.exists(k, k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
        )
      )
    ) && (
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    )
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
      oldObject == null || object.?spec != oldObject.?spec || [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'yunikorn.apache.org/task-group-name', 'yunikorn.apache.org/schedulingPolicyParameters', 'yunikorn.apache.org/app-id', 'applicationId', 'spark-app-selector', 'yunikorn.apache.org/queue', 'queue', 'yunikorn.apache.org/user.info', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'scheduling.k8s.io/group-name', 'scheduling.volcano.sh/queue-name', 'huawei.com/vnpu-mode', 'volcano.sh/task-spec', 'spark-role', 'ray.io/is-ray-node', {{ end }}{{ if or $on.coscheduling false }}'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io', 'spark-role', 'ray.io/is-ray-node', {{ end }}].exists(k,
        object.metadata.?labels[?k] != oldObject.metadata.?labels[?k] ||
        object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])
    ){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }}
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
    ) && [object].exists(o, size((
      []
    ) + (
      []{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/Job'] ? []{{ if or $on.kubernetes false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'scheduling'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] ? []{{ if or $on.kubernetes false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'scheduling'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }} : []){{ end }}
    )) > 0 || [(
      [o.metadata]{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['apps/Deployment', 'apps/ReplicaSet', 'apps/StatefulSet', 'apps/DaemonSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/Job'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    )].exists(holders, holders.exists(h, h == 'too many' || type(h) == map &&
    ['annotations', 'labels'].exists(f, f in h && type(h[f]) == map && (
      size(h[f]) * 2 * size(holders) > 198 ||
      h[f].exists(k, size(k) > 150 || k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
    )))))
  closed: |-
    [[object, oldObject].map(o, o == null ? [] : (
      [o.metadata]{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['apps/Deployment', 'apps/ReplicaSet', 'apps/StatefulSet', 'apps/DaemonSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/Job'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch/CronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    ).map(h, type(h) == map && type(h.?annotations.orValue(0)) == map,
      [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in h.annotations, [dyn(k), h.annotations[k]])
    ).map(found, size(found) > 0, dyn(found)) + (
      []
    ))
    ].exists(sides, sides[0].exists(found, !(found in sides[1]))) &&
    (!((
      has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
      object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
    )) || [object].exists(o, size((
      []
    )) > 0)){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }}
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
    ) && [object].exists(o, size((
      []{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] ? []{{ if or $on.yunikorn false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn', dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] ? []{{ if or $on.yunikorn false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn', dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService'] ? []{{ if or $on.yunikorn false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'podGroupPolicy' in n, dyn(n['podGroupPolicy'])){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'podGroupPolicy' in n, dyn(n['podGroupPolicy'])){{ end }} : []){{ end }}
    ) + (
      []{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'volcano', dyn('batchScheduler')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'batchScheduler' in n, dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'volcano', dyn('batchScheduler')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map && 'batchScheduler' in n, dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster'] ? []{{ if or $on.coscheduling false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'volcano.sh/queue-name' in n, dyn('volcano.sh/queue-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/scheduler-name' in n && n['ray.io/scheduler-name'] == 'volcano', dyn('ray.io/scheduler-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayJob'] ? []{{ if or $on.coscheduling false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'volcano.sh/queue-name' in n, dyn('volcano.sh/queue-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/scheduler-name' in n && n['ray.io/scheduler-name'] == 'volcano', dyn('ray.io/scheduler-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayService'] ? []{{ if or $on.coscheduling false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'volcano.sh/queue-name' in n, dyn('volcano.sh/queue-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/scheduler-name' in n && n['ray.io/scheduler-name'] == 'volcano', dyn('ray.io/scheduler-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCronJob'] ? []{{ if or $on.yunikorn false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'volcano.sh/queue-name' in n, dyn('volcano.sh/queue-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/scheduler-name' in n && n['ray.io/scheduler-name'] == 'volcano', dyn('ray.io/scheduler-name')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.yunikorn false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'yunikorn.apache.org/app-id' in n, dyn('yunikorn.apache.org/app-id')){{ end }}{{ if or $on.yunikorn false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'yunikorn.apache.org/queue' in n, dyn('yunikorn.apache.org/queue')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PyTorchJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'pytorchReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'pytorchReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/TFJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tfReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tfReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MPIJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mpiReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mpiReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'annotations'].orValue(0) : n).map(n, type(n) == map && 'scheduling.volcano.sh/queue-name' in n, dyn('scheduling.volcano.sh/queue-name')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/XGBoostJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'xgbReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'xgbReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PaddleJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'paddleReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'paddleReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/JAXJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jaxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jaxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MXJob'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'runPolicy'].orValue(0) : n).map(n, type(n) == map && 'schedulingPolicy' in n, dyn('schedulingPolicy')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'scheduler-plugins-scheduler', dyn('schedulerName')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainJob'] ? []{{ if or $on.yunikorn false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'runtimeRef' in n, dyn('runtimeRef')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'runtimeRef' in n, dyn('runtimeRef')){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'runtimeRef' in n, dyn('runtimeRef')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['leaderworkerset.x-k8s.io/LeaderWorkerSet'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'leaderTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'workerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map && 'schedulerName' in n && n['schedulerName'] == 'volcano', dyn('schedulerName')){{ end }}{{ if or $on.volcano false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'annotations'].orValue(0) : n).map(n, type(n) == map && 'scheduling.volcano.sh/queue-name' in n, dyn('scheduling.volcano.sh/queue-name')){{ end }} : []){{ end }}{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/Queue'] ? []{{ if or $on.volcano false }} +
        [o].map(n, type(n) == map && 'apiVersion' in n && n['apiVersion'] == 'scheduling.volcano.sh/v1beta1', dyn('apiVersion')){{ end }} : []){{ end }}
    )) > 0 || [(
      [o.metadata]{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['jobset.x-k8s.io/JobSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'driver'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'executor'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn false }} +
      (request.kind.group + '/' + request.kind.kind in ['spark.apache.org/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driverSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'podTemplateSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executorSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'podTemplateSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn false }} +
      (request.kind.group + '/' + request.kind.kind in ['spark.stackable.tech/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'job'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'submitterPodTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayService'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'submitterPodTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PyTorchJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'pytorchReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/TFJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tfReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MPIJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mpiReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/XGBoostJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'xgbReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PaddleJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'paddleReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/JAXJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jaxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MXJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'podTemplateOverrides'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['leaderworkerset.x-k8s.io/LeaderWorkerSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'leaderTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'workerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    )].exists(holders, holders.exists(h, h == 'too many' || type(h) == map &&
    ['annotations', 'labels'].exists(f, f in h && type(h[f]) == map && (
      size(h[f]) * 2 * size(holders) > 167 ||
      h[f].exists(k, size(k) > 150 || k.matches('(?i)^(spark[.]kubernetes[.]driver[.]annotation[.]|spark[.]kubernetes[.]executor[.]annotation[.])?(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
    )))))
  closed: |-
    [[object, oldObject].map(o, o == null ? [] : (
      [o.metadata]{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['jobset.x-k8s.io/JobSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'driver'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'executor'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn false }} +
      (request.kind.group + '/' + request.kind.kind in ['spark.apache.org/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driverSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'podTemplateSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executorSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'podTemplateSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn false }} +
      (request.kind.group + '/' + request.kind.kind in ['spark.stackable.tech/SparkApplication'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'job'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'driver'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'executor'].orValue(0) : n).map(n, type(n) == map ? n[?'podOverrides'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'sparkConf'].orValue(0) : n).map(n, dyn({'annotations': n})) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'submitterPodTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayService'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'rayClusterConfig'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'headGroupSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'rayClusterSpec'].orValue(0) : n).map(n, type(n) == map ? n[?'workerGroupSpecs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'submitterPodTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PyTorchJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'pytorchReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/TFJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tfReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MPIJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mpiReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/XGBoostJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'xgbReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/PaddleJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'paddleReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/JAXJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jaxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['kubeflow.org/MXJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'mxReplicaSpecs'].orValue(0) : n).map(n, type(n) != map ? [] : size(n) > 200 ? dyn(['too many']) : n.map(k, n[k]))[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'podTemplateOverrides'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'replicatedJobs'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.yunikorn $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['leaderworkerset.x-k8s.io/LeaderWorkerSet'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'leaderTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'leaderWorkerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'workerTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    ).map(h, type(h) == map && type(h.?annotations.orValue(0)) == map,
      [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', 'spark.kubernetes.driver.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.driver.annotation.gangcheck.io/gang', 'spark.kubernetes.driver.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.driver.annotation.gangcheck.io/task-group-asks', 'spark.kubernetes.executor.annotation.yunikorn.apache.org/task-groups', 'spark.kubernetes.executor.annotation.gangcheck.io/gang', 'spark.kubernetes.executor.annotation.gangcheck.io/placeholder-ask', 'spark.kubernetes.executor.annotation.gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', 'spark.kubernetes.driver.annotation.scheduling.volcano.sh/group-min-member', 'spark.kubernetes.executor.annotation.scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in h.annotations, [dyn(k), h.annotations[k]])
    ).map(found, size(found) > 0, dyn(found)) + (
      []{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/SparkApplication'] ? []{{ if or $on.yunikorn false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn', dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['sparkoperator.k8s.io/ScheduledSparkApplication'] ? []{{ if or $on.yunikorn false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map && 'batchScheduler' in n && n['batchScheduler'] == 'yunikorn', dyn('batchScheduler')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService'] ? []{{ if or $on.yunikorn false }} +
        [o.?metadata.orValue(0)].map(n, type(n) == map ? n[?'labels'].orValue(0) : n).map(n, type(n) == map && 'ray.io/gang-scheduling-enabled' in n, dyn('ray.io/gang-scheduling-enabled')){{ end }} : []){{ end }}{{ if or $on.yunikorn $on.volcano $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['trainer.kubeflow.org/TrainingRuntime', 'trainer.kubeflow.org/ClusterTrainingRuntime'] ? []{{ if or $on.volcano false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'podGroupPolicy' in n, dyn(n['podGroupPolicy'])){{ end }}{{ if or $on.coscheduling false }} +
        [o.?spec.orValue(0)].map(n, type(n) == map && 'podGroupPolicy' in n, dyn(n['podGroupPolicy'])){{ end }} : []){{ end }}
    ))
    ].exists(sides, sides[0].exists(found, !(found in sides[1]))) &&
    (!((
      has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
      object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'])
    )) || [object].exists(o, size((
      []
    )) > 0)){{ end }}{{ if or $on.volcano $on.coscheduling $on.kubernetes false }}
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
    ) && [object].exists(o, size((
      []{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job', 'batch.volcano.sh/CronJob'] ? []{{ if or $on.volcano false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn('spec')){{ end }} : []){{ end }}{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] ? []{{ if or $on.volcano false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}{{ if or $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.x-k8s.io/PodGroup', 'scheduling.sigs.k8s.io/PodGroup'] ? []{{ if or $on.coscheduling false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}{{ if or $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.k8s.io/PodGroup'] ? []{{ if or $on.kubernetes false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}
    ) + (
      []
    )) > 0 || [(
      [o.metadata]{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tasks'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/CronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'tasks'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    )].exists(holders, holders.exists(h, h == 'too many' || type(h) == map &&
    ['annotations', 'labels'].exists(f, f in h && type(h[f]) == map && (
      size(h[f]) * 2 * size(holders) > 198 ||
      h[f].exists(k, size(k) > 150 || k.matches('(?i)^(gangcheck[.]io/{{ if or $on.yunikorn false }}|yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)${{ end }}{{ if or $on.volcano false }}|scheduling[.]volcano[.]sh/group-min-member$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(pod.?)?group.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/queue.?(name)?$|(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/(group.?)?min.?(mem|avail){{ end }}{{ if or $on.coscheduling false }}|pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?${{ end }})'))
    )))))
  closed: |-
    [[object, oldObject].map(o, o == null ? [] : (
      [o.metadata]{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'tasks'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/CronJob'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'jobTemplate'].orValue(0) : n).map(n, type(n) == map ? n[?'spec'].orValue(0) : n).map(n, type(n) == map ? n[?'tasks'].orValue(0) : n).map(n, type(n) != list ? [] : size(n) > 200 ? dyn(['too many']) : n)[0].map(n, type(n) == map ? n[?'template'].orValue(0) : n).map(n, type(n) == map ? n[?'metadata'].orValue(0) : n) : []){{ end }}
    ).map(h, type(h) == map && type(h.?annotations.orValue(0)) == map,
      [{{ if or $on.yunikorn false }}'yunikorn.apache.org/task-groups', 'gangcheck.io/gang', 'gangcheck.io/placeholder-ask', 'gangcheck.io/task-group-asks', {{ end }}{{ if or $on.volcano false }}'scheduling.volcano.sh/group-min-member', {{ end }}].map(k, k in h.annotations, [dyn(k), h.annotations[k]])
    ).map(found, size(found) > 0, dyn(found)) + (
      []{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['batch.volcano.sh/Job', 'batch.volcano.sh/CronJob'] ? []{{ if or $on.volcano false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn('spec')){{ end }} : []){{ end }}{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] ? []{{ if or $on.volcano false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}{{ if or $on.coscheduling false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.x-k8s.io/PodGroup', 'scheduling.sigs.k8s.io/PodGroup'] ? []{{ if or $on.coscheduling false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}{{ if or $on.kubernetes false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.k8s.io/PodGroup'] ? []{{ if or $on.kubernetes false }} +
        [o].map(n, type(n) == map && 'spec' in n, dyn(n['spec'])){{ end }} : []){{ end }}
    ))
    ].exists(sides, sides[0].exists(found, !(found in sides[1]))) &&
    (!((
      has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= 200 &&
      object.metadata.ownerReferences.exists(owner, owner.?kind.orValue('') in ['ClusterTrainingRuntime', 'CronJob', 'DaemonSet', 'Deployment', 'JAXJob', 'Job', 'JobSet', 'LeaderWorkerSet', 'MPIJob', 'MXJob', 'PaddleJob', 'Pod', 'PodGroup', 'PyTorchJob', 'Queue', 'RayCluster', 'RayCronJob', 'RayJob', 'RayService', 'ReplicaSet', 'ScheduledSparkApplication', 'SparkApplication', 'StatefulSet', 'TFJob', 'TrainJob', 'TrainingRuntime', 'XGBoostJob'] || owner.?controller.orValue(false))
    ) || oldObject != null && has(object.status) && object.?status != oldObject.?status) || [object].exists(o, size((
      []{{ if or $on.volcano false }} +
      (request.kind.group + '/' + request.kind.kind in ['scheduling.volcano.sh/PodGroup'] ? [] +
        [o.?spec.orValue(0)].map(n, type(n) == map ? n[?'minResources'].orValue(0) : n).filter(n, type(n) == map && (size(n) > 200 || n.exists(k, type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0))) : []){{ end }}
    )) > 0)){{ end }}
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

{{ define "gangcheck.watchers" }}{{ $on := .Values.schedulers }}{{ if or $on.yunikorn false }}yunikorn {{ end }}{{ if or $on.volcano false }}volcano {{ end }}{{ if or $on.coscheduling false }}coscheduling {{ end }}
{{- end }}
