"""Pods that are pending already. They come before the gangs of the files."""

from collections.abc import Hashable, Sequence

from webhook.core.base.shapes import dig, integer
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.diagnosis.capacity.usage import PodDemand, demands_of
from webhook.diagnosis.podgroup.membership import pod_group_kinds
from webhook.diagnosis.snapshot.objects import Pod, Ref
from webhook.plan.new_pods import split
from webhook.plan.rehearsal import ChargedApplication, Rehearsal

# A scheduler that has left a pod alone for longer has its reason, whether or not the objects show it.
_SECONDS_TO_BE_TRIED = 30


def let_go_first(rehearsal: Rehearsal, left_out: set[Ref]) -> None:
    """Gives room to those that are about to take it. `left_out` are pods that the files would replace."""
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
        if application := rehearsal.application_of(pods[0]):
            # Real pods wait for their placeholders, and then take those ones' room.
            asking = [pod for pod in pods if pod.is_placeholder] or ([] if application.key in reserved else pods)
            _on_yunikorn(rehearsal, asking, application)
        elif _is_due(pods, snapshot.now):
            demands = demands_of(pods, snapshot.context)
            if len(placed := rehearsal.placer.place(demands)) >= _minimum(rehearsal, pods):
                rehearsal.bind(demands, placed, None)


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


def _on_yunikorn(rehearsal: Rehearsal, pods: Sequence[Pod], application: ChargedApplication) -> None:
    demands = demands_of(pods, rehearsal.snapshot.context)
    take_what_is_free(rehearsal, demands, application, bool(pods) and _is_due(pods, rehearsal.snapshot.now))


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
