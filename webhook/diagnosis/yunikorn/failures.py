"""Why YuniKorn has failed a run's pods, or will never schedule them."""

from webhook.core.base.text import quote
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, LINGER_SECONDS
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.status import spell_duration
from webhook.diagnosis.causes.table import TIMED_OUT, of_rule
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.state import RunState

_, TIMEOUT_REASON = FAILURE_REASONS
_REJECTED = "queue-rejects-gang"


def timed_out(state: RunState, outcome: str) -> Cause:
    fact = f"the placeholders were not all bound within {spell_duration(state.groups.timeout.seconds)}"
    bound = {each.group: each.bound for each in state.groups.progress if state.bound}
    if now := state.groups.shortage(state.groups.demands(bound)):
        return Cause(TIMED_OUT, fact, now.remediation, now.contention, outcome, (f"at present {now.text}",))
    remediation = "Submit it again when there is room, or raise placeholderTimeoutInSeconds"
    return Cause(TIMED_OUT, fact, remediation, outcome=outcome, says_to_resubmit=True)


def _failed_pods(state: RunState) -> Cause | None:
    if not state.attempt.has_failed:
        return None
    last = state.attempt.failed_pods[-1]
    if last.reason == TIMEOUT_REASON and last.node:
        fact = "its pods had been bound, and YuniKorn timed them out, as it does when it reserves again after a restart"
        remediation = "Make the gang Soft, or give it a timeout longer than it runs"
        return Cause(TIMED_OUT, fact, remediation)
    if last.reason == TIMEOUT_REASON:
        return timed_out(state, "YuniKorn failed its pods")
    if finding := state.review.first(_REJECTED):
        return cause_of(finding)
    fact = f"YuniKorn rejected the application: {state.last_words or 'it gave no reason'}"
    remediation = "Use another queue or ask for less, and submit it again"
    return Cause(of_rule(_REJECTED), fact, remediation, quoted=state.last_words, says_to_resubmit=True)


def _is_untouched(state: RunState) -> bool:
    return not state.attempt.has_failed and not state.placeholders and not state.is_past_reserving


def _about_to_be_rejected(state: RunState) -> Cause | None:
    finding = state.review.first(_REJECTED) if _is_untouched(state) and not state.run.joins else None
    return cause_of(finding) if finding and not finding.problem.doubtful else None


def _joined_failed_application(state: RunState) -> Cause | None:
    """A controller that replaces failed pods at once keeps the application from being forgotten."""
    step = state.last_step if _is_untouched(state) else None
    failure = events.failure_in(step) if step else None
    if step is None or failure is None or state.start > step.time + LINGER_SECONDS:
        return None
    what = "its placeholders timed out" if failure is TIMED_OUT else "YuniKorn rejected it"
    fact = f"its pods joined application {quote(state.run.app_id)}, which had failed when {what}"
    remediation = "Leave it without pods for a minute, or give it a new application id"
    return Cause(failure, fact, remediation, outcome="they are never scheduled", says_to_resubmit=True)


FAILURES = (_failed_pods, _about_to_be_rejected, _joined_failed_application)
