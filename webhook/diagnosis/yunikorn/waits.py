"""Why a run's minimum is not bound. Each function offers the cause that it can see."""

from webhook.core.base.text import plural, quote
from webhook.diagnosis.capacity.usage import demands_of
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.common import refused, scheduling_gate, silent, would_show_events
from webhook.diagnosis.causes.reported import reported
from webhook.diagnosis.causes.table import (
    NODES_FULL,
    PLACEHOLDERS_LOST,
    QUEUE_FULL,
    TIMED_OUT,
    UNKNOWN,
    USER_LIMIT,
)
from webhook.diagnosis.snapshot.objects import NODES, OTHER_PODS, QUEUES, Pod
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.failures import TIMEOUT_REASON
from webhook.diagnosis.yunikorn.losses import reused
from webhook.diagnosis.yunikorn.state import RunState

_CREATING_SECONDS = 5  # YuniKorn creates placeholders one after another, with far shorter pauses than this


def _unbound_placeholders(state: RunState) -> list[Pod]:
    """YuniKorn binds no real pod while there are any, even those of a restart."""
    return [pod for pod in state.run.placeholders if pod.is_pending]


def _gate(state: RunState) -> Cause | None:
    return scheduling_gate(state.awaited)


def _refused_pods(state: RunState) -> Cause | None:
    """An operator may refuse some pods until others are bound, so a pod that waits is the better clue."""
    return refused(state.run.root_owners, state.index) if not state.awaited and state.lacks_pods else None


def _workers_timed_out(state: RunState) -> Cause | None:
    count = 0 if state.awaited else sum(pod.reason == TIMEOUT_REASON for pod in state.failed_members)
    if not count or not state.lacks_pods:
        return None
    fact = f"an earlier reservation timed out, and nothing has replaced the {plural(count, 'pod')} that YuniKorn failed"
    return Cause(TIMED_OUT, fact, "Delete the workload, and submit it again", says_to_resubmit=True)


def _placeholders_expired(state: RunState) -> Cause | None:
    expiry = next((event.time for event in state.events if event.action == events.PLACEHOLDER_EXPIRED), None)
    if expiry is None or state.placeholders or not state.is_past_reserving:
        return None
    fact = "its placeholders timed out before its pods took their place, so nothing holds room for them"
    cause = Cause(TIMED_OUT, fact, "Raise placeholderTimeoutInSeconds")
    # A pod that was there in time was kept from its placeholder by something else.
    return cause.as_last_resort if any(pod.created < expiry for pod in state.awaited) else cause


def _placeholders_lost(state: RunState) -> Cause | None:
    if state.is_past_reserving or state.bound:
        return None
    # A placeholder carries the groups that it was made for. Later pods may declare others.
    reserved = state.applications.minimums(state.placeholders[0]).total() if state.placeholders else 0
    absent = (reserved or sum(each.needed for each in state.groups.progress)) - len(state.placeholders)
    made = [pod.created for pod in state.placeholders]
    if not made and (step := state.last_step) and step.action in (events.RESERVING, events.ALLOCATED):
        made = [step.time]
    if absent <= 0 or not made or state.snapshot.now - max(made) < _CREATING_SECONDS:
        return None
    fact = f"YuniKorn waits for {plural(absent, 'placeholder')} that went away, and it makes each only once"
    remediation = "Delete the workload, and submit it again under a new application id"
    return Cause(PLACEHOLDERS_LOST, fact, remediation, says_to_resubmit=True)


def _no_room_for_placeholders(state: RunState) -> Cause | None:
    unbound = _unbound_placeholders(state)
    if not unbound:
        return None
    demands = state.groups.rest if state.placeholders else demands_of(unbound, state.snapshot.context)
    cause = state.groups.shortage(demands)
    if cause and state.placeholders_of_restart:
        fact = "YuniKorn has restarted, and binds no more of its pods until it has reserved for the whole gang again"
        cause = cause._replace(details=(*cause.details, fact))
    return state.capacity.with_autoscaler(cause, demands, unbound) if cause else None


