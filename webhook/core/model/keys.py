"""The labels and annotations that gangcheck reads or writes. Each scheduler lists those that are its own."""

TASK_GROUPS = "yunikorn.apache.org/task-groups"
TASK_GROUP_NAME = "yunikorn.apache.org/task-group-name"
POLICY_PARAMETERS = "yunikorn.apache.org/schedulingPolicyParameters"
GANG_ANNOTATIONS = (TASK_GROUPS, TASK_GROUP_NAME, POLICY_PARAMETERS)

APP_ID = "yunikorn.apache.org/app-id"
APP_ID_LABELS = ("applicationId", "spark-app-selector")
SHARED_ID_SUFFIX = "-autogen"  # of the id that the pods of a namespace share if they have none
UNIQUE_ID_SUFFIX = "-uniqueautogen"  # stands for each pod's own UID
QUEUE = "yunikorn.apache.org/queue"
QUEUE_LABEL = "queue"
USER_INFO = "yunikorn.apache.org/user.info"
PLACEHOLDER = "internal.yunikorn.apache.org/placeholder"

OWN_PREFIX = "gangcheck.io/"
PLACEHOLDER_ASK = "gangcheck.io/placeholder-ask"
TASK_GROUP_ASKS = "gangcheck.io/task-group-asks"
ASK_ANNOTATIONS = (PLACEHOLDER_ASK, TASK_GROUP_ASKS)
IGNORE = "gangcheck.io/ignore"
GANG = "gangcheck.io/gang"
AUTO = "auto"  # its only value
MIN_MEMBER = "gangcheck.io/min-member"
DERIVED = "gangcheck.io/derived"  # which of a pod's values gangcheck wrote
NOT_DERIVED = "gangcheck.io/not-derived"  # why it could write none

GROUP_MIN_MEMBER = "scheduling.volcano.sh/group-min-member"
VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"
VOLCANO_GROUP = "scheduling.k8s.io/group-name"
VNPU_MODE = "huawei.com/vnpu-mode"
COSCHEDULING_LABELS = ("scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io")
