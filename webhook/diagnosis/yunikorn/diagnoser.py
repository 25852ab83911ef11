"""What became of one run's reservation on YuniKorn: first its state, and then the cause that the table puts first."""

from webhook.core.base.text import plural
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.causes.cause import Cause, choose
from webhook.diagnosis.causes.common import other_findings, unexplained, wrong_scheduler
from webhook.diagnosis.causes.status import Diagnosis, GangStatus
from webhook.diagnosis.causes.table import SCHEDULER_SILENT, TIMED_OUT, UNKNOWN, VOLUME
from webhook.diagnosis.yunikorn.failures import FAILURES
from webhook.diagnosis.yunikorn.losses import loss_of, may_have_lost_its_start, presumed_refusal
from webhook.diagnosis.yunikorn.state import RunState
from webhook.diagnosis.yunikorn.waits import WAITS


def diagnose_run(state: RunState) -> Diagnosis | None:
    """None where it has run to its end."""
    if not any(pod.is_live for pod in state.pods) and not state.attempt.has_failed:
        return None
    status, failed_pods = _status(state), state.attempt.failed_pods
    if failed_pods and status.state != "failed":
        earlier = f"YuniKorn failed {plural(len(failed_pods), 'earlier pod')}: {failed_pods[-1].reason}"
        status = status._replace(notes=[*status.notes, earlier])
    assignment, is_waiting = state.applications.assignment(state.run.application), status.state == "waiting"
    # A gang that YuniKorn has not looked at yet has its reservation, and so its timeout, still to come.
    may_time_out = bool(state.placeholders) or (status.cause is not None and status.cause.type is SCHEDULER_SILENT)
    return Diagnosis(
        state.subject,
        YUNIKORN.name,
        status,
        state.groups.progress,
        assignment.queue if assignment else None,
        state.run.app_id,
        waited=state.snapshot.now - state.start if is_waiting else None,
        timeout=state.groups.timeout if is_waiting and may_time_out else None,
        last_words=state.last_words,
        findings=other_findings(state.review, status),
    )


def _status(state: RunState) -> GangStatus:
    members = [pod for pod in state.pods if pod.is_live and (pod.template.declares or pod.template.group_name)]
    if misrouted := wrong_scheduler(members, YUNIKORN, state.review, state.index):
        return misrouted
    if failure := choose(offer(state) for offer in FAILURES):
        return GangStatus("failed", _with_resubmission(failure))
    if loss := loss_of(state):
        return GangStatus("lost", _with_resubmission(loss), is_lasting=may_have_lost_its_start(state))
    if not state.awaited and not state.lacks_pods:
        return GangStatus("running", None, _notes(state), state.evidence.was_whole or bool(state.placeholders))
    cause = choose(offer(state) for offer in WAITS) or _unknown(state)
    if _is_replacing(state, cause):
        fact = "its pods are only now being bound, in place of its placeholders"
        return GangStatus("waiting", Cause(UNKNOWN, fact, "Look again in a few seconds"))
    # With nothing running it only waits, unless YuniKorn is already placing its pods without a reservation.
    if state.has_running_pods or (state.is_past_reserving and state.groups.short and not state.placeholders):
        # Pods that only wait are bound once they can be. YuniKorn does not try again after a conflict of volumes.
        is_final = cause.field or cause.type in (TIMED_OUT, VOLUME)
        return GangStatus("lost", _with_resubmission(cause) if is_final else cause, _notes(state))
    return GangStatus("waiting", cause)


def _with_resubmission(cause: Cause) -> Cause:
    """YuniKorn reserves for an application only once."""
    return cause if cause.says_to_resubmit else cause._replace(remediation=f"{cause.remediation}; then submit it again")


def _is_replacing(state: RunState, cause: Cause) -> bool:
    """The placeholders that are on their way out still fill the nodes, so a lack of room shows nothing then."""
    is_open = cause.type is UNKNOWN or (cause.contention is not None and not state.placeholders)
    is_due = state.is_past_reserving and bool(state.awaited and state.groups.short)
    return is_open and is_due and state.evidence.is_replacing(bool(state.placeholders))


def _unknown(state: RunState) -> Cause:
    if not state.awaited:
        fact = "too few of its pods exist: the others have failed, or are gone"
        return Cause(UNKNOWN, fact, "Find out why they are not replaced")
    if any(pod.is_pending for pod in state.run.placeholders):
        return unexplained("its placeholders are not bound")
    if state.placeholders and state.is_past_reserving:
        return unexplained(
            f"its placeholders are bound, but {plural(len(state.awaited), 'pod')} did not take their place"
        )
    if state.placeholders:
        return unexplained("not all of its placeholders exist")
    if not state.is_past_reserving:
        remediation = (
            "Check that YuniKorn runs. If it does, they were deleted: submit it again under a new application id"
        )
        return Cause(UNKNOWN, "it has no placeholders", remediation)
    if not state.groups.short:
        return unexplained(f"its {'executors' if state.has_running_pods else 'later pods'} are not bound")
    fact = f"no placeholder holds room for its {plural(len(state.pending), 'pending pod')}"
    return Cause(UNKNOWN, fact, "Submit it again, under a new application id", says_to_resubmit=True)


def _notes(state: RunState) -> list[str]:
    notes = []
    if refused := presumed_refusal(state):
        notes.append(f"if the namespace had its present limits at the start, the gang was lost then: {refused.text}")
    elif not state.evidence.was_whole and state.evidence.outlasted_timeout:
        notes.append("it started later than its timeout, and no event says whether it kept its gang")
    if again := state.placeholders_of_restart:
        risk = "; if they time out, its pods may fail (Hard)" * state.groups.timeout.fails
        notes.append(f"YuniKorn has restarted, and made {plural(len(again), 'placeholder')} for it again{risk}")
    if state.groups.short and not state.pending and not state.lacks_pods:
        held = "placeholders hold room for the rest" if state.groups.is_complete else "none is pending"
        notes.append(f"it has fewer pods than its minimum, and {held}")
    return notes
