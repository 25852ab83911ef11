"""LeaderWorkerSet, with the PodGroup that its controller makes for each group on Volcano."""

from webhook.core.base.problem import Advice, Problem
from webhook.core.base.shapes import Json, dig, integer, mapping, product, string
from webhook.core.base.subject import Subject
from webhook.core.kinds import generated, layouts
from webhook.core.kinds.builtin import metadata_at
from webhook.core.model.context import Context
from webhook.core.model.declaration import Count
from webhook.core.model.kind import Kind, RunIdentity, hint
from webhook.core.model.layout import MOST_POD_NAMES
from webhook.core.model.owner_tracing import Headcount, Owner, Ownership, OwnerTracing, count_at, label_of
from webhook.core.model.podset import PodSet, StartOrder, pod_set_of
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.gang_apis import POD_GROUP
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import (
    app_id_of,
    written_app_id,
)
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_API_VERSION = "leaderworkerset.x-k8s.io/v1"
_PREFIX = "leaderworkerset.sigs.k8s.io/"
_EXCLUSIVE = layouts.EXCLUSIVE_GROUP
_GROUP_INDEX, _SIZE = _PREFIX + "group-index", _PREFIX + "size"
_GROUP = ("spec", "leaderWorkerTemplate")
_LEADER, _WORKER = (*_GROUP, "leaderTemplate"), (*_GROUP, "workerTemplate")
_OPERATOR = "LeaderWorkerSet"


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    annotations = mapping(dig(obj, "metadata", "annotations"))
    size = integer(dig(obj, *_GROUP, "size"), 1)
    waits_for_leader = dig(obj, "spec", "startupPolicy") == "LeaderReady"
    pod_sets = _one_group(obj, subject, size, waits_for_leader or _EXCLUSIVE in annotations)
    names = generated.scheduler_names(pod_sets)
    names_volcano = VOLCANO.scheduler_name in names or volcano_keys.QUEUE_NAME in annotations
    pod_group = None
    if names_volcano and not any(map(generated.joins_pod_group, pod_sets)):
        pod_group = _pod_group(pod_sets, size, waits_for_leader, string(annotations.get(volcano_keys.QUEUE_NAME)))
    elif not any(keys.GANG in each.annotations and not app_id_of(each) for each in pod_sets):
        # An id or a PodGroup that is named in a template is the same for every group.
        pod_sets = [_of_all_groups(each, integer(dig(obj, "spec", "replicas"), 1)) for each in pod_sets]
    return Workload(subject, pod_sets, pod_group, [metadata_at(obj, ())])


def _one_group(obj: Json, subject: Subject, size: int | None, leader_is_first: bool) -> list[PodSet]:
    leader, worker = mapping(dig(obj, *_LEADER)), mapping(dig(obj, *_WORKER))
    if dig(obj, *_LEADER) is None:
        members = pod_set_of(subject, _WORKER, worker, size, "worker", StartOrder(one_by_one=leader_is_first))
        return [_laid_out(members, obj, range(size or 0), size or 0)]
    workers, start = size and size - 1, StartOrder(after=("leader",) if leader_is_first else ())
    return [
        _laid_out(pod_set_of(subject, _LEADER, leader, 1, "leader"), obj, range(1), size or 0),
        _laid_out(pod_set_of(subject, _WORKER, worker, workers, "worker", start), obj, range(1, size or 0), size or 0),
    ]


def _laid_out(role: PodSet, obj: Json, indexes: range, size: int) -> PodSet:
    """The group is the one that _as_one_group has noted, or else the first."""
    if not 0 < size <= MOST_POD_NAMES or not indexes:
        return role
    role = layouts.of_group_members(role, obj, indexes, size)
    if dig(obj, *_GROUP, "volumeClaimTemplates") is None:
        return role
    leader = f"{role.subject.name}-{string(dig(obj, 'spec', _GROUP_INDEX)) or '0'}"
    names = [f"{leader}-{index}" if index else leader for index in indexes]
    return layouts.with_own_claims(role, obj, _GROUP, names)


def _of_all_groups(pod_set: PodSet, groups: int | None) -> PodSet:
    count = product(pod_set.replicas, groups)
    # Every group's leader is there from the outset.
    start = pod_set.start
    if start.one_by_one and groups != 1:
        start = start._replace(one_by_one=False, leaders=groups or 0)
    return pod_set._replace(replicas=count, initial_replicas=count, start=start)


