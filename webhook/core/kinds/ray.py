"""RayCluster and RayJob, with the task groups that KubeRay generates."""

from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, product, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.generated import generated_group
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.workload import Generated, PodSet, Workload

_ENABLED = "ray.io/gang-scheduling-enabled"
_AUTOSCALER = {"requests": {"cpu": "500m", "memory": "512Mi"}}
_SUBMITTER = {"spec": {"containers": [{"resources": {"requests": {"cpu": "500m", "memory": "200Mi"}}}]}}


def cluster(obj: Json, subject: Subject, context: Context) -> Workload:
    path: Path = ("spec", "rayClusterSpec") if subject.kind == "RayJob" else ("spec",)
    spec = mapping(dig(obj, *path))
    roles = [_head(subject, spec, path), *_workers(subject, spec, path)] if spec else []
    has_submitter = subject.kind == "RayJob" and dig(obj, "spec", "submissionMode") in (None, "K8sJobMode")
    if roles and has_submitter:
        written = mapping(dig(obj, "spec", "submitterPodTemplate"))
        where = ("spec", "submitterPodTemplate") if written else ("spec",)
        submitter = PodSet(subject, where, written or _SUBMITTER, 1, "submittergroup")
        roles.append((submitter, _group(submitter, submitter.spec, 1)))
    workload = Workload(subject, [pod_set for pod_set, _ in roles])
    workload.by_kuberay = True
    labels = mapping(dig(obj, "metadata", "labels"))
    inherited = {
        to: labels[key] for key, to in ((keys.APP_ID, "applicationId"), (keys.QUEUE, "queue")) if labels.get(key)
    }
    for pod_set in workload.pod_sets:
        pod_set.labels = pod_set.labels | inherited
    if _ENABLED not in labels or labels.get("ray.io/scheduler-name", "yunikorn") != "yunikorn":
        workload.strays.append(metadata_at(obj, ()))
        return workload
    # KubeRay has the same label for scheduler-plugins and for Kubernetes' own gangs.
    workload.scheduler_is_assumed = "yunikorn" not in repr((obj.get("metadata"), spec))
    for pod_set in workload.pod_sets:
        pod_set.overwrite(keys.TASK_GROUP_NAME, pod_set.name, pod_set.path)
    if written_groups := dig(obj, "metadata", "annotations", keys.TASK_GROUPS):
        workload.hand_over("KubeRay", written_groups, ("metadata", "annotations", keys.TASK_GROUPS), workload.pod_sets)
    elif roles:
        origins = tuple(pod_set.path[:-1] if pod_set.path[-1] == "template" else pod_set.path for pod_set, _ in roles)
        workload.hand_over(
            "KubeRay",
            Generated("KubeRay", "minReplicas x numOfHosts", [group for _, group in roles], origins),
            path,
            workload.pod_sets,
        )
    return workload


def _group(pod_set: PodSet, spec: Json, members: int | None) -> Json:
    request = pod_request({"containers": spec.get("containers")})
    return generated_group(pod_set.name, members, request, spec)


def _head(subject: Subject, spec: Json, path: Path) -> tuple[PodSet, Json]:
    template = mapping(dig(spec, "headGroupSpec", "template"))
    written = mapping(template.get("spec"))
    if spec.get("enableInTreeAutoscaling") is True:
        sidecar = {"resources": dig(spec, "autoscalerOptions", "resources") or _AUTOSCALER}
        template = template | {"spec": written | {"containers": [*sequence(written.get("containers")), sidecar]}}
    head = PodSet(subject, (*path, "headGroupSpec", "template"), template, 1, "headgroup")
    return head, _group(head, written, 1)


def _workers(subject: Subject, spec: Json, path: Path) -> list[tuple[PodSet, Json]]:
    roles = []
    for index, group in mappings(spec.get("workerGroupSpecs")):
        hosts = integer(group.get("numOfHosts"), 1)
        least, replicas = integer(group.get("minReplicas"), 0), integer(group.get("replicas"), 0)
        count = None if least is None or replicas is None else product(max(least, replicas), hosts)
        where = (*path, "workerGroupSpecs", index, "template")
        workers = PodSet(subject, where, mapping(group.get("template")), count, string(group.get("groupName")))
        roles.append((workers, _group(workers, workers.spec, product(least, hosts))))
    return roles
