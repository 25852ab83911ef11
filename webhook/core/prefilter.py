"""Cheap tests of whether a file, an object or a key can concern a gang. The kinds and schedulers supply the words."""

import re
from collections.abc import Iterable

from webhook.core.k8s.resources import DEVICE_PREFIX
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import STORAGE_KINDS
from webhook.core.model.key_spelling import matches
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.kind import Kind
from webhook.core.model.scheduler import Scheduler
from webhook.core.schedulers.registry import CLUSTER_KINDS, SCHEDULERS

HELM_VALUE = "yunikornDefaults"  # YuniKorn's chart makes a ConfigMap of it
# The only fields of a pod that can change a verdict, beside its owners and the keys that `is_read`.
POD_FIELDS = (
    "resources",
    "overhead",
    "nodeName",
    "nodeSelector",
    "tolerations",
    "affinity",
    "schedulerName",
    "schedulingGroup",
    "hostNetwork",
    "topologySpreadConstraints",
    "priorityClassName",
    "activeDeadlineSeconds",
    "resourceClaims",
    "volumes",
)
CONTAINER_FIELDS = ("name", "resources", "restartPolicy", "ports")


def telling_keys(scheduler: Scheduler) -> tuple[str, ...]:
    """The labels and annotations that make an object worth a look, beside near misses and gangcheck's own."""
    known = scheduler.keys
    return tuple(dict.fromkeys((*known.declaring, *known.on_pods, *known.on_owners)))


def read_keys(scheduler: Scheduler) -> tuple[str, ...]:
    marks = [key for kind in KINDS.values() if scheduler in kind.schedulers for key in kind.recognized_by]
    return (
        *telling_keys(scheduler),
        *(each.key for each in scheduler.keys.spellings),
        *scheduler.keys.also_read,
        *marks,
    )


_TELLING = frozenset(key for each in SCHEDULERS.values() for key in telling_keys(each))
_MISSPELLABLE = [each.keys for each in SCHEDULERS.values() if each.keys.near_miss]
_SPELLINGS = [spelling for each in SCHEDULERS.values() for spelling in each.keys.spellings]
_LOOK_ALIKES = "|".join(each.look_alikes for each in _SPELLINGS)
READ_KEYS = frozenset(key for each in SCHEDULERS.values() for key in read_keys(each))


def is_telling(key: str) -> bool:
    return key in _TELLING or key.startswith(OWN_PREFIX) or any(each.is_near_miss(key) for each in _MISSPELLABLE)


def is_read(key: str) -> bool:
    return key in READ_KEYS or is_telling(key) or matches(_LOOK_ALIKES, key)


def concerns_pod(keys_present: Iterable[str], spec_text: str) -> bool:
    return any(map(is_telling, keys_present)) or DEVICE_PREFIX in spec_text


def _tells_itself(kind: Kind) -> tuple[str, str]:
    """The field and the word that set a kind apart from those that need not be gangs."""
    is_ambiguous = any(other.name == kind.name and not other.is_gang for other in KINDS.values())
    return ("apiVersion", kind.group) if is_ambiguous else ("kind", kind.name)


def _shortest(words: Iterable[str]) -> tuple[str, ...]:
    """In lower case, and without those that hold another."""
    lowered = dict.fromkeys(map(str.lower, words))
    return tuple(word for word in lowered if not any(other in word for other in lowered if other != word))


_OPT_IN_FIELDS = [opt_in for kind in KINDS.values() if not kind.is_gang for opt_in in kind.opt_in_fields]
# Fields that opt in to a gang, each with the value that does so, if not any.
_OPT_INS = [
    *(_tells_itself(kind) for kind in KINDS.values() if kind.is_gang),
    *((opt_in.key, opt_in.value) for opt_in in _OPT_IN_FIELDS if not opt_in.is_hint),
]
_JOINING_WORDS = _shortest(word for each in SCHEDULERS.values() for word in each.joining_words)
_GANG_WORDS = _shortest(
    [
        *(word for each in SCHEDULERS.values() for word in each.words),
        OWN_PREFIX.rstrip("/"),
        *_TELLING,
        *(value or field for field, value in _OPT_INS),
        *(opt_in.value or opt_in.key for opt_in in _OPT_IN_FIELDS if opt_in.is_hint),
        *_JOINING_WORDS,
    ]
)
_DECLARING = "|".join(
    [
        *(re.escape(key if key.startswith(OWN_PREFIX) else key.rpartition("/")[2]) for key in _TELLING),
        *(rf"{re.escape(field)}\W*{re.escape(value)}\b" for field, value in _OPT_INS),
        *(rf"schedulerName\W*{each.scheduler_name}" for each in SCHEDULERS.values() if each.scheduler_name),
    ]
)
_IDLE_WORDS = _shortest(word for each in SCHEDULERS.values() for word in each.idle_words)
_UNSURE_WORDS = [word for word in _GANG_WORDS if any(word in idle for idle in _IDLE_WORDS)]
_SURE_WORDS = [word for word in _GANG_WORDS if word not in _UNSURE_WORDS]
_CLUSTER_WORDS = (
    *(each.kind for each in (*CLUSTER_KINDS, *STORAGE_KINDS)),
    *(name for each in SCHEDULERS.values() for name in each.config_maps),
    HELM_VALUE,
)
# As a whole value, and not in a sentence or a longer name.
_CLUSTER_VALUE = rf"\b(?:{'|'.join(_CLUSTER_WORDS)})(?:List)?(?![ \t]*[\w=./-])"
# Of a gang in an unknown kind, or of a limit that may be misspelt.
_OTHER_SIGNS = ("minMember", "gangSchedul", "ResourceQuota", "submitacl")
# An escape, or a continued line, could spell any of those words.
_HIDING = r"\\(?:(?:x|u00|U000000)[2-7]|[\r\n\x85\u2028\u2029]|/)"


def mentions_gang(text: str) -> bool:
    lowered = text.lower()
    if any(word in lowered for word in _SURE_WORDS):
        return True
    if "{{" not in text:  # or a template may add the gang
        for word in _IDLE_WORDS:
            lowered = lowered.replace(word, " ")
    return any(word in lowered for word in _UNSURE_WORDS)


def may_render_gang(template: str) -> bool:
    """This is stricter than mentions_gang, since a scheduler's own chart mentions it in every file."""
    return re.search(_DECLARING, template, re.IGNORECASE) is not None


def may_hold_gang(text: str) -> bool:
    """Where this is false, no object in the text can get a finding, though one may still describe the cluster."""
    return mentions_gang(text) or any(word in text for word in _OTHER_SIGNS) or _may_hide_words(text)


def may_hold_queues(text: str) -> bool:
    return HELM_VALUE in text or any(name in text for each in SCHEDULERS.values() for name in each.config_maps)


def may_hold_queued_pods(text: str) -> bool:
    """Pods with no gang, which can get a finding only where their scheduler's queues are known."""
    return any(each.scheduler_name in text for each in SCHEDULERS.values() if each.config_maps)


def may_describe_cluster(text: str) -> bool:
    is_named = any(word in text for word in _CLUSTER_WORDS) and re.search(_CLUSTER_VALUE, text) is not None
    return is_named or _may_hide_words(text)


def _may_hide_words(text: str) -> bool:
    return ("\\" in text and re.search(_HIDING, text) is not None) or ("!" in text and "binary" in text)
