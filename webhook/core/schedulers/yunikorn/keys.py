"""The labels and annotations that YuniKorn reads, and those with which gangcheck serves its gangs."""

from typing import Final

TASK_GROUPS: Final = "yunikorn.apache.org/task-groups"
TASK_GROUP_NAME: Final = "yunikorn.apache.org/task-group-name"
POLICY_PARAMETERS: Final = "yunikorn.apache.org/schedulingPolicyParameters"
GANG_ANNOTATIONS: Final = (TASK_GROUPS, TASK_GROUP_NAME, POLICY_PARAMETERS)

APP_ID: Final = "yunikorn.apache.org/app-id"
APP_ID_LABELS: Final = ("applicationId", "spark-app-selector")
UNIQUE_ID_SUFFIX: Final = "-uniqueautogen"  # stands for each pod's own UID
QUEUE: Final = "yunikorn.apache.org/queue"
QUEUE_LABEL: Final = "queue"
USER_INFO: Final = "yunikorn.apache.org/user.info"
PLACEHOLDER: Final = "internal.yunikorn.apache.org/placeholder"

PLACEHOLDER_ASK: Final = "gangcheck.io/placeholder-ask"
TASK_GROUP_ASKS: Final = "gangcheck.io/task-group-asks"
ASK_ANNOTATIONS: Final = (PLACEHOLDER_ASK, TASK_GROUP_ASKS)
GANG: Final = "gangcheck.io/gang"
AUTO: Final = "auto"  # its only value
MIN_MEMBER: Final = "gangcheck.io/min-member"
DERIVED: Final = "gangcheck.io/derived"  # which of a pod's values gangcheck wrote
NOT_DERIVED: Final = "gangcheck.io/not-derived"  # why it could write none
AWAITED_CLAIM: Final = "gangcheck.io/awaited-claim"  # why its derived groups lack a volume's place


def mark_prefix(key: str) -> str:
    """What opens this key's entry in a pod's DERIVED annotation."""
    return f"{key.rpartition('/')[2]}="


def is_derived(marks: str, key: str) -> bool:
    """Whether gangcheck wrote this value, by a pod's DERIVED annotation."""
    return mark_prefix(key) in marks
