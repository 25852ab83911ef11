"""The PodGroup that the training operator or the MPI operator makes, if it runs with a gang scheduler."""

from collections.abc import Sequence

from webhook.core.base.problem import Advice, fix
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, string, total
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.k8s.resources import Resources
from webhook.core.kinds import generated
from webhook.core.model.context import Context
from webhook.core.model.declaration import Count
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers import coscheduling
from webhook.core.schedulers.volcano import gang_apis
from webhook.core.schedulers.volcano import keys as volcano_keys

POLICY = ("spec", "runPolicy", "schedulingPolicy")

_Parts = list[tuple[int | None, Resources | None]]


def with_pod_group(workload: Workload, context: Context, is_mpi_operator: bool) -> Workload:
    obj, pod_sets = workload.subject.written, workload.pod_sets
    policy = mapping(dig(obj, *POLICY))
    queue = string(policy.get("queue"))
    queue_path: Path = (*POLICY, "queue")
    if (
        is_mpi_operator
        and not queue
        and (queue := string(dig(obj, "metadata", "annotations", volcano_keys.QUEUE_NAME)))
    ):
        queue_path = ("metadata", "annotations", volcano_keys.QUEUE_NAME)
    gang_api = _gang_api(policy, queue, pod_sets)
    if gang_api is None:
        return workload
    operator = "the MPI operator" if is_mpi_operator else "the training operator"
    pod_group = _pod_group(workload, gang_api, context, is_mpi_operator)._replace(
        queue=queue if gang_api.has_queues else "", queue_path=queue_path, condition=f"{operator} uses {gang_api.title}"
    )
    # The training operator keeps a scheduler that the template names.
    name = generated.scheduler_name_for(gang_api)
    scheduled = [
        each if each.spec.get("schedulerName") and not is_mpi_operator else generated.scheduled_by(name, each)
        for each in pod_sets
    ]
    has_task_groups = any(map(generated.has_task_groups, pod_sets))
    return workload._replace(pod_sets=pod_sets if has_task_groups else scheduled, pod_group=pod_group)


def _gang_api(policy: Json, queue: str, pod_sets: Sequence[PodSet]) -> GangApi | None:
    names = generated.scheduler_names(pod_sets)
    if not pod_sets or any(map(generated.joins_pod_group, pod_sets)):
        return None
    if generated.COSCHEDULER_NAME in names:
        return coscheduling.POD_GROUP
    if gang_apis.NAME in names or queue:
        return gang_apis.POD_GROUP
    if not policy or any(map(generated.has_task_groups, pod_sets)):
        return None
    if "scheduleTimeoutSeconds" in policy:
        return coscheduling.POD_GROUP
    return None if names - {DEFAULT_SCHEDULER} else gang_apis.POD_GROUP


def _pod_group(workload: Workload, gang_api: GangApi, context: Context, is_mpi_operator: bool) -> PodGroup:
    policy, pod_sets = mapping(dig(workload.subject.written, *POLICY)), workload.pod_sets
    replicas = total(each.initial_replicas for each in pod_sets)
    members = integer(policy.get("minAvailable"), replicas)
    # On a tie, the MPI operator takes the launcher first. The training operator takes any.
    order = sorted(pod_sets, key=lambda each: (-_priority(each, context), each.name == "Worker"))
    resources = None
    if members is not None and replicas is not None:
        resources = generated.sum_of(
            _mpi_parts(order, members, replicas) if is_mpi_operator else _parts(order, members)
        )
    amounts = generated.written_amounts(workload.subject, policy, "minResources")
    text = string(policy.get("minAvailable"))
    minimum = Count("minAvailable", members, ("minAvailable",), text, available=(replicas or None) if text else None)
    pod_group = generated.pod_group_of(workload.subject.name, gang_api, minimum, resources, POLICY, amounts)
    pod_group = pod_group._replace(lower=_lower)
    if is_mpi_operator or amounts or members != replicas:
        return pod_group
    return pod_group._replace(gaps=generated.limits_left_out("the training operator", resources, pod_sets))


def _lower(most: int) -> Advice:
    return Advice(f"Set runPolicy.schedulingPolicy.minAvailable to {most}", fix("set", (*POLICY, "minAvailable"), most))


def _priority(pod_set: PodSet, context: Context) -> int:
    return context.priorities.get(string(pod_set.spec.get("priorityClassName"))) or 0


def _mpi_parts(order: list[PodSet], members: int, replicas: int) -> _Parts:
    """Below all the replicas, the second role counts one less than the minimum, however many it has."""
    counts = [each.initial_replicas for each in order]
    if members < replicas:
        counts[-1] = members - 1
    parts = zip(counts, [generated.containers_request(each.spec) for each in order], strict=True)
    return list(parts) if members > 0 else []


def _parts(order: list[PodSet], members: int) -> _Parts:
    parts: _Parts = []
    for pod_set in order:
        count = max(min(pod_set.initial_replicas or 0, members), 0)
        members -= count
        # Limits count only in a container that has no requests at all.
        containers = [
            {"resources": {"requests": dig(each, "resources", "requests") or dig(each, "resources", "limits")}}
            for _, each in mappings(pod_set.spec.get("containers"))
        ]
        parts.append((count, generated.containers_request({"containers": containers})))
    return parts
