"""The coscheduling plugin of scheduler-plugins."""

from webhook.core.base.shapes import string
from webhook.core.model import context
from webhook.core.model.gang_api import GangApi
from webhook.core.model.key_spelling import Spelling
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Keys, Scheduler
from webhook.core.schedulers import podgroups

POD_GROUP_LABELS = ("scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io")
_NAME, _TITLE = "coscheduling", "the coscheduling plugin"

POD_GROUP = GangApi(
    _NAME, _TITLE, "Coscheduling PodGroup", "PodGroup", podgroups.outcomes(_TITLE), is_object=True, needs_members=True
)
_LABEL = Spelling(
    POD_GROUP_LABELS[0],
    "labels",
    "pod-group[.]scheduling[.]|scheduling[.](x-|sigs[.])k8s[.]io/pod.?group.?(name)?$",
    "in its present releases the pods join no PodGroup",
    joins=True,
    remediation=f"Create a PodGroup, and name it in the label {POD_GROUP_LABELS[0]}",
    former_group="scheduling.sigs.k8s.io",
    also_read_by=("koord-scheduler",),
)


def _joined(pod_set: PodSet) -> list[str]:
    return [string(name) for key in POD_GROUP_LABELS if (name := pod_set.labels.get(key))]


COSCHEDULING = Scheduler(
    _NAME,
    _TITLE,
    gang_apis=(POD_GROUP,),
    keys=Keys(spellings=(_LABEL,), also_read=POD_GROUP_LABELS),
    gather=lambda workloads, _: podgroups.gather(_NAME, _joined, workloads),
    joined=_joined,
    watches=context.TRAINING_RUNTIMES,
    words=("k8s.io/pod",),
    joining_words=("podgroup", "pod-group"),
)
