"""What became of the gang of one PodGroup: first its state, and then the cause that the table puts first."""

from webhook.core.base.shapes import dig
from webhook.core.base.text import plural
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.diagnosis.causes.cause import Cause, cause_of, choose
from webhook.diagnosis.causes.common import other_findings, unexplained, wrong_scheduler
from webhook.diagnosis.causes.members import is_starved, lacks_pods
from webhook.diagnosis.causes.status import Diagnosis, GangStatus
from webhook.diagnosis.causes.table import UNKNOWN, of_rule
from webhook.diagnosis.podgroup.attempt import Attempt
from webhook.diagnosis.podgroup.waits import MISREAD, cause_of_wait, missing_pod_group, refused_pods
from webhook.diagnosis.snapshot.objects import Pod

_INEFFECTIVE = "ineffective-minimum"
_BINDING_SECONDS = 10  # a generous time for the scheduler to bind the rest of a gang that it has placed


def diagnose_pod_group(attempt: Attempt) -> Diagnosis | None:
    """None where it has run to its end, or is no gang."""
    membership, state = attempt.membership, attempt.state
    if attempt.has_ended or (membership.pod_group and state.gang is None):
        return None
    status, earlier = _status(attempt), len(state.bound) - len(attempt.bound)
    progress = [each if each.is_role else each._replace(bound=each.bound - earlier) for each in state.progress()]
    return Diagnosis(
        state.root_owners[0],
        membership.scheduler.name,
        status,
        progress,
        state.gang.queue if state.gang else None,
        pod_group=membership.name or None,
        waited=attempt.snapshot.now - attempt.start if status.state == "waiting" else None,
        last_words=state.last_words() if status.cause else "",
        findings=other_findings(state.review, status),
    )


def _status(attempt: Attempt) -> GangStatus:
    membership, state = attempt.membership, attempt.state
    scheduler, live = membership.scheduler, [pod for pod in membership.pods if pod.is_live]
    if misrouted := wrong_scheduler(live, scheduler, state.review, attempt.index):
        # The pods that did reach the scheduler still wait for those that did not.
        is_split = any(pod.template.scheduler_name == scheduler.scheduler_name for pod in state.pending)
        return misrouted._replace(state="waiting") if is_split else misrouted
    if loss := choose(offer(attempt) for offer in _LOSSES):
        return GangStatus("lost", loss)
    if not any(pod.occupies_node for pod in live) or is_starved(live):
        return GangStatus("waiting", _cause(attempt))
    is_short = len(attempt.bound) < state.needed
    if state.pending and is_short:
        return GangStatus("waiting" if _is_being_bound(attempt) else "lost", _cause(attempt))
    if failure := _never_complete(attempt):
        return GangStatus("failed", failure)
    if is_short and attempt.has_too_few and lacks_pods(membership.declarers, attempt.index):
        return GangStatus("lost", _cause(attempt))
    return GangStatus("running", None, ["it has fewer pods than its minimum, and none is pending"] * is_short)


def _is_being_bound(attempt: Attempt) -> bool:
    """Pods that came after others had started are replacements: those others run on without them."""
    times = [pod.decided or pod.created for pod in attempt.bound]
    first, is_recent = min(times), attempt.snapshot.now - max(times) <= _BINDING_SECONDS
    return is_recent and all(pod.created <= first for pod in attempt.state.pending)


def _cause(attempt: Attempt) -> Cause:
    membership, state = attempt.membership, attempt.state
    needs = f"it needs {plural(state.needed, 'pod')}"
    if membership.pod_group and not attempt.present and not membership.declarers:
        unknown = Cause(
            UNKNOWN,
            f"{needs}, but no pod or workload has joined it",
            "Check how its pods name it, create them, or delete it",
        )
        cause = cause_of_wait(attempt)
        return cause if cause and not cause.is_doubtful else unknown
    if cause := cause_of_wait(attempt):
        return cause
    if state.is_held_by_queue and not attempt.bound:
        return unexplained("its queue has not admitted it")
    if attempt.has_too_few:
        fact = f"{needs}, but has {f'only {attempt.present}' if attempt.present else 'none'}"
        return Cause(UNKNOWN, fact, "Find out why the others are not created, or lower the minimum")
    return unexplained("its executors are not bound" if is_starved(membership.pods) else "its pods are not bound")


