"""The causes that are not the manifest's fault, in order of precedence. docs/why.md has this table."""

from typing import NamedTuple

from webhook.core.rules.registry import RULES

# The scheduler drops a declaration that breaks one of these.
VOIDING_RULES = tuple(name for name, rule in RULES.items() if rule.voids_ask)
_LOCAL_RULES = (*VOIDING_RULES, "wrong-scheduler", "unreachable-minimum", "member-count", "rollout-deadlock")


class CauseType(NamedTuple):
    name: str
    meaning: str
    rank: int  # of two causes that hold a gang back equally, the one with the lower rank is reported
    is_local: bool  # nodes and other namespaces could not show a better cause, so `why` need not read them


CAUSES: dict[str, CauseType] = {}


def _define(name: str, meaning: str, *, is_local: bool = False) -> CauseType:
    CAUSES[name] = CauseType(name, meaning, len(CAUSES), is_local)
    return CAUSES[name]


def of_rule(name: str) -> CauseType:
    """A broken rule is a cause too, and goes before those of the table."""
    return CAUSES.get(name) or CauseType(name, RULES[name].summary, -1, name in _LOCAL_RULES)


MISSING_POD_GROUP = _define(
    "missing-pod-group", "Its pods name a PodGroup that does not exist, or none was made for them", is_local=True
)
TIMED_OUT = _define("timed-out", "Its placeholders were not all bound in time. What is short at present is shown too")
NO_NODE_FITS = _define("no-node-fits", "Its nodes could not hold it even with only DaemonSets on them")
APPLICATION_LIMIT = _define("application-limit", "The queue runs its `maxapplications` already")
USER_LIMIT = _define("user-limit", "A YuniKorn limit on its user or group is used up, in resources or in applications")
QUEUE_FULL = _define("queue-full", "The gang would fit its queue, or a parent of it, if others did not hold the room")
NODES_UNAVAILABLE = _define(
    "nodes-unavailable", "It cannot fit without nodes that are cordoned, not ready or under pressure"
)
NODES_FULL = _define("nodes-full", "The nodes that it may use have too little left, counted node by node")
UNKNOWN = _define("unknown", "The objects do not show why. The scheduler's last words are quoted")
