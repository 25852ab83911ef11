"""The causes that are not the manifest's fault, in order of precedence. docs/reference/why.md has this table."""

from typing import NamedTuple

from webhook.core.rules.registry import RULES

# The scheduler drops a declaration that breaks one of these.
VOIDING_RULES = tuple(name for name, rule in RULES.items() if rule.voids_ask)
_LOCAL_RULES = (*VOIDING_RULES, "wrong-scheduler", "unreachable-minimum", "member-count", "rollout-deadlock")


class CauseType(NamedTuple):
    name: str
    meaning: str
    rank: int  # of two causes that are offered, the one with the lower rank is reported
    is_local: bool  # nodes and other namespaces could not show a better cause, so `why` need not read them


CAUSES: dict[str, CauseType] = {}


def _define(name: str, meaning: str, *, is_local: bool = False) -> CauseType:
    CAUSES[name] = CauseType(name, meaning, len(CAUSES), is_local)
    return CAUSES[name]


def of_rule(name: str) -> CauseType:
    """A broken rule is a cause too, and goes before those of the table."""
    return CAUSES.get(name) or CauseType(name, RULES[name].summary, -1, name in _LOCAL_RULES)


SUSPENDED = _define("suspended", "Someone has suspended the workload", is_local=True)
MISSING_POD_GROUP = _define(
    "missing-pod-group", "Its pods name a PodGroup that does not exist, or none was made for them", is_local=True
)
PODS_REFUSED = _define("pods-refused", "Admission refuses its pods or its Job, for example through a webhook")
SCHEDULING_GATE = _define("scheduling-gate", "A scheduling gate holds its pods back", is_local=True)
TIMED_OUT = _define("timed-out", "Its placeholders were not all bound before the timeout")
PLACEHOLDERS_LOST = _define("placeholders-lost", "YuniKorn waits for placeholders that it will not make again")
NODES_COMING = _define("nodes-coming", "An autoscaler is adding nodes for it")
AUTOSCALER_LIMIT = _define("autoscaler-limit", "The pool that would serve it is at its limit, or backing off")
AUTOSCALER_BLIND = _define("autoscaler-blind", "An autoscaler runs, but cannot see what the gang needs")
VOLUME = _define("volume", "A claim is missing or unbound, or its volume is out of reach")
NO_NODE_FITS = _define("no-node-fits", "The nodes that it may use could not hold it even if they ran only DaemonSets")
POD_CONSTRAINT = _define("pod-constraint", "Pod affinity or anti-affinity, a spread or a host port keeps it off nodes")
GUARANTEE = _define("guarantee", "Other queues' guarantees leave its Volcano queue too little")
DEADLOCK = _define("deadlock", "Gangs, or Spark drivers, each hold a part of what the others need")
APPLICATION_LIMIT = _define("application-limit", "The queue has reached its `maxapplications`")
USER_LIMIT = _define("user-limit", "A YuniKorn limit on its user or group is used up, in resources or in applications")
QUEUE_FULL = _define("queue-full", "The gang would fit its queue, or a parent of it, if others did not hold the room")
NODES_UNAVAILABLE = _define(
    "nodes-unavailable", "It cannot fit without nodes that are cordoned, not ready or under pressure"
)
NODES_FULL = _define("nodes-full", "The nodes that it may use have too little left, counted node by node")
OVERCOMMIT = _define("overcommit", "PodGroups that are admitted but not running have used up what Volcano admits")
FAIR_SHARE = _define("fair-share", "Its Volcano queue's fair share is less than the gang needs")
SCHEDULER_SILENT = _define("scheduler-silent", "Nothing shows that the scheduler or its controller has looked at it")
UNKNOWN = _define("unknown", "The objects do not show why. The scheduler's last message is quoted")

# Waiting cures none of these, so someone must act. A quota is left out, since others may free some of it.
_INCURABLE = (
    *(MISSING_POD_GROUP, PODS_REFUSED, TIMED_OUT, PLACEHOLDERS_LOST, AUTOSCALER_BLIND),
    *(VOLUME, NO_NODE_FITS, DEADLOCK, SCHEDULER_SILENT),
)
NEEDS_ACTION = tuple(sorted({each.name for each in _INCURABLE} | RULES.keys() - {"exceeds-quota"}))
