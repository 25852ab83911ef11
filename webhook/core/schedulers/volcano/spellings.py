"""The keys that tie a plain workload to Volcano, and what is written in their place."""

from webhook.core.model.key_spelling import Spelling
from webhook.core.schedulers.volcano import keys

_PREFIX = "(scheduling[.]k8s|[a-z.]*volcano)[.](io|sh)/"

SPELLINGS = (
    Spelling(
        keys.GROUP_NAME,
        "annotations",
        _PREFIX + "(pod.?)?group.?(name)?$",
        "the pods join no PodGroup, and start one by one",
        joins=True,
    ),
    Spelling(keys.QUEUE_NAME, "annotations", _PREFIX + "queue.?(name)?$", "the pods miss that queue", names_queue=True),
    Spelling(keys.GROUP_MIN_MEMBER, "annotations", _PREFIX + "(group.?)?min.?(mem|avail)", "it takes 1", on_owner=True),
)
