"""The annotations that Volcano reads."""

from typing import Final

GROUP_MIN_MEMBER: Final = "scheduling.volcano.sh/group-min-member"
QUEUE_NAME: Final = "scheduling.volcano.sh/queue-name"
GROUP_NAME: Final = "scheduling.k8s.io/group-name"
VNPU_MODE: Final = "huawei.com/vnpu-mode"
