"""Why the pods of a PodGroup do not meet its minimum. Each function offers the cause that it can see."""

from webhook.core.base.shapes import dig, total
from webhook.core.base.text import closest, plural, quote
from webhook.core.model.quota_scopes import pod_traits
from webhook.diagnosis.causes.cause import Cause, cause_of, choose
from webhook.diagnosis.causes.common import (
    expired_lease,
    refused,
    scheduling_gate,
    silent,
    suspended,
    would_show_events,
)
from webhook.diagnosis.causes.members import lacks_pods
from webhook.diagnosis.causes.reported import reported
from webhook.diagnosis.causes.table import MISSING_POD_GROUP, UNKNOWN, VOIDING_RULES, of_rule
from webhook.diagnosis.podgroup.membership import pod_group_kinds
from webhook.diagnosis.podgroup.state import PodGroupState, minimum_of
from webhook.diagnosis.snapshot.objects import resource_name

UNREACHABLE = "unreachable-minimum"
MISREAD = tuple(rule for rule in VOIDING_RULES if rule != UNREACHABLE)


def _rejected_by_queue(state: PodGroupState) -> Cause | None:
    """The rule only warns of a missing or closed queue on most workloads, but for a waiting gang it is sure."""
    gang, finding = state.gang, state.review.first("queue-rejects-gang")
    if finding is None:
        return None
    rejection = gang.assignment.rejection if gang and gang.assignment else None
    is_sure = not finding.problem.doubtful or (rejection and not rejection.doubtful_outcome)
    # Otherwise it rests on the scheduler's plugins.
    return cause_of(finding) if is_sure else cause_of(finding).as_last_resort


def _broken_rule(state: PodGroupState) -> Cause | None:
    review, rules = state.review, list(MISREAD)
    if state.sees_owners:
        rules.append(UNREACHABLE)
        rollout = review.first("rollout-deadlock") if state.has_too_few else None
        # A doubtful one comes true only if the PodGroup is deleted, and this one exists.
        if rollout and not rollout.problem.doubtful and _is_rolling(state):
            rules.append(rollout.rule)
        rules += ["member-count", "exceeds-quota"] * state.has_too_few
    finding = review.first(*rules)
    return cause_of(finding) if finding else None


def _is_rolling(state: PodGroupState) -> bool:
    index, own = state.index, {pod.owner for pod in state.membership.pods}
    others = [ref for owner in state.root_owners for ref in index.descendants(owner) if ref not in own]
    return any(ref.kind == "ReplicaSet" and not index.snapshot.objects[ref].has_finished for ref in others)


def _outdated_minimum(state: PodGroupState) -> Cause | None:
    """Volcano does not update a PodGroup that is stuck when its workload's minimum is lowered."""
    pod_group = state.membership.pod_group
    meant = minimum_of(state.planned)
    replicas = total([each.replicas for workload in state.workloads for each in workload.pod_sets])
    is_generated = pod_group and state.snapshot.objects[pod_group].owner
    if not state.has_too_few or not is_generated or replicas is None or not 0 < meant <= replicas < state.needed:
        return None
    fact = (
        f"its PodGroup still needs {plural(state.needed, 'pod')}, "
        f"though the workload now runs {replicas} and has a minimum of {meant}"
    )
    return Cause(of_rule(UNREACHABLE), fact, f"Set the PodGroup's minMember to {meant}, or create the workload anew")


def _last_wave(state: PodGroupState) -> Cause | None:
    """Its Job makes no more pods than it has completions left."""
    succeeded = len(state.bound) + len(state.pending) - state.present
    if (
        not state.has_too_few
        or not succeeded
        or not state.pending
        or lacks_pods(state.membership.declarers, state.index)
    ):
        return None
    fact = (
        f"it needs {plural(state.needed, 'pod')}, but has only {state.present} left to run, "
        f"and {state.membership.scheduler.title} does not count those that have succeeded"
    )
    return Cause(of_rule(UNREACHABLE), fact, f"Set the PodGroup's minMember to {state.present}")


def _suspended_member(state: PodGroupState) -> Cause | None:
    """One of several workloads that share the PodGroup."""
    for ref in state.membership.declarers if state.has_too_few else ():
        if cause := suspended([ref], state.index):
            return cause._replace(fact=f"it needs the pods of {ref.label}, which is suspended")
    return None


