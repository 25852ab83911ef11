"""KubeRay's kinds, with the task groups that it generates."""

from collections.abc import Callable, Sequence
from functools import partial

from webhook.core.base.patterns import EACH_ITEM, Pattern
from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, product, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import listing
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds import generated, ray_podgroup, status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.operators import hand_over, named
from webhook.core.kinds.ray_podgroup import QUEUE_LABEL, Role, scale_of
from webhook.core.model.context import Context
from webhook.core.model.gang_api import GangApi
from webhook.core.model.kind import Kind, OptInField, RunIdentity, hint
from webhook.core.model.podset import GeneratedGroups, OperatorQuirks, PodSet, StartOrder, pod_set_of, with_container
from webhook.core.model.rollouts import Upgrade
from webhook.core.model.workload import Operator, Release, Workload
from webhook.core.schedulers import coscheduling
from webhook.core.schedulers.volcano import gang_apis
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.core.schedulers.yunikorn.taskgroup_json import generated_group

_ENABLED = "ray.io/gang-scheduling-enabled"
_SCHEDULER = "ray.io/scheduler-name"
_RAY_NODE = "ray.io/is-ray-node"
_LABELS = ("metadata", "labels")
_HEAD, _SUBMITTER = "headgroup", "submittergroup"
_AUTOSCALER = {"requests": {"cpu": "500m", "memory": "512Mi"}}
_SUBMITTER_CONTAINER = {"resources": {"requests": {"cpu": "500m", "memory": "200Mi"}}}

_WAIT_FOR_GCS: Json = {"name": "wait-gcs-ready", "resources": {"limits": {"cpu": "200m", "memory": "256Mi"}}}
_COLLECTOR = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "200m", "memory": "256Mi"}}

_KUBERAY = Operator("KubeRay", f"the label {_ENABLED}", _ENABLED)
_QUIRKS = OperatorQuirks(
    frozenset(("empty-task-group", "invalid-placeholder")),
    {"empty-task-group": "Set minReplicas to 1 or more, or write task-groups without that group on the Ray object"},
)


