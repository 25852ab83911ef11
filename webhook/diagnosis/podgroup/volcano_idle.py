"""PodGroups that hold room and do not run. Waiting does not free it, so the advice is what to delete."""

from collections.abc import Iterable, Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.text import listing, plural, sentence
from webhook.core.k8s.resources import Resources, add
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import Shortage, UsageByHolder, cheapest_demands, waiting_for
from webhook.diagnosis.causes.cause import Cause, Holder, ResourceUse
from webhook.diagnosis.causes.table import NODES_COMING
from webhook.diagnosis.podgroup.volcano_ledger import Ledger, VolcanoPodGroup
from webhook.diagnosis.snapshot.objects import OTHER_PODS, Ref

_SECONDS_TO_CREATE_PODS = 60
_MOST_NAMED = 2


class Idleness(NamedTuple):
    reason: str  # with the workload for its subject
    has_pods: bool = False  # its workload is what to correct, and deleting the PodGroup would only strand its pods


class IdleGroups:
    def __init__(self, ledger: Ledger, capacity: ClusterCapacity) -> None:
        self._ledger: Final = ledger
        self._capacity: Final = capacity
        self._idleness: Final[dict[Ref, Idleness | None]] = {}
        self._usages: Final[dict[tuple[str, bool], UsageByHolder]] = {}

    def idleness(self, group: VolcanoPodGroup) -> Idleness | None:
        if group.ref not in self._idleness:
            self._idleness[group.ref] = None if group.bound else self._examine(group)
        return self._idleness[group.ref]

    def _examine(self, group: VolcanoPodGroup) -> Idleness | None:
        snapshot = self._ledger.index.snapshot
        owner = snapshot.objects.get(group.holder)
        if owner and not group.pending and (owner.has_finished or owner.has_failed or owner.is_suspended):
            ended = "has failed" if owner.has_failed else "has ended"
            return Idleness("is suspended" if owner.is_suspended else ended)
        if not group.pending and OTHER_PODS in snapshot.unseen:
            return None
        if group.holder == group.ref:
            return Idleness("has no pods")
        if len(group.pending) < max(group.min_member, 1):
            is_new = snapshot.now - snapshot.objects[group.ref].created < _SECONDS_TO_CREATE_PODS
            few = f"has only {len(group.pending)} of its {plural(group.min_member, 'pod')}"
            return None if is_new else Idleness(few, True) if group.pending else Idleness("has no pods")
        demands = cheapest_demands(group.pending, max(group.min_member, 1), snapshot.context)
        shortage = self._capacity.nodes.shortage(demands, demands, {group.holder})
        if shortage is None or shortage.admits >= 0:
            return None
        cause = self._capacity.with_autoscaler(shortage.cause, demands, group.pending)
        return None if cause.type is NODES_COMING else Idleness("fits on no nodes", True)

    def in_queue(self, queue: str, has_hierarchy: bool) -> UsageByHolder:
        groups = self._ledger.book(queue, has_hierarchy).groups
        return self._usage((queue, has_hierarchy), ((each, each.claim.reserved_in_queue) for each in groups))

    def in_cluster(self) -> UsageByHolder:
        groups = self._ledger.scheduled_groups
        return self._usage(("", False), ((each, each.claim.reserved_in_cluster) for each in groups))

    def _usage(self, key: tuple[str, bool], reservations: Iterable[tuple[VolcanoPodGroup, Resources]]) -> UsageByHolder:
        if key not in self._usages:
            usage = self._usages[key] = UsageByHolder()
            for group, reserved in reservations:
                if reserved and self.idleness(group):
                    usage.count(group.ref, reserved)
        return self._usages[key]

    def blaming_idle_groups(self, shortage: Shortage, idle: UsageByHolder, own: Set[Ref]) -> Shortage:
        """Advises to delete idle groups, where that is enough for the gang or where nothing else can be."""
        cause, contention = shortage.cause, shortage.cause.contention
        if contention is None:
            return shortage
        blocking = [use for use in contention.uses if idle.total.get(use.resource, 0) + use.wanted > use.most]
        is_enough = _frees_enough(idle.total, contention.uses)
        if not (blocking or is_enough):
            return shortage
        uses = contention.uses if is_enough else [use._replace(used=idle.total[use.resource]) for use in blocking]
        largest = idle.contention("", uses, set())
        groups: list[VolcanoPodGroup] = []
        freed: Resources = {}
        for holder in largest.holders[:_MOST_NAMED]:
            if not _frees_enough(freed, uses):
                groups.append(self._ledger.groups[holder.ref])
                add(freed, holder.holds)
        steps = listing((self._step(group, own) for group in groups), separator=", and ")
        if not _frees_enough(freed, uses):
            steps += ", and likewise other admitted PodGroups that do not run"
        named = {group.holder: contention.by_holder[group.holder] for group in groups if group.holder not in own}
        others = [each for each in contention.holders if each.ref not in named]
        if not is_enough:
            running = [each for each in others if each.ref in self._ledger.running_by_holder]
            steps += f"; then {waiting_for(contention._replace(holders=running))}"
        # Those that the advice names come first, though a running holder may be larger.
        holders = [*(Holder(ref, holds) for ref, holds in named.items()), *others]
        more = contention.more_holders - (len(holders) - len(contention.holders))
        cause = cause._replace(contention=contention._replace(holders=holders, more_holders=more))
        return Shortage(self._explained(cause, groups, steps), -1 if blocking else shortage.admits)

    def _explained(self, cause: Cause, groups: Sequence[VolcanoPodGroup], steps: str) -> Cause:
        details = [
            f"{group.holder.label} {idleness.reason}, but its minResources still counts"
            for group in groups
            if (idleness := self.idleness(group))
        ]
        return cause._replace(remediation=sentence(steps), details=(*cause.details, *details))

    def _step(self, group: VolcanoPodGroup, own: Set[Ref]) -> str:
        idleness = self.idleness(group)
        if group.holder == group.ref or group.holder in own:
            return f"delete {group.ref.label}"
        if idleness and idleness.has_pods:
            return f"correct or delete {group.holder.label}"
        # Volcano's controller makes the PodGroup of an unfinished Job of its own again.
        is_remade = group.holder.group == "batch.volcano.sh"
        alternative = "" if is_remade or group.ref.is_hidden else f" or only its {group.ref.label}"
        return f"delete {group.holder.label}{alternative}"


def _frees_enough(freed: Resources, uses: Sequence[ResourceUse]) -> bool:
    return all(use.used - freed.get(use.resource, 0) + use.wanted <= use.most for use in uses)
