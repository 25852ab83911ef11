"""Compares an object with the live application that it joins."""

from webhook.core import engine
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.rules.yunikorn import (
    oversized_placeholder,
    placement_mismatch,
    pod_exceeds_placeholder,
    unknown_task_group,
)
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.live_applications import Live
from webhook.core.schedulers.yunikorn.live_relation import application_id, application_of
from webhook.core.schedulers.yunikorn.pods import task_group_of

# The rules that hold a pod against its group. The groups' own faults were named on the pod that declared them.
_COMPARISONS = frozenset(
    each.RULE.name for each in (oversized_placeholder, placement_mismatch, pod_exceeds_placeholder, unknown_task_group)
)


def ids_of(workload: Workload | None, context: Context) -> list[str]:
    """The applications that its pods would join now. A CronJob or the like joins none, as its runs come later."""
    if workload is None or workload.repeats:
        return []
    return [app_id for pod_set in workload.pod_sets if (app_id := application_id(pod_set, context))]


def declared_characters(live: Live) -> int:
    """The size of the live task groups that a review may have to decode, beside its own object."""
    return sum(len(each.task_groups or "") for each in live.applications.values() if each)


def compare_with_application(workload: Workload, context: Context, policy: Policy) -> list[Finding]:
    """For a pod that names a group but declares none, such as a Spark executor."""
    if not workload.subject.is_pod or yunikorn_in(context).gangs_disabled:
        return []
    pod_set = workload.pod_sets[0]
    if pod_set.annotations.get(keys.TASK_GROUPS) or not task_group_of(pod_set):
        return []
    application = application_of(pod_set, context)
    if application is None or not application.task_groups:
        return []
    member = pod_set.annotated({keys.TASK_GROUPS: application.task_groups}, {})
    report = engine.check([workload._replace(pod_sets=[member])], context, policy)
    is_reserved = any(gang.reserved for gang in report.gangs)
    return [finding for finding in report.findings if is_reserved and finding.rule in _COMPARISONS]
