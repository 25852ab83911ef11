"""YuniKorn, as one object."""

from typing import Any

from webhook.core.base.shapes import string
from webhook.core.base.text import closest
from webhook.core.k8s.names import is_label_value
from webhook.core.model import context
from webhook.core.model.scheduler import Keys, QueueState, Scheduler
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.gangs import gather, is_member
from webhook.core.schedulers.yunikorn.live_relation import is_new, joins_live
from webhook.core.schedulers.yunikorn.queue_assignment import assignments
from webhook.core.schedulers.yunikorn.queued_pods import gangs_of_one
from webhook.core.schedulers.yunikorn.taskgroup_json import EVICTION_MARKS

_NEAR_MISS = (
    "yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)"
    "|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$"
)


def _annotation_meant(key: str, value: Any) -> str:
    """The value tells more than the key: `task-group` is as near to the list's key as to the name's."""
    if type(value) is list or string(value).lstrip().startswith("["):
        return keys.TASK_GROUPS
    if string(value) and is_label_value(string(value)) and "group" in key.lower():
        return keys.TASK_GROUP_NAME
    by_name = {known.rpartition("/")[2]: known for known in keys.GANG_ANNOTATIONS}
    return by_name[closest(key.rpartition("/")[2], by_name, 0) or "task-groups"]


def _queue_state(known: context.Context) -> QueueState:
    yunikorn = yunikorn_in(known)
    if yunikorn.queues_are_refused and yunikorn.queues:
        return "last good"
    return "stale" if yunikorn.queues_are_stale else "current"


YUNIKORN = Scheduler(
    TASK_GROUPS.scheduler,
    TASK_GROUPS.title,
    gang_apis=(TASK_GROUPS,),
    keys=Keys(
        declaring=(keys.TASK_GROUPS, keys.GANG, *keys.ASK_ANNOTATIONS),
        on_pods=keys.GANG_ANNOTATIONS,
        also_read=(keys.APP_ID, *keys.APP_ID_LABELS, keys.QUEUE, keys.QUEUE_LABEL, keys.USER_INFO, *EVICTION_MARKS),
        near_miss=_NEAR_MISS,
        meant_by=_annotation_meant,
        placeholder_mark=keys.PLACEHOLDER,
    ),
    gather=gather,
    scheduler_name="yunikorn",
    adopts_pods=True,
    is_member=is_member,
    imply=gangs_of_one,
    assign_queue=assignments,
    reserves=lambda known: not yunikorn_in(known).gangs_disabled,
    is_in_use=lambda known: yunikorn_in(known).queues is not None,
    queue_state=_queue_state,
    joins_live=joins_live,
    is_new=is_new,
    watches=(
        NAMESPACES,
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
