"""Workloads that mean to be a gang, but have no pods in one."""

from collections.abc import Sequence

from webhook.core.derivation.obstacles import awaited_claim
from webhook.core.model.gang import Gang
from webhook.core.model.mounts import wanted_by
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.usage import demands_of
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.common import other_findings, refused, suspended, unexplained, wrong_scheduler
from webhook.diagnosis.causes.members import is_starved
from webhook.diagnosis.causes.status import Diagnosis, GangStatus, Progress
from webhook.diagnosis.causes.table import PODS_REFUSED, SUSPENDED, UNKNOWN, VOLUME
from webhook.diagnosis.podgroup.diagnoser import diagnose_pod_group
from webhook.diagnosis.podgroup.membership import Membership, PodGroups
from webhook.diagnosis.podgroup.state import PodGroupState
from webhook.diagnosis.snapshot.index import Index, RuleReport, one_line
from webhook.diagnosis.snapshot.objects import Pod, Ref
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.applications import Applications


def diagnose_ungrouped(
    owner: Ref, pods: Sequence[Pod], applications: Applications, pod_groups: PodGroups, is_asked_for: bool
) -> Diagnosis | None:
    """What is suspended, or has failed for reasons of its own, is left out unless it `is_asked_for`."""
    index = applications.index
    live = [pod for pod in pods if pod.is_live]
    workloads = index.workloads([owner]) or index.as_workloads(live)
    review = index.review(workloads)
    gang = next(iter(review.gangs), None)
    if gang is None or gang.workload.scheduler_is_assumed:
        finding = review.first_losing_gang("underivable-gang", "unknown-key") if live else None
        if finding:
            return Diagnosis(owner, _scheduler_of(live), GangStatus("lost", cause_of(finding)))
        return _starved_driver(owner, applications, index) if is_asked_for else None
    if any(member.starts_others for member in gang.members):
        # The Job that submits a driver is no part of its gang.
        pods = [pod for pod in pods if not pod.owner or pod.owner.kind != "Job" or pod.owner == owner]
        live = [pod for pod in pods if pod.is_live]
    stored = index.snapshot.objects.get(owner)
    if stored and stored.has_finished:
        status = _ended(owner, gang, review, index, applications, is_asked_for)
    elif not live and (paused := _paused(owner, gang, index)):
        status = GangStatus("waiting", paused) if is_asked_for else None
    elif gang.pod_group:
        membership = Membership(SCHEDULERS[gang.gang_api.scheduler], "", None, pods, [owner])
        return diagnose_pod_group(PodGroupState(membership, pod_groups, applications.capacity))
    elif live:
        fact = "its pods carry no task groups, so nothing was reserved"
        remediation = "Check that the operator, or the webhook, that should write them is on"
        status = wrong_scheduler(live, YUNIKORN, review, index) or GangStatus("lost", Cause(UNKNOWN, fact, remediation))
    else:
        status = None if pods and not is_asked_for else GangStatus("waiting", _uncreated(owner, gang, index))
    if status is None:
        return None
    groups = [] if live else gang.declaration.groups
    return Diagnosis(
        owner,
        gang.gang_api.scheduler,
        status,
        [Progress(each.name, 0, each.members, 0, 0) for each in groups if each.members and each.members > 0],
        gang.queue,
        gang.app_id or None,
        waited=index.snapshot.now - stored.created if stored and status.state == "waiting" else None,
        last_words=index.failed_create([owner]) or (stored.failure if stored else ""),
        findings=other_findings(review, status),
    )


def _scheduler_of(pods: Sequence[Pod]) -> str:
    names = {pod.template.scheduler_name for pod in pods}
    return next((each.name for each in SCHEDULERS.values() if each.scheduler_name in names), YUNIKORN.name)


def _paused(owner: Ref, gang: Gang, index: Index) -> Cause | None:
    is_at_zero = gang.members and all(each.replicas == 0 for each in gang.members)
    return suspended([owner], index) or (
        Cause(SUSPENDED, "it is scaled to zero", "Scale it up") if is_at_zero else None
    )


def _uncreated(owner: Ref, gang: Gang, index: Index) -> Cause:
    unknown = Cause(UNKNOWN, "none of its pods exists", "Find out why its controller creates none")
    if "pods" in index.snapshot.unseen:
        remediation = "Write the file with its pods; if there are none, find out why its controller creates none"
        unknown = Cause(UNKNOWN, "the file holds no pods", remediation)
    refusal = refused([owner], index)
    if refusal and refusal.type is PODS_REFUSED and (awaited := _awaited_claim(gang, index)):
        fact = f"its pods are held back, since {awaited}"
        return Cause(VOLUME, fact, "Create that claim, or give it a volume")
    return refusal or unknown


def _awaited_claim(gang: Gang, index: Index) -> str:
    """The webhook's own test, by which it refuses the pods of an automatic gang until their claim has a place."""
    roles = gang.workload.pod_sets
    if wanted_by(roles) is None:
        return ""
    context = index.context_with_storage(gang.workload.subject.origin.namespace)
    return next(filter(None, (awaited_claim(roles, at, context) for at in range(len(roles)))), "")


def diagnose_schedule(owner: Ref, index: Index) -> Diagnosis | None:
    """A workload that only starts runs, such as a CronJob, has a gang of its own while admission refuses them."""
    cause = None if index.snapshot.objects[owner].is_suspended else refused([owner], index, "runs")
    review = index.review(index.workloads([owner])) if cause else None
    if review is None or not review.gangs:
        return None
    gang, status = review.gangs[0], GangStatus("waiting", cause)
    return Diagnosis(owner, gang.gang_api.scheduler, status, queue=gang.queue, findings=other_findings(review, status))


def _starved_driver(owner: Ref, applications: Applications, index: Index) -> Diagnosis | None:
    """Spark without task groups is no gang to YuniKorn, but it still does nothing without an executor."""
    live = [pod for pod in index.pods_of(index.root_owner(owner)) if pod.is_live and not pod.is_terminating]
    executor = next((pod for pod in live if pod.is_pending), None)
    if executor is None or executor.template.scheduler_name != YUNIKORN.scheduler_name or not is_starved(live):
        return None
    demands = demands_of([executor], index.snapshot.context)
    shortage = applications.shortage(applications.application_of(executor), demands, demands, {index.root_owner(owner)})
    status = GangStatus("waiting", shortage.cause if shortage else unexplained("its executors are not bound"))
    return Diagnosis(owner, YUNIKORN.name, status, waited=index.snapshot.now - executor.created)


def _ended(
    owner: Ref, gang: Gang, review: RuleReport, index: Index, applications: Applications, is_asked_for: bool
) -> GangStatus | None:
    """A controller may have deleted the pods that the scheduler failed, but the events outlive them."""
    stored = index.snapshot.objects[owner]
    if not stored.has_failed:
        return None
    for event in reversed(applications.events_of_deleted_pods(owner.namespace, gang.app_id, stored.created)):
        if failure := events.failure_in(event):
            said = one_line(event.message)
            return GangStatus("failed", Cause(failure, said, "Make room for it, and submit it again", quoted=said))
    if gang.gang_api.creates_all_pods and (finding := review.first("exceeds-quota")):
        return GangStatus("failed", cause_of(finding))
    if refusal := refused([owner], index):
        return GangStatus("failed", refusal)
    fact = "it has failed, and nothing shows that its gang was the reason"
    return GangStatus("failed", Cause(UNKNOWN, fact, "Read its status and its logs")) if is_asked_for else None
