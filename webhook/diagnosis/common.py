"""Causes and steps that every scheduler has."""

from collections import Counter
from collections.abc import Sequence

from webhook.core.base.text import plural, quote
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import kubernetes_name, read_resources, spell
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.quota_scopes import Traits
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.scheduler_name import DEFAULT_SCHEDULER
from webhook.diagnosis.facts import Pod, Ref
from webhook.diagnosis.index import Index, Review
from webhook.diagnosis.tally import Need, need, total_of
from webhook.diagnosis.verdict import UNKNOWN, Cause, Verdict, blame

GATED = "SchedulingGated"
_STRAYING = "wrong-scheduler"
_MORE_QUOTA = "Raise the quota, or free some of it"


def unexplained(text: str) -> Cause:
    return Cause(UNKNOWN, f"{text}, and the objects do not show why", "Look again shortly, or read the scheduler's log")


def gated(pending: Sequence[Pod]) -> Cause | None:
    count = sum(pod.reason == GATED for pod in pending)
    text = f"a scheduling gate holds back {plural(count, 'pod')}"
    return Cause(UNKNOWN, text, "Ask the controller that set spec.schedulingGates") if count else None


def strayed(pods: Sequence[Pod], scheduler: Scheduler, review: Review, index: Index) -> Verdict | None:
    """Only a live pod's schedulerName is final: admission may have rewritten that of its template."""
    misrouted = [pod for pod in pods if pod.template.scheduler_name != scheduler.scheduler_name]
    finding = misrouted and (index.review(index.as_workloads(misrouted)).first(_STRAYING) or review.first(_STRAYING))
    if not finding:
        return None
    is_served = any(pod.node or pod.decided or pod.template.scheduler_name == DEFAULT_SCHEDULER for pod in misrouted)
    cause = blame(finding)
    outcome = f"not to {scheduler.title}" if is_served else "and no scheduler of that name has taken it"
    text = f"{cause.text}, {outcome}" if scheduler.scheduler_name else cause.text
    return Verdict("lost" if is_served else "waiting", cause._replace(text=text))


def refused_by_quota(refusal: str) -> Cause | None:
    is_quota = "exceeded quota" in refusal or "failed quota" in refusal
    return Cause("exceeds-quota", f"its pods are refused: {refusal}", _MORE_QUOTA) if is_quota else None


def needs_of(pods: Sequence[Pod], context: Context) -> list[Need]:
    examples = {pod.template: pod.ref for pod in pods}
    return [
        need(count, template.request, template.workload(examples[template], context).pod_sets[0].spec)
        for template, count in Counter(pod.template for pod in pods).items()
    ]


def over_quota(
    index: Index, subject: Ref, needs: Sequence[Need], traits: Sequence[Traits], lead: str, at: float | None = None
) -> Cause | None:
    """By what is in use at present, or was `at` an earlier time, which the rule leaves out.

    A quota with scopes must be sure to count every pod that is needed, and those have the given traits.
    """
    wanted = total_of(needs)
    for quota in index.snapshot.quotas.get(subject.namespace, ()):
        if quota.scopes and not (traits and all(each.meet(quota.scopes) for each in traits)):
            continue
        for key in quota.hard if at is None or quota.created <= at else ():
            written = key.removeprefix("requests.").removeprefix("count/")
            try:
                [(name, most)] = read_resources({written: quota.hard[key]}).items()
                used = read_resources({written: quota.used.get(key)})[name]
            except QuantityError:
                continue
            if at is not None:
                used = index.counted_by(subject.namespace, quota, at).get(name, 0)
            if name in wanted and used + wanted[name] > most:
                has, asks = ("has", "needs") if at is None else ("had", "needed")
                text = (
                    f"{lead}: ResourceQuota {quote(quota.name)} {has} {kubernetes_name(name)} {spell(name, used)} "
                    f"of {spell(name, most)} in use, and the gang {asks} {spell(name, wanted[name])} more"
                )
                return Cause("exceeds-quota", text, _MORE_QUOTA)
    return None


def besides(review: Review, verdict: Verdict) -> list[Finding]:
    """One finding of each rule but the cause."""
    firsts = {finding.rule: finding for finding in reversed(review.findings)}
    return [finding for rule, finding in sorted(firsts.items()) if not verdict.cause or rule != verdict.cause.name]
