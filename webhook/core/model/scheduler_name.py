"""Which scheduler a gang's pods go to, by their schedulerName."""

from collections.abc import Collection

from webhook.core.base.shapes import string
from webhook.core.base.text import closest
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.model.admitted import is_admitted
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload


def scheduler_of(pod_set: PodSet, workload: Workload) -> str:
    """The name of the scheduler that gets these pods. Empty where that is unknown."""
    name = string(pod_set.spec.get("schedulerName")) or workload.chosen_scheduler
    if name:
        return "" if pod_set.is_unknown(name) else name
    # The API server names one in every pod, so a review without it has left it out.
    may_be_set = workload.operator or pod_set.has_own_app_id or pod_set.has_hidden_metadata or is_admitted(pod_set)
    is_fragment = not pod_set.spec.get("containers")
    return "" if may_be_set or is_fragment else DEFAULT_SCHEDULER


def other_scheduler(pod_set: PodSet, workload: Workload, scheduler: Scheduler, gang_schedulers: Collection[str]) -> str:
    """The one that these pods go to in place of `scheduler`. Empty unless there is reason to believe in one."""
    name, own = scheduler_of(pod_set, workload), scheduler.scheduler_name
    if not name or name == own or pod_set.is_outsider:
        return ""
    if name in gang_schedulers:
        return name
    if scheduler.adopts_pods and not is_admitted(pod_set):
        is_near_miss = own in name.lower() or closest(name, (own,))
        return name if is_near_miss else ""
    # A scheduler plugin, such as coscheduling, runs under any name, so no name is wrong for it.
    return name if own else ""


def is_bypassed(gang: Gang) -> bool:
    """An annotation makes a PodGroup only for pods that name the scheduler, and these name none."""
    names = [scheduler_of(each, gang.workload) for each in gang.members]
    return gang.gang_api.is_annotation and set(names) == {DEFAULT_SCHEDULER}