def missing_pod_group(state: PodGroupState) -> Cause | None:
    membership, snapshot, gang = state.membership, state.snapshot, state.gang
    kinds = pod_group_kinds(membership.scheduler)
    if membership.pod_group or any(resource_name(*kind) in snapshot.unseen for kind in kinds):
        return None
    # A file may simply leave PodGroups out, but the pods of a missing one hear nothing from the scheduler.
    if snapshot.listed.isdisjoint(kinds) and (state.was_seen or "pods" in snapshot.unseen):
        return None
    if membership.name:
        namespace = state.root_owners[0].namespace
        guess = closest(membership.name, state.pod_groups.unjoined_in(namespace), 0.6)
        fact = f"its pods name the PodGroup {quote(membership.name)}, which does not exist in their namespace"
        return Cause(MISSING_POD_GROUP, fact, f"Create it, or name {quote(guess) if guess else 'one that exists'}")
    # For Kubernetes' own kinds it is made once they have pods. An operator makes it first.
    is_due = state.pending or any(ref.registered and ref.registered.is_custom for ref in membership.declarers)
    if not is_due or state.index.refusal(state.root_owners):
        return None
    if state.review.first("queue-rejects-gang"):
        return None  # its controller may only be late, and the PodGroup would not help it
    is_sure = gang and (not gang.gang_api.has_queues or _has_known_queue(state))
    fact = f"no PodGroup has been made for it on {membership.scheduler.title}"
    remediation = "Check that its queue exists and is open, and read the log of the controller"
    return Cause(MISSING_POD_GROUP if is_sure else UNKNOWN, fact, remediation, is_doubtful=not is_sure)


def refused_pods(state: PodGroupState, absent: int) -> Cause | None:
    if cause := refused(state.root_owners, state.index):
        return cause
    traits = [pod_traits(each, state.snapshot.context) for each in state.gang.members] if state.gang else []
    namespace, demands = state.root_owners[0].namespace, state.planned_demands(absent)
    return state.capacity.quotas.exceeded(namespace, demands, traits, "its pods cannot be created")


def _refused(state: PodGroupState) -> Cause | None:
    return refused_pods(state, state.needed - state.present) if state.has_too_few else None


def _gate(state: PodGroupState) -> Cause | None:
    pending = state.pending
    free = len(state.bound_in_this_run) + sum(not pod.details.gates for pod in pending)
    is_needed = free < state.needed or free == len(state.bound_in_this_run)
    return scheduling_gate(pending) if is_needed else None


def _shortage(state: PodGroupState) -> Cause | None:
    """Room does not matter while pods are missing, unless they are missing because its queue holds it back."""
    return state.shortage() if state.is_held_by_queue or not state.has_too_few else None


def _reported(state: PodGroupState) -> Cause | None:
    return reported(state.pending, state.index)


def _silent_controller(state: PodGroupState) -> Cause | None:
    """A manifest that was never applied has no status either."""
    index, membership = state.index, state.membership
    if membership.pod_group or membership.pods:
        return None
    stored = [ref for ref in membership.declarers if index.has_body(ref) and state.snapshot.objects[ref].created]
    return silent("its controller") if stored and not any(index.read(ref).get("status") for ref in stored) else None


def _silent_scheduler(state: PodGroupState) -> Cause | None:
    index, pod_group = state.index, state.membership.pod_group
    status = index.read(pod_group).get("status") if pod_group else None
    if pod_group is None or state.was_seen or dig(status, "conditions") or index.events_about([pod_group]):
        return None
    if state.gang is None or not state.gang.gang_api.has_queues:
        # Such a scheduler shows only in the conditions of the pods that it has tried.
        is_sure = bool(state.pending) and not state.has_too_few
    else:
        # Volcano sets the phase itself, but it also passes over a group whose queue is missing.
        has_no_news = state.is_held_by_queue and would_show_events(state.start, state.snapshot)
        is_sure = _has_known_queue(state) and (has_no_news or not dig(status, "phase"))
    return silent(state.membership.scheduler.title) if is_sure else None


def _has_known_queue(state: PodGroupState) -> bool:
    gang = state.gang
    return gang is not None and gang.assignment is not None and gang.assignment.is_described


def _expired_lease(state: PodGroupState) -> Cause | None:
    names = {pod.template.scheduler_name for pod in state.pending}
    return expired_lease({*names, state.membership.scheduler.scheduler_name}, state.snapshot)


_WAITS = (
    _rejected_by_queue,
    _broken_rule,
    _outdated_minimum,
    _last_wave,
    _suspended_member,
    missing_pod_group,
    _refused,
    _gate,
    _shortage,
    _reported,
    _expired_lease,
    _silent_controller,
    _silent_scheduler,
)


def cause_of_wait(state: PodGroupState) -> Cause | None:
    return choose(offer(state) for offer in _WAITS)
