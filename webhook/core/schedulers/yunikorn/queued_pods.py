"""Pods that go to a queue of YuniKorn's without a gang. One that is too large is accepted, and then waits for good."""

from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.model.declaration import Declaration, Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.pods import queue_of, queue_path

_GANG_API = TASK_GROUPS._replace(
    has_placeholders=False, outcomes=TASK_GROUPS.outcomes._replace(rejected="YuniKorn would never run the pod")
)


def gangs_of_one(workload: Workload) -> list[Gang]:
    for pod_set in workload.pod_sets:
        annotations = pod_set.annotations
        if keys.TASK_GROUPS in annotations or keys.TASK_GROUP_NAME in annotations or keys.GANG in annotations:
            return []
    if workload.subject.joins_owner or workload.is_training_runtime or workload.pod_group:
        return []
    return [_gang(workload, each) for each in workload.pod_sets if _is_plain(each)]


def _is_plain(pod_set: PodSet) -> bool:
    """YuniKorn's admission controller takes pods that name no scheduler. Its queue label shows that it is meant to."""
    name = pod_set.spec.get("schedulerName")
    has_own_label = keys.QUEUE in pod_set.labels or keys.QUEUE in pod_set.annotations
    is_ours = name == TASK_GROUPS.scheduler or (name in (None, DEFAULT_SCHEDULER) and has_own_label)
    if pod_set.subject.is_pod and pod_set.start.waits:  # an executor runs in its driver's queue
        return False
    # Whatever completes a template later may name a queue.
    is_whole = pod_set.spec.get("containers") and not pod_set.has_hidden_metadata
    return bool(is_ours and is_whole and pod_set.replicas != 0 and (queue_of(pod_set) or not pod_set.has_own_app_id))


def _gang(workload: Workload, pod_set: PodSet) -> Gang:
    declared = Declaration(_GANG_API, [Group(_GANG_API.noun, pod_set.name, (), 1, [], [], size=pod_set.request or {})])
    queue, path = queue_of(pod_set), queue_path(pod_set)
    gang = Gang(workload, declared, [path if queue else (*pod_set.path, "spec")], [pod_set], {}, [pod_set])
    return gang._replace(named_queue=queue, queue_path=path, ask=declared.ask, reserved=declared.ask)
