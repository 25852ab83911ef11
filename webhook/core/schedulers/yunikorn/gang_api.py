"""The one way to declare a gang to YuniKorn."""

from typing import Final

from webhook.core.model.gang_api import GangApi, Outcomes

DROPPED: Final = "YuniKorn would run the application without a gang"

TASK_GROUPS: Final = GangApi(
    "yunikorn",
    "YuniKorn",
    "YuniKorn task groups",
    "group",
    Outcomes(
        unreadable=DROPPED,
        negative=DROPPED,
        empty=DROPPED,
        duplicate="YuniKorn would wait for the last one only",
        over_quota="YuniKorn would drop the gang at once, even if Hard",
        rejected="YuniKorn would reject the application and fail its pods",
    ),
    has_placeholders=True,
    has_named_groups=True,
    has_queues=True,
    is_annotation=True,
    needs_members=True,
    needs_leaf_queue=True,
    bounds_whole_cores=True,
)
