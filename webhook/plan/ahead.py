"""Pods that are pending already. They come before the gangs of the files."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence

from webhook.core.base.shapes import dig, integer
from webhook.core.k8s.resources import Resources
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import shares
from webhook.diagnosis.capacity.usage import PodDemand, demands_of, total_of
from webhook.diagnosis.podgroup.membership import pod_group_kinds
from webhook.diagnosis.podgroup.volcano_events import VolcanoMessages
from webhook.diagnosis.podgroup.volcano_ledger import VolcanoPodGroup
from webhook.diagnosis.podgroup.volcano_queues import QueueRequest
from webhook.diagnosis.snapshot.objects import Pod, Ref
from webhook.plan.new_pods import split
from webhook.plan.rehearsal import ChargedApplication, Rehearsal, volcano_group_of

# A scheduler that has left a pod alone for longer has its reason, whether or not the objects show it.
_SECONDS_TO_BE_TRIED = 30


def admit_first(
    rehearsal: Rehearsal, left_out: set[Ref], retried_before: float, pods_for: Callable[[VolcanoPodGroup], list[Pod]]
) -> None:
    """Admits the PodGroups that Volcano is about to. Their controllers may create the pods only then."""
    objects, now = rehearsal.snapshot.objects, rehearsal.snapshot.now
    for group in sorted(rehearsal.ledger.groups.values(), key=lambda each: (-each.priority, objects[each.ref].created)):
        created = objects[group.ref].created
        is_new = now - created < _SECONDS_TO_BE_TRIED
        if (
            group.bound
            or not (is_new or created < retried_before)
            or not left_out.isdisjoint((group.ref, group.holder))
        ):
            continue
        obj = rehearsal.index.read(group.ref)
        phase = dig(obj, "status", "phase") or "Pending"
        if phase == "Pending" and _passes(rehearsal, group, False, shares.minimum_of(obj), ()):
            _enter(rehearsal, group.ref, "Inqueue")
        elif not (is_new and phase == "Inqueue"):
            continue
        if not group.pending:
            rehearsal.add(pods_for(group))


def _enter(rehearsal: Rehearsal, ref: Ref, phase: str) -> None:
    obj = rehearsal.index.read(ref) | {"status": {"phase": phase}}
    rehearsal.set_pod_group(ref, obj, rehearsal.snapshot.objects[ref].owner)


def _passes(
    rehearsal: Rehearsal, group: VolcanoPodGroup, is_admitted: bool, wanted: Resources, demands: Sequence[PodDemand]
) -> bool:
    queues = rehearsal.snapshot.volcano_queues
    if group.queue not in queues:
        return not queues
    if (dig(queues[group.queue], "status", "state") or "Open") != "Open":
        return False
    request = QueueRequest(group.queue, is_admitted, wanted, demands, {group.holder}, VolcanoMessages(), False)
    return all(each.is_doubtful for each in rehearsal.volcano.shortages(request, rehearsal.capacity))


def let_go_first(rehearsal: Rehearsal, left_out: set[Ref], retried_before: float) -> None:
    """Gives room to those that are about to take it.

    `left_out` is what the files would replace. New settings give another try to the pods from `retried_before`.
    """
    snapshot = rehearsal.snapshot
    waiting: dict[Hashable, list[Pod]] = {}
    for pod in snapshot.pods.values():
        if pod.is_pending and not (pod.is_terminating or pod.details.gates or pod.ref in left_out):
            application = rehearsal.application_of(pod)
            key = application.key if application else (pod.ref.namespace, pod.template.joined or pod.owner or pod.ref)
            waiting.setdefault(key, []).append(pod)
    reserved = {
        application.key
        for pod in snapshot.pods.values()
        if pod.is_placeholder and pod.occupies_node and (application := rehearsal.application_of(pod))
    }
    for pods in sorted(waiting.values(), key=lambda pods: pods[0].created):
        is_due, is_retried = _is_due(pods, snapshot.now), pods[0].created < retried_before
        group_ref = volcano_group_of(pods[0])
        if application := rehearsal.application_of(pods[0]):
            # Real pods wait for their placeholders, and then take those ones' room.
            asking = [pod for pod in pods if pod.is_placeholder] or ([] if application.key in reserved else pods)
            is_taken = application.assignment is not None and not application.assignment.rejection
            binds = _is_due(asking or pods, snapshot.now) or (is_retried and is_taken)
            take_what_is_free(rehearsal, demands_of(asking, snapshot.context), application, binds)
        elif group_ref and (group := rehearsal.ledger.groups.get(group_ref)):
            if is_due or (is_retried and len(group.bound) + len(pods) >= group.min_member):
                _bind(rehearsal, pods, _allowed_by_volcano(rehearsal, group, pods), len(group.bound))
                # Overcommit would count an admitted group on top of its pods.
                if len(rehearsal.ledger.groups[group_ref].bound) >= max(group.min_member, 1):
                    _enter(rehearsal, group_ref, "Running")
        elif is_due:
            _bind(rehearsal, pods, demands_of(pods, snapshot.context), 0)


def _bind(rehearsal: Rehearsal, pods: Sequence[Pod], demands: Sequence[PodDemand], bound: int) -> None:
    placed = rehearsal.placer.place(demands)
    if placed and bound + len(placed) >= _minimum(rehearsal, pods):
        rehearsal.bind(demands, placed, None)


def _allowed_by_volcano(rehearsal: Rehearsal, group: VolcanoPodGroup, pods: Sequence[Pod]) -> list[PodDemand]:
    if dig(rehearsal.index.read(group.ref), "status", "phase") == "Pending":
        return []
    demands = demands_of(pods, rehearsal.snapshot.context)

    def is_too_many(count: int) -> bool:
        some, _ = split(demands, count)
        return not _passes(rehearsal, group, True, shares.counted(total_of(some)), some)

    return split(demands, bisect_left(range(1, len(pods) + 1), True, key=is_too_many))[0]


def _is_due(pods: Sequence[Pod], now: float) -> bool:
    """The coscheduling plugin may take minutes to notice that room has come free."""
    joined = pods[0].template.joined
    is_untried = any(pod.decided is None and now - pod.created < _SECONDS_TO_BE_TRIED for pod in pods)
    return is_untried or (joined is not None and joined[0] == COSCHEDULING.name)


def _minimum(rehearsal: Rehearsal, pods: Sequence[Pod]) -> int:
    """So many of the pending pods must find a node, or none is bound."""
    joined, namespace = pods[0].template.joined, pods[0].ref.namespace
    if joined is None:
        return 1
    groups = [rehearsal.index.read(Ref(*kind, namespace, joined[1])) for kind in pod_group_kinds(SCHEDULERS[joined[0]])]
    stated = next(filter(None, (integer(dig(each, "spec", "minMember")) for each in groups)), len(pods))
    return min(stated, len(pods))


def take_what_is_free(
    rehearsal: Rehearsal, demands: Sequence[PodDemand], application: ChargedApplication, binds: bool
) -> None:
    """YuniKorn binds pods one by one, as far as their queue allows. It may hold a node for each that finds none."""
    own = {rehearsal.index.root_owner(each.members[0].ref) for each in demands}
    limits = rehearsal.queue_usage.shortages(application.assignment, application.key, demands, (), own)
    allowed, _ = split(demands, min((each.admits for each in limits), default=sum(each.pods for each in demands)))
    placed = rehearsal.placer.place(allowed) if binds else []
    rehearsal.bind(allowed, placed, application)
    refs = {pod.ref for pod in placed}
    for each in allowed:
        if unplaced := sum(pod.ref not in refs for pod in each.members):
            rehearsal.reserving.append(rehearsal.placer.reserver(each._replace(pods=unplaced)))
