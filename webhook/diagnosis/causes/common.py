"""Causes that are found in the same way under every scheduler."""

from collections.abc import Sequence

from webhook.core.base.text import plural
from webhook.core.model.finding import Finding
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.scheduler_name import DEFAULT_SCHEDULER
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.status import GangStatus
from webhook.diagnosis.causes.table import UNKNOWN
from webhook.diagnosis.snapshot.index import Index, RuleReport
from webhook.diagnosis.snapshot.objects import Pod

GATED = "SchedulingGated"
_WRONG_SCHEDULER = "wrong-scheduler"


def unexplained(text: str) -> Cause:
    return Cause(UNKNOWN, f"{text}, and the objects do not show why", "Look again shortly, or read the scheduler's log")


def scheduling_gate(pending: Sequence[Pod]) -> Cause | None:
    count = sum(pod.reason == GATED for pod in pending)
    text = f"a scheduling gate holds back {plural(count, 'pod')}"
    return Cause(UNKNOWN, text, "Ask the controller that set spec.schedulingGates") if count else None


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
