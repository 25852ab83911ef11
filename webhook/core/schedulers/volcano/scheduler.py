"""Volcano, as one object."""

from webhook.core.model import context
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Keys, Scheduler
from webhook.core.schedulers import podgroups
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.volcano import gang_apis, keys
from webhook.core.schedulers.volcano.implicit_podgroup import gangs_of_one
from webhook.core.schedulers.volcano.queue_assignment import assignments
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.volcano.subgroups import whole_subgroups


def _joined(pod_set: PodSet) -> list[str]:
    name = pod_set.annotation(keys.GROUP_NAME)
    return [name] if name else []


VOLCANO = Scheduler(
    gang_apis.NAME,
    gang_apis.TITLE,
    gang_apis=(gang_apis.POD_GROUP, gang_apis.JOB, gang_apis.ANNOTATION),
    keys=Keys(
        declaring=(keys.GROUP_MIN_MEMBER,),
        on_owners=(keys.GROUP_MIN_MEMBER,),
        spellings=keys.SPELLINGS,
        also_read=(
            keys.VNPU_MODE,
            gang_apis.POD_GROUP.role_key,
        ),
    ),
    gather=lambda workloads, _: podgroups.gather(gang_apis.NAME, _joined, workloads),
    scheduler_name="volcano",
    joined=_joined,
    count_subgroups=whole_subgroups,
    imply=gangs_of_one,
    assign_queue=assignments,
    watches=(
        NAMESPACES,
        context.LIMIT_RANGES,
        context.QUOTAS,
        context.RUNTIME_CLASSES,
        context.PRIORITIES,
        VOLCANO_QUEUES,
        *context.TRAINING_RUNTIMES,
    ),
    words=("volcano", "scheduling.k8s.io/"),
    joining_words=("podgroup", "k8s.io/group-name"),
)
