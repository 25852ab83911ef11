"""The PodGroup that Volcano makes for pods that name none and state no minimum."""

from webhook.core.model.declaration import Declaration, Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers.podgroups import gang_of
from webhook.core.schedulers.volcano import gang_apis, keys

_GANG_API = gang_apis.ANNOTATION._replace(
    outcomes=gang_apis.ANNOTATION.outcomes._replace(rejected="Volcano would never start even one of its pods")
)


def gangs_of_one(workload: Workload) -> list[Gang]:
    if workload.pod_group or workload.subject.joins_owner or workload.is_training_runtime:
        return []
    declaring = {part.pod_set.path for part in workload.parts}
    return [_gang(workload, each) for each in workload.pod_sets if _is_plain(each) and each.path not in declaring]


def _is_plain(pod_set: PodSet) -> bool:
    # Whatever completes a template later may name a PodGroup or a queue.
    is_whole = not (pod_set.has_hidden_metadata or pod_set.has_own_app_id or pod_set.starts_others)
    is_alone = pod_set.spec.get("schedulerName") == gang_apis.NAME and not pod_set.annotation(keys.GROUP_NAME)
    return is_alone and is_whole and pod_set.request is not None and pod_set.replicas != 0


def _gang(workload: Workload, pod_set: PodSet) -> Gang:
    declared = Declaration(_GANG_API, [Group(_GANG_API.noun, pod_set.name, (), 1, [], [], size=pod_set.request or {})])
    queue, queue_path = pod_set.annotation(keys.QUEUE_NAME), pod_set.path_of(keys.QUEUE_NAME)
    pod_group = PodGroup(declared, queue_path if queue else (*pod_set.path, "spec"), queue, queue_path=queue_path)
    return gang_of(workload, pod_group, [pod_set])._replace(ask=declared.ask, reserved=declared.ask)
