"""Which of Volcano's actions and plugins are on, as volcano-scheduler.conf says."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from webhook.core.base.shapes import Json, dig, mappings, string

OVERCOMMIT: Final = "overcommit"
PROPORTION: Final = "proportion"
CAPACITY: Final = "capacity"
PREEMPT: Final = "preempt"
RECLAIM: Final = "reclaim"
DEFAULT_FACTOR: Final = 1.2

# These never abstain, so the first tier that has one of them decides alone whether a group is admitted.
_ADMITTING = (OVERCOMMIT, PROPORTION, CAPACITY, "resourcequota")
# For each action that evicts: its switch, and the plugins that choose victims for it.
_CHOOSE_FOR_BOTH = ("gang", "conformance", "drf", "cdp", "pdb", "extender")
_CHOOSING = {
    PREEMPT: ("enablePreemptable", (*_CHOOSE_FOR_BOTH, "priority", "tdm")),
    RECLAIM: ("enableReclaimable", (*_CHOOSE_FOR_BOTH, PROPORTION, CAPACITY)),
}


class SchedulerConfig(NamedTuple):
    actions: frozenset[str]
    admitting: frozenset[str]  # the plugins that can keep a PodGroup Pending
    allocating: frozenset[str]  # those that can keep the pods of an admitted one from the nodes
    overcommit_factor: float = DEFAULT_FACTOR
    has_hierarchy: bool = False
    shielded_from: frozenset[str] = frozenset()  # the actions that surely take no pod from a gang at its minimum
    caches_predicate_errors: bool = True


def read_scheduler_config(settings: Any) -> SchedulerConfig | None:
    """None where it has no actions, which is no working scheduler's configuration."""
    actions = frozenset(filter(None, map(str.strip, string(dig(settings, "actions")).split(","))))
    if not actions:
        return None
    tiers = [[each for _, each in mappings(tier.get("plugins"))] for _, tier in mappings(dig(settings, "tiers"))]
    plugins = {string(plugin.get("name")): plugin for tier in tiers for plugin in tier}
    voters = _by_tier(tiers, "enableJobEnqueued", _ADMITTING)
    factor = dig(plugins, OVERCOMMIT, "arguments", "overcommit-factor")
    by_action = {string(each.get("name")): each for _, each in mappings(dig(settings, "configurations"))}
    return SchedulerConfig(
        actions,
        voters[0] if voters and "enqueue" in actions else frozenset(),
        frozenset(name for tier in _by_tier(tiers, "enabledAllocatable", (PROPORTION, CAPACITY)) for name in tier),
        float(factor) if type(factor) in (int, float) and 1 <= factor < 2**63 else DEFAULT_FACTOR,
        dig(plugins, CAPACITY, "enableHierarchy") is True,
        frozenset(action for action, (switch, names) in _CHOOSING.items() if _shields(_by_tier(tiers, switch, names))),
        dig(by_action, "allocate", "arguments", "predicateErrorCacheEnable") is not False,
    )


def _by_tier(tiers: Sequence[Sequence[Json]], switch: str, names: Sequence[str]) -> list[frozenset[str]]:
    """Those of the plugins that are not switched off. A tier with none of them is left out."""
    on = [frozenset(string(each.get("name")) for each in tier if each.get(switch) is not False) for tier in tiers]
    return [found for tier in on if (found := tier.intersection(names))]


def _shields(choosers: Sequence[frozenset[str]]) -> bool:
    """Where one tier finds no victim, the next is asked."""
    return bool(choosers) and all("gang" in tier for tier in choosers)