def _extract(path: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    return _with_optional_wait(_workload(path, obj, subject, mapping(dig(obj, *_LABELS))))


def _with_optional_wait(workload: Workload) -> Workload:
    """An operator's setting switches the workers' init container off, which matters only where it outweighs them."""
    bare = [_without_wait(each) for each in workload.pod_sets]
    if [each.request for each in bare] == [each.request for each in workload.pod_sets]:
        return workload
    other = Release("ENABLE_INIT_CONTAINER_INJECTION=false", bare, workload.pod_group, has_smaller_pods=True)
    return workload._replace(other_releases=[*workload.other_releases, other])


def _without_wait(pod_set: PodSet) -> PodSet:
    own = [each for each in sequence(pod_set.spec.get("initContainers")) if each is not _WAIT_FOR_GCS]
    spec = pod_set.spec | {"initContainers": own}
    return pod_set._replace(spec=spec, request=pod_request(spec))


def _service(path: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    workload = _extract(path, obj, subject, context)
    if dig(obj, "spec", "upgradeStrategy", "type") not in (None, "NewCluster", "NewClusterWithIncrementalUpgrade"):
        return workload
    is_fixed = dig(obj, *path, "enableInTreeAutoscaling") in (None, False)
    return workload._replace(rollout=Upgrade("set upgradeStrategy.type: None and replace it yourself", is_fixed))


def _cron_job(path: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    """KubeRay copies none of a RayCronJob's labels to its RayJobs, so a gang that those labels ask for is lost."""
    labels, workload = mapping(dig(obj, *_LABELS)), _workload(path, obj, subject, {})
    for scheduler, read, remediation in (
        (YUNIKORN, (_ENABLED, keys.APP_ID, keys.QUEUE), "Write the task groups, id and queue on the pod templates"),
        (VOLCANO, (QUEUE_LABEL,), "Create the RayJobs in another way, each with that label"),
    ):
        if lost := [key for key in read if key in labels]:
            text = f"KubeRay copies no label of a RayCronJob to its RayJobs, so they lack {listing(lost)}"
            problem = Problem((*_LABELS, lost[0]), text, remediation, on_key=True)
            workload = workload.noticing("misplaced-annotation", scheduler.name, [problem])
    # A submitter with no template has nowhere to carry an id or a group's name.
    pod_sets = [each._replace(is_outsider=each.path == path[:-1]) for each in workload.pod_sets]
    return _with_optional_wait(workload._replace(pod_sets=pod_sets, operator=Operator(_KUBERAY.name)))


def _workload(path: Path, obj: Json, subject: Subject, labels: Json) -> Workload:
    cluster = mapping(dig(obj, *path))
    job = mapping(dig(obj, *path[:-1])) if path[-1] == "rayClusterSpec" else None
    roles = _roles(subject, cluster, path, job) if cluster else []
    inherited = {
        to: labels[key] for key, to in ((keys.APP_ID, "applicationId"), (keys.QUEUE, "queue")) if labels.get(key)
    }
    pod_sets = [each._replace(labels=each.labels | inherited, quirks=_QUIRKS) for each, *_ in roles]
    workload = Workload(subject, pod_sets, outer_metadata=[metadata_at(obj, ())], operator=_KUBERAY)
    chosen, names = string(labels.get(_SCHEDULER)), generated.scheduler_names(pod_sets)
    # KubeRay has the same label for scheduler-plugins and for Kubernetes' own gangs.
    names_yunikorn = _ENABLED in labels and YUNIKORN.name in repr((obj.get("metadata"), cluster))
    gang_api = _pod_group_api(labels, {chosen} if chosen else names, is_job=job is not None)
    if gang_api and roles and not any(map(generated.joins_pod_group, pod_sets)):
        by_minimums = gang_api is gang_apis.POD_GROUP and cluster.get("enableInTreeAutoscaling") is True
        workload = workload._replace(pod_group=ray_podgroup.pod_group(gang_api, roles, path, labels, by_minimums))
        if not names_yunikorn and not any(map(generated.has_task_groups, pod_sets)):
            name = generated.scheduler_name_for(gang_api)
            workload = workload._replace(pod_sets=[generated.scheduled_by(name, each) for each in pod_sets])
    is_for_another = chosen not in ("", YUNIKORN.name) or (not names_yunikorn and bool(gang_api or names))
    if _ENABLED not in labels or is_for_another:
        return workload._replace(chosen_scheduler=chosen)
    has_sidecar = job is not None and job.get("submissionMode") == "SidecarMode"
    return _with_task_groups(workload._replace(scheduler_is_assumed=not names_yunikorn), roles, path, has_sidecar)


def _pod_group_api(labels: Json, names: set[str], is_job: bool) -> GangApi | None:
    if VOLCANO.scheduler_name in names or (QUEUE_LABEL in labels and _SCHEDULER not in labels):
        return gang_apis.POD_GROUP
    names_plugin = not names.isdisjoint(("scheduler-plugins", generated.COSCHEDULER_NAME))
    return coscheduling.POD_GROUP if names_plugin and _ENABLED in labels and not is_job else None


def _with_task_groups(workload: Workload, roles: Sequence[Role], path: Path, has_sidecar: bool) -> Workload:
    pod_sets = [generated.scheduled_by(YUNIKORN.scheduler_name, named(each, each.name)) for each in workload.pod_sets]
    workload = workload._replace(pod_sets=pod_sets, outer_metadata=())
    where = ("metadata", "annotations", keys.TASK_GROUPS)
    written = dig(workload.subject.written, *where)
    present = hand_over(workload, written, where) if written else hand_over(workload, _groups(roles), path)
    # Up to 1.4 there is no SidecarMode or submitter group, and neither numOfHosts nor the annotation is read.
    older = [role._replace(scale=role.scale._replace(hosts=1)) for role in roles if not role.pod_set.start.waits]
    if has_sidecar or (older == list(roles) and not written):
        return present
    declared = hand_over(workload._replace(pod_sets=pod_sets[: len(older)]), _groups(older), path)
    return present._replace(other_releases=[Release("KubeRay 1.4 or earlier", declared.pod_sets, declared.pod_group)])


def _groups(roles: Sequence[Role]) -> GeneratedGroups:
    groups = [
        generated_group(pod_set.name, product(scale.least, scale.hosts), generated.containers_request(spec), spec)
        for pod_set, spec, scale, _ in roles
    ]
    origins = tuple(each.path[:-1] if each.path[-1] == "template" else each.path for each, *_ in roles)
    return GeneratedGroups(_KUBERAY.name, "minReplicas x numOfHosts", groups, origins, (_HEAD, _SUBMITTER))


def _roles(subject: Subject, cluster: Json, path: Path, job: Json | None) -> list[Role]:
    mode = None if job is None else job.get("submissionMode") or "K8sJobMode"
    roles = [_head(subject, cluster, path, mode == "SidecarMode")]
    for index, group in mappings(cluster.get("workerGroupSpecs")):
        scale, is_suspended = scale_of(group), group.get("suspend") is True
        count = 0 if is_suspended else product(scale.desired, scale.hosts)
        where = (*path, "workerGroupSpecs", index, "template")
        workers = pod_set_of(subject, where, mapping(group.get("template")), count, string(group.get("groupName")))
        roles.append(Role(with_container(workers, "initContainers", _WAIT_FOR_GCS), workers.spec, scale, is_suspended))
    options = dig(cluster, "historyServerOptions", "collectorOptions")
    if type(options) is dict:
        collector = {"name": "collector", "resources": options.get("resources") or _COLLECTOR}
        roles = [each._replace(pod_set=with_container(each.pod_set, "containers", collector)) for each in roles]
    return [*roles, _submitter(subject, job or {}, path[:-1])] if mode == "K8sJobMode" else roles


def _head(subject: Subject, cluster: Json, path: Path, has_sidecar: bool) -> Role:
    template = mapping(dig(cluster, "headGroupSpec", "template"))
    spec = counted = _beside(mapping(template.get("spec")), [_SUBMITTER_CONTAINER] if has_sidecar else [])
    if cluster.get("enableInTreeAutoscaling") is True:
        spec = _beside(spec, [{"resources": dig(cluster, "autoscalerOptions", "resources") or _AUTOSCALER}])
    return Role(pod_set_of(subject, (*path, "headGroupSpec", "template"), template | {"spec": spec}, 1, _HEAD), counted)


def _beside(spec: Json, sidecars: Sequence[Json]) -> Json:
    return spec | {"containers": [*sequence(spec.get("containers")), *sidecars]}


def _submitter(subject: Subject, job: Json, path: Path) -> Role:
    written = mapping(job.get("submitterPodTemplate"))
    where = (*path, "submitterPodTemplate") if written else path
    template = written or {"spec": {"containers": [_SUBMITTER_CONTAINER]}}
    submitter = pod_set_of(subject, where, template, 1, _SUBMITTER, StartOrder(after=(_HEAD,)))
    return Role(submitter, submitter.spec)


def _recognize(pod_set: PodSet) -> PodSet:
    # A RayJob's submitter gets the cluster's groups, but not the label.
    is_submitter = task_group_of(pod_set) == _SUBMITTER and _HEAD in pod_set.annotation(keys.TASK_GROUPS)
    return pod_set._replace(quirks=_QUIRKS) if is_submitter or _RAY_NODE in pod_set.labels else pod_set


def _kind(
    name: str, cluster: Pattern, extract: Callable[[Pattern, Json, Subject, Context], Workload] = _extract
) -> Kind:
    templates = [(*cluster, "headGroupSpec", "template"), (*cluster, "workerGroupSpecs", EACH_ITEM, "template")]
    submitters = [(*cluster[:-1], "submitterPodTemplate")] if cluster[-1] == "rayClusterSpec" else []
    return Kind(
        "ray.io/v1",
        name,
        partial(extract, cluster),
        (YUNIKORN, VOLCANO, coscheduling.COSCHEDULING),
        templates=tuple((*each, "metadata") for each in (*templates, *submitters)),
        opt_in_fields=(
            OptInField(YUNIKORN, _LABELS, _ENABLED),
            hint(coscheduling.COSCHEDULING, _LABELS, _ENABLED),
            hint(VOLCANO, _LABELS, QUEUE_LABEL),
            hint(VOLCANO, _LABELS, _SCHEDULER, VOLCANO.name),
            *(hint(VOLCANO, (*each, "spec"), "schedulerName", VOLCANO.scheduler_name) for each in templates),
        ),
        run=RunIdentity(("ray.io/cluster",)),
    )


def _cron_kind(cluster: Pattern) -> Kind:
    kind = _kind("RayCronJob", cluster, _cron_job)
    lost = (hint(YUNIKORN, _LABELS, key) for key in (keys.APP_ID, keys.QUEUE))
    return kind._replace(
        opt_in_fields=(*(each._replace(is_hint=True) for each in kind.opt_in_fields), *lost),
        run=RunIdentity(repeats=True),
        shows_pods=False,
    )


KINDS: tuple[Kind, ...] = (
    _kind("RayCluster", ("spec",))._replace(recognize=_recognize, recognized_by=(_RAY_NODE,)),
    _kind("RayJob", ("spec", "rayClusterSpec"))._replace(has_finished=status.by_state("jobDeploymentStatus")),
    _kind("RayService", ("spec", "rayClusterConfig"), _service),
    _cron_kind(("spec", "jobTemplate", "rayClusterSpec")),
)