def _pod_group(pod_sets: list[PodSet], size: int | None, waits_for_leader: bool, queue: str) -> PodGroup:
    total = generated.sum_of((each.replicas, generated.stated_request(each.spec)) for each in pod_sets)
    gaps = generated.limits_left_out(_OPERATOR, total, pod_sets)
    if waits_for_leader and size != 1:
        text = f"under LeaderReady, {_OPERATOR} sets minMember to 1"
        outcome = "a group's pods would be placed one by one"
        gaps = [Problem(("spec", "startupPolicy"), text, f"Use LeaderCreated, without {_EXCLUSIVE}", outcome=outcome)]
    minimum = Count("size", 1 if waits_for_leader else size, (*_GROUP[1:], "size"))
    return generated.pod_group_of(pod_sets[0].subject.name, POD_GROUP, minimum, total)._replace(
        queue=queue,
        queue_path=("metadata", "annotations", volcano_keys.QUEUE_NAME),
        condition=f"{_OPERATOR}'s schedulerProvider is volcano",
        gaps=gaps,
        lower=lambda most: Advice(f"Remove the annotation {_EXCLUSIVE}"),
    )


def _trace(metadata: Json) -> Ownership | None:
    """A leader gets its group's index from the operator's own webhook, which may run later. Its name ends in it."""
    name, is_leader = label_of(metadata, _PREFIX + "name"), label_of(metadata, _PREFIX + "worker-index") == "0"
    if not name:
        return None
    index = label_of(metadata, _GROUP_INDEX) or string(metadata.get("name")).rpartition("-")[2]
    run = ((_GROUP_INDEX, index), (_SIZE, string(dig(metadata, "annotations", _SIZE))))
    return Ownership(Owner(_API_VERSION, _OPERATOR, name, ""), "leader" if is_leader else "worker", run)


def _leader_labels(obj: Json, ownership: Ownership) -> Json:
    index = dict(ownership.run)[_GROUP_INDEX]
    return {_PREFIX + "name": ownership.owner.name, _PREFIX + "worker-index": "0", _GROUP_INDEX: index}


def _as_one_group(obj: Json, ownership: Ownership) -> Json:
    """With the size of the pod's own revision. An id in a template makes all groups one application."""
    spec, size = mapping(obj.get("spec")), dict(ownership.run).get(_SIZE, "")
    if size.isdecimal() and len(size) < 10:
        spec = spec | {_GROUP[1]: mapping(spec.get(_GROUP[1])) | {"size": int(size)}}
    spec = spec | {_GROUP_INDEX: dict(ownership.run).get(_GROUP_INDEX)}
    holders = [metadata_at(obj, path)[1] for path in (_LEADER, _WORKER)]
    has_id = any(written_app_id(mapping(each.get("labels")), mapping(each.get("annotations"))) for each in holders)
    return obj | {"spec": spec if has_id else spec | {"replicas": 1}}


def _replaces_single_pods(obj: Json) -> bool:
    """Whether a failed pod is replaced by itself. Otherwise its group restarts as a whole."""
    return dig(obj, *_GROUP, "restartPolicy") in ("None", "Default")


def _headcounts(obj: Json, stateful_set: Json, ownership: Ownership) -> dict[str, Headcount]:
    """Its status counts whole groups. A group's workers have a StatefulSet, which goes when their leader does."""
    leaders = max(min(count_at(obj, "status", "readyReplicas"), count_at(obj, "spec", "replicas") - 1), 0)
    workers = leaders * (count_at(obj, *_GROUP, "size") - 1)
    if ownership.role == "worker" and count_at(stateful_set, "status", "readyReplicas"):
        leaders, workers = leaders + 1, workers + count_at(stateful_set, "status", "currentReplicas")
    if dig(obj, *_LEADER) is None:
        return {"worker": Headcount(0, leaders + workers, leaders > 0)}
    return {"leader": Headcount(0, leaders, leaders > 0), "worker": Headcount(0, workers, leaders > 0)}


KINDS: tuple[Kind, ...] = (
    Kind(
        _API_VERSION,
        _OPERATOR,
        _extract,
        (YUNIKORN, VOLCANO),
        templates=((*_LEADER, "metadata"), (*_WORKER, "metadata")),
        opt_in_fields=(
            *(hint(VOLCANO, (*each, "spec"), "schedulerName", VOLCANO.scheduler_name) for each in (_LEADER, _WORKER)),
            hint(VOLCANO, ("metadata", "annotations"), volcano_keys.QUEUE_NAME),
        ),
        run=RunIdentity(
            (_GROUP_INDEX, _PREFIX + "template-revision-hash"), is_several=lambda obj: True, restarts_to_resize=True
        ),
        owner_tracing=OwnerTracing(
            _trace,
            is_indirect=True,
            narrow=_as_one_group,
            headcounts=_headcounts,
            needs_controller=_replaces_single_pods,
            peer_labels=_leader_labels,
            follows_a_leader=True,
        ),
    ),
)
