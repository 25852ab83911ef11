"""Who holds how much of something, and what a gang still needs."""

from collections.abc import Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json
from webhook.core.base.text import listing
from webhook.core.k8s.resources import Resources, add, is_device_share
from webhook.diagnosis.facts import Ref
from webhook.diagnosis.verdict import Cause, Crowd, Holder, Level

_MOST_HOLDERS = 5


class Need(NamedTuple):
    """Pods that look alike, and must still be bound."""

    pods: int
    request: Resources
    placement: Json | None  # a pod spec or a task group; None where unknown


def need(pods: int, request: Resources, placement: Json | None) -> Need:
    """Shares of a device are left out: neither nodes nor queues count them."""
    counted = {name: amount for name, amount in request.items() if amount > 0 and not is_device_share(name)}
    return Need(pods, counted | {"pods": 1}, placement)


def total_of(needs: Sequence[Need]) -> Resources:
    wanted: Resources = {}
    for each in needs:
        add(wanted, each.request, each.pods)
    return wanted


class Shortage(NamedTuple):
    cause: Cause
    admits: int  # how many more of the gang's pods it lets through; -1 where waiting will never do


class Tally:
    """It is filled first, and asked afterwards."""

    def __init__(self) -> None:
        self.total: Final[Resources] = {}
        self._by_holder: Final[dict[Ref, Resources]] = {}
        self._ranked: Final[dict[str, list[Holder]]] = {}

    def count(self, holder: Ref, request: Resources) -> None:
        add(self.total, request)
        add(self._by_holder.setdefault(holder, {}), request)

    def crowd(self, name: str, levels: Sequence[Level], own: Set[Ref]) -> Crowd:
        """With the others that hold most of the first level's resource."""
        resource = levels[0].resource
        if resource not in self._ranked:
            holders = [Holder(ref, holds) for ref, holds in self._by_holder.items() if holds.get(resource)]
            self._ranked[resource] = sorted(holders, key=lambda holder: (-holder.holds[resource], holder.ref))
        ranked = self._ranked[resource]
        shown = [holder for holder in ranked[: _MOST_HOLDERS + len(own)] if holder.ref not in own][:_MOST_HOLDERS]
        others = len(ranked) - sum(bool(self._by_holder.get(ref, {}).get(resource)) for ref in own)
        return Crowd(name, levels, shown, others - len(shown))


def held_by(crowd: Crowd) -> str:
    """The end of a sentence."""
    if not crowd.holders:
        return ""
    more = len(crowd.holders[2:]) + crowd.more_holders
    return f", held by {listing(holder.ref.label for holder in crowd.holders[:2])}{f' and {more:,} more' * bool(more)}"


def wait_for(crowd: Crowd) -> str:
    """The start of a mend."""
    return f"Wait for {crowd.holders[0].ref.label} to end or stop it" if crowd.holders else "Wait for room"