def _kept_from_placeholders(state: RunState) -> Cause | None:
    """The room is reserved, so the lack of it explains nothing."""
    if not state.placeholders or not state.is_past_reserving or not state.awaited:
        return None
    nodes, demands = state.capacity.nodes, demands_of(state.awaited, state.snapshot.context)
    if obstacle := nodes.obstacle(state.awaited, [pod for pod in state.placeholders if pod.node]):
        return obstacle
    whole = demands_of([pod for pod in state.bound if pod.is_live] + state.awaited, state.snapshot.context)
    shortage = nodes.shortage(demands, whole, set(state.run.root_owners))
    return shortage.cause if shortage and shortage.cause.type is not NODES_FULL else None


def _unlike_its_placeholders(state: RunState) -> Cause | None:
    if not state.placeholders or not state.is_past_reserving or not state.awaited:
        return None
    if finding := state.review.first("unknown-task-group"):
        return cause_of(finding)
    finding = state.review.first("placement-mismatch", "unreserved-constraint")
    return cause_of(finding).as_last_resort if finding else None


def _rolled_out(state: RunState) -> Cause | None:
    revisions = {pod.owner for pod in state.pods if pod.is_live and pod.owner and pod.owner.kind == "ReplicaSet"}
    if len(revisions) <= 1 or state.placeholders or not state.is_past_reserving:
        return None
    return reused(state, f"its new pods joined application {quote(state.run.app_id)}, and so reserved nothing")


def _no_room_for_pods(state: RunState) -> Cause | None:
    if state.placeholders or _unbound_placeholders(state) or not state.is_past_reserving or not state.awaited:
        return None
    room = {each.group: each.needed - each.bound for each in state.groups.progress}
    needed = []
    for pod in state.awaited:
        group = pod.template.group_name
        room[group] = room.get(group, 0) - 1
        needed += [pod] * (room[group] >= 0)
    demands = demands_of(needed or state.awaited[:1], state.snapshot.context)
    cause = state.groups.shortage(demands)
    if cause is None:
        return None
    cause = state.capacity.with_autoscaler(cause, demands, state.awaited)
    if not needed:
        return cause
    # Pods that waited from the outset, with no sign of a reservation, have lost it for an earlier reason.
    are_replacements = all(pod.created > (state.evidence.first_decided or 0) for pod in needed)
    is_explained = state.evidence.was_whole or are_replacements
    fact = f"no placeholder holds room for its {plural(len(state.pending), 'pending pod')}"
    return cause._replace(type=cause.type if is_explained else UNKNOWN, fact=fact, outcome="", details=(cause.text,))


def _reported_limit(state: RunState) -> Cause | None:
    """Only for what the objects could not show: an event may be an hour old."""
    if not _unbound_placeholders(state):
        return None
    unseen, said = state.snapshot.unseen, state.last_words
    limit, fact = events.shortage_in(said), f"YuniKorn says: {said}"
    if limit is USER_LIMIT and (QUEUES in unseen or OTHER_PODS in unseen):
        return Cause(limit, fact, "Wait for the user's other work, or raise the limit", quoted=said, is_doubtful=True)
    # YuniKorn reports a full cluster as a full root queue, so the nodes must be known to have room.
    if limit is QUEUE_FULL and QUEUES in unseen and NODES not in unseen and OTHER_PODS not in unseen:
        return Cause(limit, fact, "Wait for room, or raise the maximum of the queue", quoted=said, is_doubtful=True)
    return None


def _reported_filter(state: RunState) -> Cause | None:
    return reported(_unbound_placeholders(state) or state.awaited, state.index)


def _silence(state: RunState) -> Cause | None:
    is_untouched = not (state.placeholders or state.is_past_reserving or state.events)
    return silent("YuniKorn") if is_untouched and would_show_events(state.start, state.snapshot) else None


WAITS = (
    _gate,
    _refused_pods,
    _workers_timed_out,
    _placeholders_expired,
    _placeholders_lost,
    _no_room_for_placeholders,
    _kept_from_placeholders,
    _unlike_its_placeholders,
    _rolled_out,
    _no_room_for_pods,
    _reported_limit,
    _reported_filter,
    _silence,
)
