"""Causes that are found in the same way under every scheduler."""

from collections.abc import Collection, Iterable, Sequence

from webhook.core.base.text import listing, plain, plural
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.model.finding import Finding
from webhook.core.model.scheduler import Scheduler
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.status import GangStatus, spell_duration
from webhook.diagnosis.causes.table import PODS_REFUSED, SCHEDULER_SILENT, SCHEDULING_GATE, SUSPENDED, UNKNOWN, of_rule
from webhook.diagnosis.snapshot.index import Index, RuleReport
from webhook.diagnosis.snapshot.objects import EVENTS, Pod, Ref, Snapshot

GATED = "SchedulingGated"
EVENTS_LAST = 55 * 60  # a little under the hour for which the API server keeps them
_VOLCANO_GATE = "scheduling.volcano.sh/queue-allocation-gate"
_WRONG_SCHEDULER = "wrong-scheduler"
_LEASE_SLACK_SECONDS = 60  # for clocks that disagree, and for the time that a dump takes


def unexplained(text: str) -> Cause:
    return Cause(UNKNOWN, f"{text}, and the objects do not show why", "Look again shortly, or read the scheduler's log")


def suspended(refs: Iterable[Ref], index: Index) -> Cause | None:
    """Where each of these workloads is held back on purpose."""
    stored = [index.snapshot.objects.get(ref) for ref in refs]
    if not stored or not all(each and each.is_suspended and not each.has_finished for each in stored):
        return None
    return Cause(SUSPENDED, "it is suspended", "Resume it, or ask the queueing system that holds it")


def refused(root_owners: Iterable[Ref], index: Index, what: str = "pods") -> Cause | None:
    refusal = index.refusal(root_owners)
    if refusal is None:
        return None
    fact = f"its {what} are refused: {refusal.reason}"
    if refusal.is_by_quota:
        return Cause(of_rule("exceeds-quota"), fact, "Raise the quota, or free some of it", quoted=refusal.reason)
    remediation = "Correct the workload as the refusal asks, or change the policy or setting that refuses it"
    return Cause(PODS_REFUSED, fact, remediation, quoted=refusal.reason)


def scheduling_gate(pending: Sequence[Pod]) -> Cause | None:
    gated = [pod for pod in pending if pod.details.gates or pod.reason == GATED]
    if not gated:
        return None
    names = sorted({name for pod in gated for name in pod.details.gates})
    gate = f"the scheduling gate {listing(map(plain, names))}" if names else "a scheduling gate"
    remediation = "Ask the controller that set it, or remove it from the pods' spec.schedulingGates"
    # Volcano lifts its own gate once the queue has room, so the lack of room is the better answer.
    is_volcanos = names == [_VOLCANO_GATE]
    return Cause(
        SCHEDULING_GATE, f"{gate} holds back {plural(len(gated), 'pod')}", remediation, is_doubtful=is_volcanos
    )


def silent(who: str) -> Cause:
    remediation = "Unless it has only just been created, check that the scheduler and its controllers run"
    return Cause(SCHEDULER_SILENT, f"nothing shows that {who} has looked at it", remediation, is_doubtful=True)


def expired_lease(scheduler_names: Collection[str], snapshot: Snapshot) -> Cause | None:
    """A scheduler that has stopped may have looked at a gang earlier. Its Lease has its name, if it takes one."""
    leases = [each for each in snapshot.leases if each.ref.name in scheduler_names]
    overdue = min((snapshot.now - each.renewed - each.seconds for each in leases), default=0)
    if overdue < _LEASE_SLACK_SECONDS:
        return None
    lease = "Lease" if leases[0].ref.is_hidden else leases[0].ref.label
    fact = f"its scheduler's {lease} expired {spell_duration(overdue)} ago"
    return Cause(SCHEDULER_SILENT, fact, "Check that the scheduler runs", is_doubtful=True)


def would_show_events(since: float, snapshot: Snapshot) -> bool:
    """Whether the lack of an event since that time means that there was none."""
    return EVENTS not in snapshot.unseen and snapshot.now - since < EVENTS_LAST


def wrong_scheduler(pods: Sequence[Pod], scheduler: Scheduler, review: RuleReport, index: Index) -> GangStatus | None:
    """Only a live pod's schedulerName is final: admission may have rewritten that of its template."""
    misrouted = [pod for pod in pods if pod.template.scheduler_name != scheduler.scheduler_name]
    finding = misrouted and (
        index.review(index.as_workloads(misrouted)).first(_WRONG_SCHEDULER) or review.first(_WRONG_SCHEDULER)
    )
    if not finding:
        return None
    is_served = any(pod.node or pod.decided or pod.template.scheduler_name == DEFAULT_SCHEDULER for pod in misrouted)
    cause = cause_of(finding)
    rest = f"not to {scheduler.title}" if is_served else "and no scheduler of that name has taken it"
    fact = f"{cause.fact}, {rest}" if scheduler.scheduler_name else cause.fact
    return GangStatus("lost" if is_served else "waiting", cause._replace(fact=fact))


def other_findings(review: RuleReport, status: GangStatus) -> list[Finding]:
    """One finding of each rule but the cause."""
    firsts = {finding.rule: finding for finding in reversed(review.findings)}
    return [finding for rule, finding in sorted(firsts.items()) if not status.cause or rule != status.cause.type.name]
