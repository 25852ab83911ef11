"""The annotations that Volcano reads, and what people write in their place."""

from typing import Final

from webhook.core.model.key_spelling import Spelling

GROUP_MIN_MEMBER: Final = "scheduling.volcano.sh/group-min-member"
QUEUE_NAME: Final = "scheduling.volcano.sh/queue-name"
GROUP_NAME: Final = "scheduling.k8s.io/group-name"
VNPU_MODE: Final = "huawei.com/vnpu-mode"


_PREFIX = "(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/"

SPELLINGS = (
    Spelling(
        GROUP_NAME,
        "annotations",
        _PREFIX + "(pod.?)?group.?(name)?$",
        "the pods join no PodGroup, and start one by one",
        joins=True,
    ),
    Spelling(QUEUE_NAME, "annotations", _PREFIX + "queue.?(name)?$", "the pods miss that queue", names_queue=True),
    Spelling(GROUP_MIN_MEMBER, "annotations", _PREFIX + "(group.?)?min.?(mem|avail)", "it takes 1", on_owner=True),
)
