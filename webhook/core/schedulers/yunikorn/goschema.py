"""The Go types that YuniKorn decodes a task group into."""

from typing import Any, Final

from webhook.core.base.bounds import INT32_MAX, INT64_MAX
from webhook.core.base.jsontext import fold

STRING: Final = "a string"
INT32: Final = "a whole number within int32"
INT64: Final = "a whole number within int64"
STRING_MAP: Final = "an object of strings"
QUANTITIES: Final = "an object of quantities"


class Struct:
    """Each field's type is one of the names above, a Struct, or a list of one type."""

    def __init__(self, **fields: Any) -> None:
        self.kinds = fields
        self.fields = {spelling: (name, kind) for name, kind in fields.items() for spelling in (name, fold(name))}


def is_integer(kind: Any) -> bool:
    return kind is INT32 or kind is INT64


def holds(kind: Any, number: int) -> bool:
    most = INT32_MAX if kind is INT32 else INT64_MAX
    return is_integer(kind) and -most - 1 <= number <= most


def json_type(kind: Any) -> type:
    """How a value of this kind is written. A number counts as a string."""
    if type(kind) is list:
        return list
    return dict if type(kind) is Struct or kind in (STRING_MAP, QUANTITIES) else str


_REQUIREMENT: Final = Struct(key=STRING, operator=STRING, values=[STRING])
_LABEL_SELECTOR: Final = Struct(matchLabels=STRING_MAP, matchExpressions=[_REQUIREMENT])
_NODE_TERM: Final = Struct(matchExpressions=[_REQUIREMENT], matchFields=[_REQUIREMENT])
_POD_TERM: Final = Struct(
    labelSelector=_LABEL_SELECTOR,
    namespaces=[STRING],
    topologyKey=STRING,
    namespaceSelector=_LABEL_SELECTOR,
    matchLabelKeys=[STRING],
    mismatchLabelKeys=[STRING],
)
_POD_AFFINITY: Final = Struct(
    requiredDuringSchedulingIgnoredDuringExecution=[_POD_TERM],
    preferredDuringSchedulingIgnoredDuringExecution=[Struct(weight=INT32, podAffinityTerm=_POD_TERM)],
)
_NODE_AFFINITY: Final = Struct(
    requiredDuringSchedulingIgnoredDuringExecution=Struct(nodeSelectorTerms=[_NODE_TERM]),
    preferredDuringSchedulingIgnoredDuringExecution=[Struct(weight=INT32, preference=_NODE_TERM)],
)
_SPREAD_CONSTRAINT: Final = Struct(
    maxSkew=INT32,
    topologyKey=STRING,
    whenUnsatisfiable=STRING,
    labelSelector=_LABEL_SELECTOR,
    minDomains=INT32,
    nodeAffinityPolicy=STRING,
    nodeTaintsPolicy=STRING,
    matchLabelKeys=[STRING],
)

TASK_GROUP: Final = Struct(
    name=STRING,
    minMember=INT32,
    minResource=QUANTITIES,
    labels=STRING_MAP,
    annotations=STRING_MAP,
    nodeSelector=STRING_MAP,
    tolerations=[Struct(key=STRING, operator=STRING, value=STRING, effect=STRING, tolerationSeconds=INT64)],
    affinity=Struct(nodeAffinity=_NODE_AFFINITY, podAffinity=_POD_AFFINITY, podAntiAffinity=_POD_AFFINITY),
    topologySpreadConstraints=[_SPREAD_CONSTRAINT],
)