def _never_complete(attempt: Attempt) -> Cause | None:
    """Its minimum is bound, but its controller gives up on a job of which admission refuses any pod."""
    gang = attempt.state.planned
    if gang is None or not gang.gang_api.creates_all_pods:
        return None
    absent = sum(each.replicas or 0 for each in gang.members if not each.start.waits) - len(attempt.membership.pods)
    if absent <= 0 or dig(gang.subject.written, "status", "state", "phase") not in (None, "Pending"):
        return None
    finding = attempt.state.review.first("exceeds-quota")
    cause = cause_of(finding) if finding else refused_pods(attempt, absent)
    outcome = f"{gang.gang_api.title} terminates the job within minutes, for want of {plural(absent, 'pod')}"
    return cause._replace(details=(outcome,)) if cause else None


def _guards_nothing(attempt: Attempt) -> Cause | None:
    """Its author meant a gang, but the minimum that came of it is one pod at most. A driver's is always one."""
    state, review = attempt.state, attempt.state.review
    if state.needed > 1 or not attempt.present or (attempt.membership.pod_group is None and not state.bound):
        return None
    unknown = (each for each in review.findings if each.rule == "unknown-key")
    misspelt = next((each for each in unknown if "group" in str(each.problem.path[-1:]).lower()), None)
    finding = review.first_losing_gang(*MISREAD if state.bound else ()) or misspelt
    if not finding and not any(pod.template.is_driver for pod in attempt.membership.pods):
        finding = review.first(_INEFFECTIVE)
    return cause_of(finding) if finding else None


def _role_below_minimum(attempt: Attempt) -> Cause | None:
    """It has started, though a role is below the minimum that its author gave it."""
    state = attempt.state
    finding = state.review.first(_INEFFECTIVE) if state.pending and len(attempt.bound) >= max(state.needed, 1) else None
    is_short = finding and any(each.is_role and each.bound < each.needed for each in state.progress())
    return cause_of(finding) if finding and is_short else None


def _started_in_part(attempt: Attempt) -> Cause | None:
    """Volcano has two ways to bind a part of a gang."""
    state, bound = attempt.state, len(attempt.bound)
    is_in_part = state.pending and bound < state.needed and any(pod.is_live for pod in attempt.bound)
    if attempt.membership.scheduler is not VOLCANO or not is_in_part:
        return None
    if len(state.bound) >= state.needed:
        fact = f"Volcano counts {plural(len(state.bound) - bound, 'pod')} that had succeeded towards the minimum"
        remediation = "Give each run a PodGroup of its own, and run its pods in one wave"
    elif any(map(_requests_nothing, state.pending)):
        fact = "it has pods that request nothing, and Volcano binds those one by one"
        remediation = "Give every pod a request, and submit it again"
    else:
        return None
    outcome = f"it started with {bound} of {plural(state.needed, 'pod')}"
    return Cause(of_rule(_INEFFECTIVE), fact, remediation, outcome=outcome)


def _pod_group_is_gone(attempt: Attempt) -> Cause | None:
    cause = missing_pod_group(attempt) if attempt.bound and attempt.state.pending else None
    return cause if cause and cause.type is not UNKNOWN else None


def _requests_nothing(pod: Pod) -> bool:
    return not any(amount for name, amount in pod.template.request.items() if name != "pods")


# What shows that it goes on without its gang.
_LOSSES = (_guards_nothing, _role_below_minimum, _started_in_part, _pod_group_is_gone)
