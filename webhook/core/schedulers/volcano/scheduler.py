"""Volcano, as one object."""

from webhook.core.base.shapes import string
from webhook.core.model import context, keys
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Keys, Scheduler
from webhook.core.schedulers import podgroups
from webhook.core.schedulers.volcano import forms
from webhook.core.schedulers.volcano.landing import landings


def _joined(pod_set: PodSet) -> list[str]:
    return [string(name) for key in keys.VOLCANO_GROUP_NAMES if (name := pod_set.annotations.get(key))]


VOLCANO = Scheduler(
    forms.NAME,
    forms.TITLE,
    forms=(forms.POD_GROUP, forms.JOB, forms.ANNOTATION),
    keys=Keys(
        declaring=(keys.GROUP_MIN_MEMBER,),
        on_owners=(keys.GROUP_MIN_MEMBER,),
        on_members=(keys.VOLCANO_QUEUE,),
        also_read=(*keys.VOLCANO_GROUP_NAMES, keys.VNPU_MODE),
    ),
    gather=lambda workloads, _: podgroups.gather(forms.NAME, _joined, workloads),
    scheduler_name="volcano",
    joined=_joined,
    land=landings,
    watches=(
        context.NAMESPACES,
        context.LIMIT_RANGES,
        context.QUOTAS,
        context.RUNTIME_CLASSES,
        context.PRIORITIES,
        context.VOLCANO_QUEUES,
        *context.BLUEPRINTS,
    ),
    words=("volcano",),
    joining_words=("podgroup", "k8s.io/group-name", "volcano.sh/group-name"),
)
