"""What became of the gang of one PodGroup: first its state, and then the cause that the table puts first."""

from webhook.core.base.shapes import dig
from webhook.core.base.text import plural
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.diagnosis.causes.cause import Cause, cause_of, choose
from webhook.diagnosis.causes.common import other_findings, unexplained, wrong_scheduler
from webhook.diagnosis.causes.members import is_starved, lacks_pods
from webhook.diagnosis.causes.status import Diagnosis, GangStatus
from webhook.diagnosis.causes.table import UNKNOWN, of_rule
from webhook.diagnosis.podgroup.state import PodGroupState
from webhook.diagnosis.podgroup.waits import MISREAD, cause_of_wait, missing_pod_group, refused_pods
from webhook.diagnosis.snapshot.objects import Pod

_INEFFECTIVE = "ineffective-minimum"
_BINDING_SECONDS = 10  # a generous time for the scheduler to bind the rest of a gang that it has placed


def diagnose_pod_group(state: PodGroupState) -> Diagnosis | None:
    """None where it has run to its end, or is no gang."""
    membership = state.membership
    if state.has_ended or (membership.pod_group and state.gang is None):
        return None
    status, earlier = _status(state), len(state.bound) - len(state.bound_in_this_run)
    progress = [each if each.is_role else each._replace(bound=each.bound - earlier) for each in state.progress()]
    return Diagnosis(
        state.root_owners[0],
        membership.scheduler.name,
        status,
        progress,
        state.gang.queue if state.gang else None,
        pod_group=membership.name or None,
        waited=state.snapshot.now - state.start if status.state == "waiting" else None,
        last_words=state.last_words() if status.cause else "",
        findings=other_findings(state.review, status),
    )


def _status(state: PodGroupState) -> GangStatus:
    membership = state.membership
    scheduler, live = membership.scheduler, [pod for pod in membership.pods if pod.is_live]
    if misrouted := wrong_scheduler(live, scheduler, state.review, state.index):
        # The pods that did reach the scheduler still wait for those that did not.
        is_split = any(pod.template.scheduler_name == scheduler.scheduler_name for pod in state.pending)
        return misrouted._replace(state="waiting") if is_split else misrouted
    if loss := choose(offer(state) for offer in _LOSSES):
        return GangStatus("lost", loss)
    if not any(pod.occupies_node for pod in live) or is_starved(live):
        return GangStatus("waiting", _cause(state))
    is_short = len(state.bound_in_this_run) < state.needed
    if state.pending and is_short:
        return GangStatus("waiting" if _is_being_bound(state) else "lost", _cause(state))
    if failure := _never_complete(state):
        return GangStatus("failed", failure)
    if is_short and state.has_too_few and lacks_pods(membership.declarers, state.index):
        return GangStatus("lost", _cause(state))
    return GangStatus("running", None, ["it has fewer pods than its minimum, and none is pending"] * is_short)


def _is_being_bound(state: PodGroupState) -> bool:
    """Pods that came after others had started are replacements: those others run on without them."""
    times = [pod.decided or pod.created for pod in state.bound_in_this_run]
    first, is_recent = min(times), state.snapshot.now - max(times) <= _BINDING_SECONDS
    return is_recent and all(pod.created <= first for pod in state.pending)


def _cause(state: PodGroupState) -> Cause:
    membership = state.membership
    needs = f"it needs {plural(state.needed, 'pod')}"
    if membership.pod_group and not state.present and not membership.declarers:
        unknown = Cause(
            UNKNOWN,
            f"{needs}, but no pod or workload has joined it",
            "Check how its pods name it, create them, or delete it",
        )
        cause = cause_of_wait(state)
        return cause if cause and not cause.is_doubtful else unknown
    if cause := cause_of_wait(state):
        return cause
    if state.is_held_by_queue and not state.bound_in_this_run:
        return unexplained("its queue has not admitted it")
    if state.has_too_few:
        fact = f"{needs}, but has {f'only {state.present}' if state.present else 'none'}"
        return Cause(UNKNOWN, fact, "Find out why the others are not created, or lower the minimum")
    return unexplained("its executors are not bound" if is_starved(membership.pods) else "its pods are not bound")


def _never_complete(state: PodGroupState) -> Cause | None:
    """Its minimum is bound, but its controller gives up on a job of which admission refuses any pod."""
    gang = state.planned
    if gang is None or not gang.gang_api.creates_all_pods:
        return None
    absent = sum(each.replicas or 0 for each in gang.members if not each.start.waits) - len(state.membership.pods)
    if absent <= 0 or dig(gang.subject.written, "status", "state", "phase") not in (None, "Pending"):
        return None
    finding = state.review.first("exceeds-quota")
    cause = cause_of(finding) if finding else refused_pods(state, absent)
    outcome = f"{gang.gang_api.title} terminates the job within minutes, for want of {plural(absent, 'pod')}"
    return cause._replace(details=(outcome,)) if cause else None


def _guards_nothing(state: PodGroupState) -> Cause | None:
    """Its author meant a gang, but the minimum that came of it is one pod at most. A driver's is always one."""
    review = state.review
    if state.needed > 1 or not state.present or (state.membership.pod_group is None and not state.bound):
        return None
    unknown = (each for each in review.findings if each.rule == "unknown-key")
    misspelt = next((each for each in unknown if "group" in str(each.problem.path[-1:]).lower()), None)
    finding = review.first_losing_gang(*MISREAD if state.bound else ()) or misspelt
    if not finding and not any(pod.template.is_driver for pod in state.membership.pods):
        finding = review.first(_INEFFECTIVE)
    return cause_of(finding) if finding else None


def _role_below_minimum(state: PodGroupState) -> Cause | None:
    """It has started, though a role is below the minimum that its author gave it."""
    finding = (
        state.review.first(_INEFFECTIVE)
        if state.pending and len(state.bound_in_this_run) >= max(state.needed, 1)
        else None
    )
    is_short = finding and any(each.is_role and each.bound < each.needed for each in state.progress())
    return cause_of(finding) if finding and is_short else None


def _started_in_part(state: PodGroupState) -> Cause | None:
    """Volcano has two ways to bind a part of a gang."""
    bound = len(state.bound_in_this_run)
    is_in_part = state.pending and bound < state.needed and any(pod.is_live for pod in state.bound_in_this_run)
    if state.membership.scheduler is not VOLCANO or not is_in_part:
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


def _pod_group_is_gone(state: PodGroupState) -> Cause | None:
    cause = missing_pod_group(state) if state.bound_in_this_run and state.pending else None
    return cause if cause and cause.type is not UNKNOWN else None


def _requests_nothing(pod: Pod) -> bool:
    return not any(amount for name, amount in pod.template.request.items() if name != "pods")


# What shows that it goes on without its gang.
_LOSSES = (_guards_nothing, _role_below_minimum, _started_in_part, _pod_group_is_gone)
