"""The gangs of Kubernetes' own scheduler."""

from webhook.core.base.shapes import dig, string
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Keys, Scheduler
from webhook.core.schedulers import podgroups

_NAME, _TITLE = "kubernetes", "the scheduler"

POD_GROUP = GangApi(
    _NAME,
    _TITLE,
    "Kubernetes PodGroup",
    "PodGroup",
    podgroups.outcomes(_TITLE),
    has_amounts=False,
    is_object=True,
    needs_members=True,
    is_gang_by_policy=True,
)


def _joined(pod_set: PodSet) -> list[str]:
    name = dig(pod_set.spec, "schedulingGroup", "podGroupName")
    return [string(name)] if name else []


KUBERNETES = Scheduler(
    _NAME,
    _TITLE,
    gang_apis=(POD_GROUP,),
    keys=Keys(),
    gather=lambda workloads, _: podgroups.gather(_NAME, _joined, workloads),
    joined=_joined,
    joining_words=("podgroup",),
)
