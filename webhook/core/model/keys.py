"""The labels and annotations that gangcheck reads or writes."""

import re
from functools import lru_cache

from webhook.core.k8s.names import LONGEST_KEY

TASK_GROUPS = "yunikorn.apache.org/task-groups"
TASK_GROUP_NAME = "yunikorn.apache.org/task-group-name"
POLICY_PARAMETERS = "yunikorn.apache.org/schedulingPolicyParameters"
GANG_ANNOTATIONS = (TASK_GROUPS, TASK_GROUP_NAME, POLICY_PARAMETERS)

APP_ID = "yunikorn.apache.org/app-id"
APP_ID_LABELS = ("applicationId", "spark-app-selector")
QUEUE = "yunikorn.apache.org/queue"
QUEUE_LABEL = "queue"
USER_INFO = "yunikorn.apache.org/user.info"

PLACEHOLDER_ASK = "gangcheck.io/placeholder-ask"
TASK_GROUP_ASKS = "gangcheck.io/task-group-asks"
ASK_ANNOTATIONS = (PLACEHOLDER_ASK, TASK_GROUP_ASKS)
IGNORE = "gangcheck.io/ignore"

RAY_NODE = "ray.io/is-ray-node"
SPARK_ROLE = "spark-role"

GROUP_MIN_MEMBER = "scheduling.volcano.sh/group-min-member"
VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"
VOLCANO_GROUP_NAMES = ("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name")
VNPU_MODE = "huawei.com/vnpu-mode"
COSCHEDULING_LABELS = ("scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io")

# A YuniKorn gang annotation, or a near miss of one. The chart's matchConditions use the same pattern.
GANG_KEY_PATTERN = (
    "(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)"
    "|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)"
)

# Beside near misses of gang keys, the only labels and annotations of a pod that can change a verdict.
READ = frozenset(
    (
        *APP_ID_LABELS,
        *ASK_ANNOTATIONS,
        *COSCHEDULING_LABELS,
        *GANG_ANNOTATIONS,
        *VOLCANO_GROUP_NAMES,
        APP_ID,
        GROUP_MIN_MEMBER,
        IGNORE,
        QUEUE,
        QUEUE_LABEL,
        RAY_NODE,
        SPARK_ROLE,
        USER_INFO,
        VNPU_MODE,
        VOLCANO_QUEUE,
    )
)


@lru_cache(maxsize=4096)
def _matches(key: str) -> bool:
    return re.match(GANG_KEY_PATTERN, key, re.ASCII) is not None


def is_gang_key(key: str) -> bool:
    return key in GANG_ANNOTATIONS or (len(key) <= LONGEST_KEY and _matches(key))
