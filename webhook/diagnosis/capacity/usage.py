"""Who holds how much of something, and what a gang still needs."""

from collections.abc import Iterable, Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, grouped
from webhook.core.base.text import listing, plain, sentence
from webhook.core.k8s.resources import Resources, add, in_reading_order, is_device_share, kubernetes_name, spell, summed
from webhook.core.model.context import Context
from webhook.diagnosis.causes.cause import Cause, Contention, Holder, ResourceUse
from webhook.diagnosis.snapshot.objects import Pod, Ref

_MOST_HOLDERS = 5


class PodDemand(NamedTuple):
    """Pods that look alike, and must still be bound."""

    pods: int
    request: Resources
    placement: Json | None  # a pod spec or a task group; None where unknown
    members: tuple[Pod, ...] = ()  # the live pods that it stands for, if they exist


def demand(pods: int, request: Resources, placement: Json | None, members: Sequence[Pod] = ()) -> PodDemand:
    """Shares of a device are left out: neither nodes nor queues count them."""
    counted = {name: amount for name, amount in request.items() if amount > 0 and not is_device_share(name)}
    return PodDemand(pods, counted | {"pods": 1}, placement, tuple(members))


def demands_of(pods: Sequence[Pod], context: Context) -> list[PodDemand]:
    alike = grouped((pod.template, pod) for pod in pods)
    return [
        demand(len(members), template.request, template.workload(members[0].ref, context).pod_sets[0].spec, members)
        for template, members in alike.items()
    ]


def cheapest_demands(pods: Sequence[Pod], count: int, context: Context) -> list[PodDemand]:
    """Where there are more pods than the minimum, any of them may meet it."""
    return demands_of(sorted(pods, key=lambda pod: sorted(pod.template.request.items()))[:count], context)


def request_of(pods: Iterable[Pod]) -> Resources:
    return summed(pod.template.request for pod in pods)


def total_of(demands: Sequence[PodDemand]) -> Resources:
    wanted: Resources = {}
    for each in demands:
        add(wanted, each.request, each.pods)
    return wanted


class Shortage(NamedTuple):
    cause: Cause
    admits: int  # how many more of the gang's pods it lets through; -1 where waiting cannot cure it
    is_doubtful: bool = False  # it rests on a setting that could not be seen


class UsageByHolder:
    def __init__(self) -> None:
        self.total: Final[Resources] = {}
        self._by_holder: Final[dict[Ref, Resources]] = {}
        self._ranked: Final[dict[str, list[Holder]]] = {}

    def count(self, holder: Ref, request: Resources, times: int = 1) -> None:
        add(self.total, request, times)
        add(self._by_holder.setdefault(holder, {}), request, times)
        self._ranked.clear()

    def contention(self, name: str, uses: Sequence[ResourceUse], own: Set[Ref]) -> Contention:
        """With the largest holders of the first resource, other than the gang's `own` workloads."""
        resource = uses[0].resource
        if resource not in self._ranked:
            holders = [Holder(ref, holds) for ref, holds in self._by_holder.items() if holds.get(resource)]
            self._ranked[resource] = sorted(holders, key=lambda holder: (-holder.holds[resource], holder.ref))
        ranked = self._ranked[resource]
        shown = [holder for holder in ranked[: _MOST_HOLDERS + len(own)] if holder.ref not in own][:_MOST_HOLDERS]
        others = len(ranked) - sum(bool(self._by_holder.get(ref, {}).get(resource)) for ref in own)
        return Contention(name, uses, shown, others - len(shown), self._by_holder)


def exceeding(used: Resources, wanted: Resources, maxima: Resources) -> list[ResourceUse]:
    """The wanted resources that have too little left. One with no maximum is unlimited."""
    names = in_reading_order(maxima.keys() & wanted.keys())
    uses = [ResourceUse(name, used.get(name, 0), maxima[name], wanted[name]) for name in names]
    return [use for use in uses if use.used + use.wanted > use.most]


def admitted_pods(uses: Sequence[ResourceUse], demands: Sequence[PodDemand]) -> int:
    """How many pods of any one size still fit."""

    def room(request: Resources) -> int:
        return min((max(most - used, 0) // request[name] for name, used, most, _ in uses if name in request), default=0)

    return max((room(each.request) for each in demands), default=0)


def describe_use(contention: Contention, needer: str = "the gang") -> str:
    name, used, most, more = contention.uses[0]
    return (
        f"{contention.name} has {plain(kubernetes_name(name))} {spell(name, used)} of {spell(name, most)} in use"
        f"{name_holders(', held by', contention)}, and {needer} needs {spell(name, more)} more"
    )


def name_holders(lead: str, contention: Contention) -> str:
    """Such as ", held by A, B and 3 more". Empty where no holder is known."""
    labels = dict.fromkeys(holder.ref.label for holder in contention.holders[:2])
    names, more = listing(labels), len(contention.holders) - len(labels) + contention.more_holders
    return f"{lead} {names}{f' and {more:,} more' * bool(more)}" if names else ""


def waiting_for(contention: Contention) -> str:
    return f"wait for {contention.holders[0].ref.label} to end or stop it" if contention.holders else "wait for room"


def wait_for(contention: Contention) -> str:
    """The same, as the start of a remediation."""
    return sentence(waiting_for(contention))
