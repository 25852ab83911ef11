"""Workloads that mean to be a gang, but have no pods in one."""

from collections.abc import Sequence

from webhook.core.base.shapes import dig, mappings, string
from webhook.core.model.gang import Gang
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis import common
from webhook.diagnosis.facts import Pod, Ref
from webhook.diagnosis.index import Index, Review, one_line
from webhook.diagnosis.minimums import Minimum
from webhook.diagnosis.podgroups import Party
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.verdict import UNKNOWN, Cause, Diagnosis, Progress, Verdict, blame


def diagnose_loose(top: Ref, pods: Sequence[Pod], survey: Survey, is_asked_for: bool) -> Diagnosis | None:
    """What is suspended, or has failed for reasons of its own, is left out unless it `is_asked_for`."""
    index = survey.index
    live = [pod for pod in pods if pod.is_live]
    workloads = index.workloads([top]) or index.as_workloads(live)
    review = index.review(workloads)
    gang = next(iter(review.gangs), None)
    if gang is None or gang.workload.scheduler_is_assumed:
        finding = review.undeclaring("underivable-gang", "unknown-key") if live else None
        return Diagnosis(top, _scheduler_of(live), Verdict("lost", blame(finding))) if finding else None
    if any(member.starts_others for member in gang.members):
        # The Job that submits a driver is no part of its gang.
        pods = [pod for pod in pods if not pod.owner or pod.owner.kind != "Job" or pod.owner == top]
        live = [pod for pod in pods if pod.is_live]
    stored = index.snapshot.objects.get(top)
    if stored and stored.has_finished:
        verdict = _ended(top, gang, review, survey, is_asked_for)
    elif not live and (paused := _paused(gang)):
        verdict = Verdict("waiting", paused) if is_asked_for else None
    elif gang.pod_group:
        return Minimum(Party(SCHEDULERS[gang.gang_api.scheduler], "", None, pods, [top]), survey).diagnose()
    elif live:
        text = "its pods carry no task groups, so nothing was reserved"
        remediation = "Check that the operator, or the webhook, that should write them is on"
        verdict = common.strayed(live, YUNIKORN, review, index) or Verdict("lost", Cause(UNKNOWN, text, remediation))
    else:
        verdict = None if pods and not is_asked_for else Verdict("waiting", _uncreated(top, review, index))
    if verdict is None:
        return None
    groups = gang.declaration.groups
    return Diagnosis(
        top,
        gang.gang_api.scheduler,
        verdict,
        [
            Progress(each.name, 0, each.members, 0, 0)
            for each in groups
            if not live and each.members and each.members > 0
        ],
        gang.queue,
        gang.app_id or None,
        waited=index.snapshot.now - stored.created if stored and verdict.state == "waiting" else None,
        last_words=index.refusal([top]) or _failure_words(top, index),
        findings=common.besides(review, verdict),
    )


def _scheduler_of(pods: Sequence[Pod]) -> str:
    names = {pod.template.scheduler_name for pod in pods}
    return next((each.name for each in SCHEDULERS.values() if each.scheduler_name in names), YUNIKORN.name)


def _paused(gang: Gang) -> Cause | None:
    spec = dig(gang.subject.written, "spec")
    if True in (dig(spec, "suspend"), dig(spec, "runPolicy", "suspend")):
        return Cause(
            UNKNOWN, "it is suspended, and so has no pods", "Resume it, or ask the queueing system that holds it"
        )
    if gang.members and all(each.replicas == 0 for each in gang.members):
        return Cause(UNKNOWN, "it is scaled to zero", "Scale it up")
    return None


def _uncreated(top: Ref, review: Review, index: Index) -> Cause:
    words = index.refusal([top])
    denied = [finding.rule for finding in review.findings if finding.rule in words]
    if finding := review.first(*denied):
        return blame(finding)
    unknown = Cause(UNKNOWN, "none of its pods exists", "Find out why its controller creates none")
    if "pods" in index.snapshot.unseen:
        remediation = "Write the file with its pods; if there are none, find out why its controller creates none"
        unknown = Cause(UNKNOWN, "the file holds no pods", remediation)
    return common.refused_by_quota(words) or unknown


def _failure_words(top: Ref, index: Index) -> str:
    """Empty unless it has failed."""
    status = index.read(top).get("status")
    for _, condition in mappings(dig(status, "conditions")):
        if (condition.get("type"), condition.get("status")) == ("Failed", "True"):
            return one_line(string(condition.get("message") or condition.get("reason"))) or "Failed"
    states = (
        dig(status, "state", "phase"),
        dig(status, "applicationState", "state"),
        dig(status, "jobDeploymentStatus"),
    )
    return next((str(each) for each in states if str(each).lower() in ("failed", "terminated", "aborted")), "")


def _ended(top: Ref, gang: Gang, review: Review, survey: Survey, is_asked_for: bool) -> Verdict | None:
    """A controller may have deleted the pods that the scheduler failed, but the events outlive them."""
    index = survey.index
    if not _failure_words(top, index):
        return None
    since = index.snapshot.objects[top].created
    for event in reversed(survey.applications.events_of_the_gone(top.namespace, gang.app_id, since)):
        for reason, name in (
            ("ApplicationRejected", "queue-rejects-gang"),
            ("ResourceReservationTimeout", "timed-out"),
        ):
            if event.reason == "ApplicationFailed" and reason in event.message:
                return Verdict("failed", Cause(name, one_line(event.message), "Make room for it, and submit it again"))
    if gang.gang_api.creates_all_pods and (finding := review.first("exceeds-quota")):
        return Verdict("failed", blame(finding))
    if refused := common.refused_by_quota(index.refusal([top])):
        return Verdict("failed", refused)
    cause = Cause(
        UNKNOWN, "it has failed, and nothing shows that its gang was the reason", "Read its status and its logs"
    )
    return Verdict("failed", cause) if is_asked_for else None
