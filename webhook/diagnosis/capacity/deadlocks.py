"""Workloads that each hold a part of some room, do no work with it, and wait for the rest."""

from collections.abc import Mapping, Sequence, Set
from itertools import islice
from typing import Final, NamedTuple

from webhook.core.base.text import listing, plain
from webhook.core.k8s.resources import Resources, kubernetes_name
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import demands_of
from webhook.diagnosis.causes.cause import Cause, Contention, Holder, ResourceUse
from webhook.diagnosis.causes.members import is_starved
from webhook.diagnosis.causes.table import DEADLOCK
from webhook.diagnosis.snapshot.objects import Pod, Ref

_LASTING_KINDS = ("DaemonSet", "Deployment", "Node", "StatefulSet")  # their pods do not end by themselves
_MOST_NAMED = 5


class _Holders(NamedTuple):
    """Of one resource, in one queue or set of nodes."""

    stalled: dict[Ref, int]  # what each of those holds that wait for more of it, largest first
    stalled_total: int
    passing: int  # what will be free once the work that runs has ended


class Deadlocks:
    def __init__(self, capacity: ClusterCapacity) -> None:
        self._capacity: Final = capacity
        self._index: Final = capacity.index
        # By the identity of a contention's holders, which all gangs in it share. The entry keeps them alive.
        self._holders: Final[dict[tuple[int, str], tuple[Mapping[Ref, Resources], _Holders]]] = {}

    def behind(self, shortage: Cause, own: Set[Ref]) -> Cause | None:
        """The deadlock that is the reason for a shortage. `own` are the root owners of the gang's pods."""
        contention = shortage.contention
        if contention is None or not any(self._awaited(ref) for ref in own):
            return None
        held = [use for use in contention.uses if any(use.resource in contention.by_holder.get(ref, {}) for ref in own)]
        return next(filter(None, (self._over(use, contention, own) for use in held)), None)

    def _over(self, use: ResourceUse, contention: Contention, own: Set[Ref]) -> Cause | None:
        holders = self._sort(contention, use)
        held = sum(holders.stalled.get(ref, 0) for ref in own)
        count = len(holders.stalled) - len(own & holders.stalled.keys())
        lacking = use.used + use.wanted - use.most
        if not held or not count or lacking > holders.stalled_total - held or holders.passing >= max(lacking, 1):
            return None
        rivals = list(islice((ref for ref in holders.stalled if ref not in own), _MOST_NAMED))
        others = listing(ref.label for ref in rivals[:2]) + f" and {count - 2:,} more" * (count > 2)
        is_driver = not self._awaited(rivals[0])[0].is_placeholder
        fact = (
            f"it and {others} each hold a part of the {plain(kubernetes_name(use.resource))} of {contention.name}, "
            f"and {'no driver has room for an executor' if is_driver else 'each waits for the rest'}"
        )
        victims = rivals[0].label + " and more of them" * (holders.stalled[rivals[0]] < lacking)
        lasting = "run fewer drivers at once" if is_driver else "put such gangs in one queue, where they take turns"
        remediation = f"Delete {victims}, or add room; from then on, {lasting}"
        shown = [Holder(ref, contention.by_holder[ref]) for ref in rivals]
        return Cause(DEADLOCK, fact, remediation, contention._replace(holders=shown, more_holders=count - len(shown)))

    def _sort(self, contention: Contention, use: ResourceUse) -> _Holders:
        key = (id(contention.by_holder), use.resource)
        if key not in self._holders:
            stalled, passing = {}, 0
            for ref, holds in contention.by_holder.items():
                if amount := holds.get(use.resource, 0):
                    if self._waits_for(ref, use.resource):
                        stalled[ref] = amount
                    elif ref.kind not in _LASTING_KINDS:
                        passing += amount
            ranked = dict(sorted(stalled.items(), key=lambda each: (-each[1], each[0])))
            self._holders[key] = contention.by_holder, _Holders(ranked, sum(stalled.values()), passing)
        return self._holders[key][1]

    def _waits_for(self, holder: Ref, resource: str) -> bool:
        """One that would fit no node, however idle, is not waiting for what another holds."""
        demands = demands_of(self._awaited(holder), self._index.snapshot.context)
        if not any(resource in each.request for each in demands):
            return False
        shortage = self._capacity.nodes.shortage(demands, demands, {holder})
        return shortage is None or shortage.admits >= 0

    def _awaited(self, holder: Ref) -> Sequence[Pod]:
        """The pods without which what it holds is of no use. Empty if it does work."""
        pods = [pod for pod in self._index.pods_of(holder) if pod.is_live and not pod.is_terminating]
        real = [pod for pod in pods if not pod.is_placeholder]
        if is_starved(real):
            return [pod for pod in real if pod.is_pending][:1]
        if any(pod.node for pod in real):
            return []
        return [pod for pod in pods if pod.is_placeholder and pod.is_pending]
