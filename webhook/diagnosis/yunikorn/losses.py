"""What shows that a run goes on without a reservation, however many of its pods are bound."""

from webhook.core.base.text import quote
from webhook.core.model.charges import charges_of
from webhook.core.model.namespace_limits import unstated
from webhook.core.model.quota_scopes import placeholder_traits
from webhook.core.schedulers.yunikorn.application import shared_id
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.diagnosis.causes.cause import Cause, cause_of, choose
from webhook.diagnosis.causes.reports import remembered_loss
from webhook.diagnosis.causes.table import UNKNOWN, VOIDING_RULES, of_rule
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.failures import timed_out
from webhook.diagnosis.yunikorn.state import RunState


def reused(state: RunState, fact: str) -> Cause:
    rule = "missing-app-id" if state.run.app_id == shared_id(state.subject.namespace) else "reused-app-id"
    remediation = "Give each run an application id of its own, and submit it again"
    return Cause(of_rule(rule), fact, remediation, says_to_resubmit=True)


def _gangs_disabled(state: RunState) -> Cause | None:
    fact = "YuniKorn reserves nothing, since service.disableGangScheduling is set"
    is_disabled = yunikorn_in(state.snapshot.context).gangs_disabled
    return Cause(UNKNOWN, fact, "Remove that setting from its ConfigMap") if is_disabled else None


def _void_declaration(state: RunState) -> Cause | None:
    """YuniKorn tolerates some faults, such as a repeated field. Those are blamed only where it has shown otherwise."""
    if state.placeholders or state.evidence.was_whole:
        return None
    faults = [each for rule in VOIDING_RULES for each in state.review.findings if each.rule == rule]
    is_shown = events.UNREADABLE_GROUPS in state.evidence.actions or state.evidence.joined_unseen
    finding = next((each for each in faults if each.problem.drops_gang), faults[0] if faults and is_shown else None)
    return cause_of(finding) if finding else None


def _joined_live_application(state: RunState) -> Cause | None:
    run = state.run
    if run.joins is None:
        return None
    return reused(state, f"it joined application {quote(run.app_id)} of {run.joins.label}, and so reserved nothing")


def _reported_refusal(state: RunState) -> Cause | None:
    if events.PLACEHOLDER_REFUSED not in state.evidence.actions:
        return None
    fact = "a placeholder could not be created, so YuniKorn dropped the gang"
    unknown = Cause(UNKNOWN, fact, "Look in YuniKorn's log for the webhook, quota or policy that refused it")
    by_rule = _refused_by_rule(state)
    return by_rule or _over_quota(state, fact, state.start) or _over_quota(state, fact, None) or unknown


def _reported_unreadable(state: RunState) -> Cause | None:
    if events.UNREADABLE_GROUPS not in state.evidence.actions or state.placeholders:
        return None
    remediation = "Correct them, and submit it again"
    return Cause(UNKNOWN, "YuniKorn could not read the task groups", remediation, says_to_resubmit=True)


def _soft_timeout(state: RunState) -> Cause | None:
    evidence, outcome = state.evidence, "its pods are scheduled one by one (Soft)"
    if events.GAVE_UP in evidence.actions:
        return timed_out(state, outcome)
    if state.placeholders or evidence.was_whole or not evidence.outlasted_timeout or not state.is_past_reserving:
        return None
    # A pod that came after the others were bound replaces one, and says nothing of how they started.
    has_waited = any(pod.created <= (evidence.first_decided or 0) for pod in state.awaited)
    return timed_out(state, outcome).as_last_resort if has_waited or evidence.were_bound_far_apart else None


# The rest are inferred from the objects, and so give way to what YuniKorn has reported.


def _misfit(state: RunState) -> Cause | None:
    """Its pods cannot take the place of its placeholders."""
    if not state.is_past_reserving:
        return None
    declared = {group.name for group in state.groups.declared}
    has_no_member = not state.placeholders and declared.isdisjoint(pod.template.group_name for pod in state.pods)
    finding = state.review.first("pod-exceeds-placeholder", *["unknown-task-group"] * has_no_member)
    return cause_of(finding).as_last_resort if finding else None


def _inferred_refusal(state: RunState) -> Cause | None:
    if state.placeholders:
        is_cut_short = not state.bound and len(state.placeholders) < sum(each.needed for each in state.groups.progress)
        # YuniKorn deletes the others at once when one is refused.
        refused = _refused_by_rule(state) if is_cut_short and not state.is_past_reserving else None
        return refused.as_last_resort if refused else None
    refused = presumed_refusal(state)
    # Limits that were lowered after its start have refused nothing.
    is_sure = refused and state.index.has_same_limits_since(state.subject.namespace, state.start)
    return refused.as_last_resort if refused and (is_sure or refused.type == of_rule("invalid-placeholder")) else None


def _joined_unseen(state: RunState) -> Cause | None:
    if state.placeholders or not state.is_past_reserving or not state.evidence.joined_unseen:
        return None
    earlier = f" of {state.run.follows.label}" if state.run.follows else ""
    fact = f"no placeholder was made for it: application {quote(state.run.app_id)}{earlier} was still live"
    return reused(state, fact).as_last_resort


def presumed_refusal(state: RunState) -> Cause | None:
    """What the namespace's present limits would have done to the placeholders of a start that was not seen."""
    evidence = state.evidence
    if state.placeholders or evidence.was_whole or not state.is_past_reserving:
        return None
    if refused := _refused_by_rule(state):
        return refused
    is_own_start = evidence.are_first_pods and not evidence.joined_unseen
    return _over_quota(state, "its placeholders were refused", state.start) if is_own_start else None


def _refused_by_rule(state: RunState) -> Cause | None:
    """Not every quota that the gang is over refuses a placeholder: some hold back only its later pods."""
    gang, context, rules = state.gang, state.context, ["invalid-placeholder", "exceeds-limit-range"]
    if gang and gang.ask and state.review.first("exceeds-quota"):
        is_over = any(charge.limit.overrun(charge.at_outset or {}) for charge in charges_of(gang, context))
        if is_over or any(unstated(group, gang, context) for group in state.groups.declared):
            rules.append("exceeds-quota")
    finding = state.review.first(*rules)
    return cause_of(finding) if finding else None


def _over_quota(state: RunState, lead: str, at: float | None) -> Cause | None:
    gang = state.gang
    traits = [placeholder_traits(group, gang, state.context) for group in state.groups.declared] if gang else []
    return state.capacity.quotas.exceeded(state.subject.namespace, state.groups.demands({}), traits, lead, at)


_LOSSES = (
    _gangs_disabled,
    _void_declaration,
    _joined_live_application,
    _reported_refusal,
    _reported_unreadable,
    _soft_timeout,
    _misfit,
    _inferred_refusal,
    _joined_unseen,
)


def may_have_lost_its_start(state: RunState) -> bool:
    """The switch that disables gangs makes every run seem lost, also one that started whole before it was set."""
    is_disabled = yunikorn_in(state.snapshot.context).gangs_disabled
    return not (state.evidence.was_whole or state.placeholders or is_disabled)


def loss_of(state: RunState) -> Cause | None:
    """What the monitor saw while the events were there goes before another cause that is only inferred."""
    loss = choose(offer(state) for offer in _LOSSES)
    if (loss and not loss.is_doubtful) or not may_have_lost_its_start(state):
        return loss
    remembered = remembered_loss(state.subject, state.run.app_id, state.start, state.snapshot)
    return loss if remembered is None or (loss and loss.type == remembered.type) else remembered
