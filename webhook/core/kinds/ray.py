"""RayCluster and RayJob, with the task groups that KubeRay generates."""

from functools import partial

from webhook.core.base.patterns import EACH_ITEM, Pattern
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, product, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds import status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.operators import hand_over, named
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.groupjson import generated_group
from webhook.core.model.kind import Kind, Run, Switch
from webhook.core.model.podset import Generated, Leniency, PodSet, Start, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_ENABLED = "ray.io/gang-scheduling-enabled"
_RAY_NODE = "ray.io/is-ray-node"
_HEAD, _SUBMITTER = "headgroup", "submittergroup"
_AUTOSCALER = {"requests": {"cpu": "500m", "memory": "512Mi"}}
_DEFAULT_SUBMITTER = {"spec": {"containers": [{"resources": {"requests": {"cpu": "500m", "memory": "200Mi"}}}]}}

_KUBERAY = Operator("KubeRay", f"the label {_ENABLED}", _ENABLED)
_LENIENCY = Leniency(
    frozenset(("empty-task-group", "invalid-placeholder")),
    {"empty-task-group": "Set minReplicas to 1 or more, or write task-groups without that group on the Ray object"},
)


def _extract(path: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(dig(obj, *path))
    roles = [_head(subject, spec, path), *_workers(subject, spec, path), *_submitters(subject, obj)] if spec else []
    labels = mapping(dig(obj, "metadata", "labels"))
    inherited = {
        to: labels[key] for key, to in ((keys.APP_ID, "applicationId"), (keys.QUEUE, "queue")) if labels.get(key)
    }
    pod_sets = [each._replace(labels=each.labels | inherited, leniency=_LENIENCY) for each, _ in roles]
    if _ENABLED not in labels or labels.get("ray.io/scheduler-name", "yunikorn") != "yunikorn":
        return Workload(subject, pod_sets, strays=[metadata_at(obj, ())], operator=_KUBERAY)
    # KubeRay has the same label for scheduler-plugins and for Kubernetes' own gangs.
    is_assumed = "yunikorn" not in repr((obj.get("metadata"), spec))
    pod_sets = [named(each, each.name) for each in pod_sets]
    workload = Workload(subject, pod_sets, operator=_KUBERAY, scheduler_is_assumed=is_assumed)
    if written_groups := dig(obj, "metadata", "annotations", keys.TASK_GROUPS):
        return hand_over(workload, written_groups, ("metadata", "annotations", keys.TASK_GROUPS))
    origins = tuple(each.path[:-1] if each.path[-1] == "template" else each.path for each in pod_sets)
    groups = [group for _, group in roles]
    generated = Generated(_KUBERAY.name, "minReplicas x numOfHosts", groups, origins, (_HEAD, _SUBMITTER))
    return hand_over(workload, generated, path)


def _group(pod_set: PodSet, spec: Json, members: int | None) -> Json:
    request = pod_request({"containers": spec.get("containers")})
    return generated_group(pod_set.name, members, request, spec)


def _head(subject: Subject, spec: Json, path: Path) -> tuple[PodSet, Json]:
    template = mapping(dig(spec, "headGroupSpec", "template"))
    written = mapping(template.get("spec"))
    if spec.get("enableInTreeAutoscaling") is True:
        sidecar = {"resources": dig(spec, "autoscalerOptions", "resources") or _AUTOSCALER}
        template = template | {"spec": written | {"containers": [*sequence(written.get("containers")), sidecar]}}
    head = pod_set_of(subject, (*path, "headGroupSpec", "template"), template, 1, _HEAD)
    return head, _group(head, written, 1)


def _workers(subject: Subject, spec: Json, path: Path) -> list[tuple[PodSet, Json]]:
    roles = []
    for index, group in mappings(spec.get("workerGroupSpecs")):
        hosts = integer(group.get("numOfHosts"), 1)
        least, replicas = integer(group.get("minReplicas"), 0), integer(group.get("replicas"), 0)
        count = None if least is None or replicas is None else product(max(least, replicas), hosts)
        where = (*path, "workerGroupSpecs", index, "template")
        workers = pod_set_of(subject, where, mapping(group.get("template")), count, string(group.get("groupName")))
        roles.append((workers, _group(workers, workers.spec, product(least, hosts))))
    return roles


def _submitters(subject: Subject, obj: Json) -> list[tuple[PodSet, Json]]:
    if subject.kind != "RayJob" or dig(obj, "spec", "submissionMode") not in (None, "K8sJobMode"):
        return []
    written = mapping(dig(obj, "spec", "submitterPodTemplate"))
    where = ("spec", "submitterPodTemplate") if written else ("spec",)
    submitter = pod_set_of(subject, where, written or _DEFAULT_SUBMITTER, 1, _SUBMITTER, Start(after=(_HEAD,)))
    return [(submitter, _group(submitter, submitter.spec, 1))]


def _recognize(pod_set: PodSet) -> PodSet:
    # A RayJob's submitter gets the cluster's groups, but not the label.
    is_submitter = pod_set.group_name == _SUBMITTER and _HEAD in pod_set.annotation(keys.TASK_GROUPS)
    return pod_set._replace(leniency=_LENIENCY) if is_submitter or _RAY_NODE in pod_set.labels else pod_set


def _kind(name: str, cluster: Pattern, *more_templates: Pattern) -> Kind:
    return Kind(
        "ray.io/v1",
        name,
        partial(_extract, cluster),
        (YUNIKORN,),
        templates=(
            (*cluster, "headGroupSpec", "template", "metadata"),
            (*cluster, "workerGroupSpecs", EACH_ITEM, "template", "metadata"),
            *more_templates,
        ),
        switches=(Switch(YUNIKORN, ("metadata", "labels"), _ENABLED),),
        run=Run(("ray.io/cluster",)),
    )


KINDS = (
    _kind("RayCluster", ("spec",))._replace(recognize=_recognize, recognized_by=(_RAY_NODE,)),
    _kind("RayJob", ("spec", "rayClusterSpec"), ("spec", "submitterPodTemplate", "metadata"))._replace(
        has_finished=status.by_state("jobDeploymentStatus")
    ),
)
