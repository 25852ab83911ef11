"""Which files need parsing. Most files of a repository mention no gang."""

import re

from webhook.core.model.context import CLUSTER_KINDS

_POD_GROUP_WORDS = ("podgroup", "pod-group", "k8s.io/group-name")
# Every key, kind and value that gives a gang or a finding holds one of these.
_GANG_WORDS = (
    "yunikorn",
    "task-group",
    "schedulingpolicyparam",
    "gangcheck.io",
    "gang-scheduling",
    "volcano",
    *_POD_GROUP_WORDS,
)
_DECLARING = (
    r"task-group|schedulingPolicyParam|gang-scheduling|group-min-member|batchScheduler\W*yunikorn"
    r"|kind\W*PodGroup\b|apiVersion\W*batch\.volcano|schedulerName\W*(?:yunikorn|volcano)"
)
_KIND_NAMES = tuple(each.kind for each in CLUSTER_KINDS)
# An escape, or a continued line, could spell any of those words.
_HIDING = r"\\(?:(?:x|u00|U000000)[2-7]|[\r\n\x85\u2028\u2029]|/)"


def mentions_gang(text: str) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, _GANG_WORDS))


def may_render_gang(template: str) -> bool:
    """Stricter than a mention: a scheduler's own chart names it in every file."""
    return re.search(_DECLARING, template, re.IGNORECASE) is not None


def bears_on_other_files(text: str) -> bool:
    lowered = text.lower()
    return may_matter(text) or any(map(lowered.__contains__, (*_POD_GROUP_WORDS, "volcano.sh/group-name")))


def may_matter(text: str) -> bool:
    """Whether a file describes the cluster, or could hide a mention of a gang."""
    return (
        any(map(text.__contains__, _KIND_NAMES))
        or ("\\" in text and re.search(_HIDING, text) is not None)
        or ("!" in text and "binary" in text)
    )
