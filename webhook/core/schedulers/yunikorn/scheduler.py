"""YuniKorn, as one object."""

from webhook.core.model import context, keys
from webhook.core.model.scheduler import Keys, Scheduler
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.gangs import gather
from webhook.core.schedulers.yunikorn.live import relation
from webhook.core.schedulers.yunikorn.queue_assignment import assignments

_NEAR_MISS = (
    "yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)"
    "|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$"
)

YUNIKORN = Scheduler(
    TASK_GROUPS.scheduler,
    TASK_GROUPS.title,
    gang_apis=(TASK_GROUPS,),
    keys=Keys(
        declaring=(keys.TASK_GROUPS, keys.GANG, *keys.ASK_ANNOTATIONS),
        on_pods=keys.GANG_ANNOTATIONS,
        also_read=(keys.APP_ID, *keys.APP_ID_LABELS, keys.QUEUE, keys.QUEUE_LABEL, keys.USER_INFO),
        near_miss=_NEAR_MISS,
        placeholder_mark=keys.PLACEHOLDER,
    ),
    gather=gather,
    scheduler_name="yunikorn",
    adopts_pods=True,
    assign_queue=assignments,
    reserves=lambda known: not known.gangs_disabled,
    relate=relation,
    watches=(
        context.NAMESPACES,
        context.LIMIT_RANGES,
        context.QUOTAS,
        context.RUNTIME_CLASSES,
        *context.TRAINING_RUNTIMES,
    ),
    config_maps=("yunikorn-defaults", "yunikorn-configs"),
    words=("yunikorn", "task-group", "schedulingpolicyparam"),
    idle_words=(
        "schedulername: yunikorn",
        'schedulername": "yunikorn',
        'schedulername: "yunikorn',
        keys.APP_ID,
        keys.QUEUE,
    ),
)
