"""What each of Volcano's PodGroups holds or asks for, summed by queue."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final

from webhook.core.base.shapes import dig, integer, string
from webhook.core.k8s.resources import Resources, add
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.shares import QueueDemand, QueueSettings
from webhook.diagnosis.capacity.usage import UsageByHolder, request_of
from webhook.diagnosis.podgroup.cluster_totals import ClusterTotals
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

_API_GROUP = "scheduling.volcano.sh"


class VolcanoPodGroup:
    def __init__(self, ref: Ref, pods: Sequence[Pod], index: Index) -> None:
        obj = index.read(ref)
        # A queue stops counting a pod as soon as it is deleted.
        live = [pod for pod in pods if pod.is_live and not pod.is_terminating]
        self.ref: Final = ref
        self.holder: Final = index.root_owner(live[0].ref if live else ref)  # its workload, or else itself
        self.queue: Final = string(dig(obj, "spec", "queue")) or "default"
        self.priority: Final = index.snapshot.context.priorities.get(string(dig(obj, "spec", "priorityClassName"))) or 0
        self.min_member: Final = integer(dig(obj, "spec", "minMember")) or 0
        self.bound: Final = [pod for pod in live if pod.node]
        self.pending: Final = [pod for pod in live if not pod.node]
        self.pending_request: Final = request_of(self.pending)
        gated = request_of(pod for pod in self.pending if pod.details.gates)
        phase, is_whole = string(dig(obj, "status", "phase")), len(self.bound) >= self.min_member
        self.claim: Final = shares.claim_of(phase, shares.minimum_of(obj), request_of(self.bound), gated, is_whole)


class QueueBook:
    """One queue's sums. Under a hierarchy they include its descendants'."""

    def __init__(self) -> None:
        self.groups: Final[list[VolcanoPodGroup]] = []
        self.allocated: Final = UsageByHolder()  # counts against an admitted group's pods
        self.claimed: Final = UsageByHolder()  # counts against a group that asks to be admitted
        self.reserved: Final[Resources] = {}  # the part of that which no pod uses
        self.pending: Final[Resources] = {}

    def count(self, group: VolcanoPodGroup, index: Index, times: int) -> None:
        """With -1, takes the group out again."""
        (self.groups.append if times > 0 else self.groups.remove)(group)
        for pod in group.bound:
            self.allocated.count(index.root_owner(pod.ref), pod.template.request, times)
        self.claimed.count(group.holder, group.claim.running, times)
        self.claimed.count(group.holder, group.claim.reserved_in_queue, times)
        add(self.reserved, group.claim.reserved_in_queue, times)
        add(self.pending, group.pending_request, times)


class Ledger:
    def __init__(self, index: Index, pods_by_pod_group: Mapping[Ref, Sequence[Pod]], totals: ClusterTotals) -> None:
        self.index: Final = index
        self._totals: Final = totals
        self.queues: Final[dict[str, QueueSettings]] = {
            name: shares.settings_of(name, queue) for name, queue in index.snapshot.volcano_queues.items()
        }
        self.groups: Final = {
            ref: VolcanoPodGroup(ref, pods, index) for ref, pods in pods_by_pod_group.items() if ref.group == _API_GROUP
        }
        self.parents: Final = {queue.parent for queue in self.queues.values()}
        self._fair_shares: Final[dict[str, dict[str, float]]] = {}
        self._books: Final[dict[bool, defaultdict[str, QueueBook]]] = {}  # without and with a hierarchy
        self._unread: Final = {
            name: shares.surplus(shares.reported_allocation(queue), self.book(name).allocated.total)
            for name, queue in index.snapshot.volcano_queues.items()
            if name not in self.parents
        }

    def update(self, ref: Ref, pods: Sequence[Pod]) -> None:
        """After a plan has added, changed or removed this PodGroup, or its pods."""
        old = self.groups.pop(ref, None)
        if ref in self.index.snapshot.objects:
            self.groups[ref] = VolcanoPodGroup(ref, pods, self.index)
        for has_hierarchy in self._books:
            self._count(old, has_hierarchy, -1)
            self._count(self.groups.get(ref), has_hierarchy, 1)
        self._fair_shares.clear()
        for cached in ("reserved_in_cluster", "scheduled_groups", "running_by_holder", "in_parent_queue"):
            vars(self).pop(cached, None)

    def book(self, queue: str, has_hierarchy: bool = False) -> QueueBook:
        if has_hierarchy not in self._books:
            self._books[has_hierarchy] = defaultdict(QueueBook)
            for group in self.groups.values():
                self._count(group, has_hierarchy, 1)
        return self._books[has_hierarchy][queue]

    def _count(self, group: VolcanoPodGroup | None, has_hierarchy: bool, times: int) -> None:
        if group:
            for name in shares.path_to_root(group.queue, self.queues)[: None if has_hierarchy else 1]:
                self._books[has_hierarchy][name].count(group, self.index, times)

    def unread(self, queue: str) -> Resources:
        """What a leaf queue reports beyond the pods that were read."""
        return dict(self._unread.get(queue, {}))

    @cached_property
    def reserved_in_cluster(self) -> UsageByHolder:
        usage = UsageByHolder()
        for group in self.scheduled_groups:
            usage.count(group.holder, group.claim.reserved_in_cluster)
        return usage

    @cached_property
    def scheduled_groups(self) -> list[VolcanoPodGroup]:
        """The scheduler skips a group whose queue is missing."""
        is_unseen = not self.queues
        return [group for group in self.groups.values() if is_unseen or group.queue in self.queues]

    @cached_property
    def running_by_holder(self) -> dict[Ref, VolcanoPodGroup]:
        return {self.index.root_owner(pod.ref): group for group in self.groups.values() for pod in group.bound}

    @cached_property
    def in_parent_queue(self) -> VolcanoPodGroup | None:
        return next((group for group in self.scheduled_groups if group.queue in self.parents), None)

    def real_capability(self, queue: str, has_hierarchy: bool) -> Resources:
        return self._capabilities[has_hierarchy][queue]

    @cached_property
    def _capabilities(self) -> dict[bool, dict[str, Resources]]:
        flat = shares.real_capabilities(self.queues, self._totals.allocatable)
        return {False: flat, True: shares.real_capabilities_in_hierarchy(self.queues)}

    def fair_shares(self, resource: str) -> dict[str, float]:
        """By queue, under proportion."""
        if resource not in self._fair_shares:
            contenders = {}
            for name in (name for name in self.queues if self.book(name).groups):
                book = self.book(name)
                request = book.allocated.total.get(resource, 0) + book.pending.get(resource, 0)
                most = min(request, self.real_capability(name, False).get(resource, 0))
                queue = self.queues[name]
                contenders[name] = QueueDemand(queue.weight, most, queue.guarantee.get(resource, 0))
            self._fair_shares[resource] = shares.fair_shares(self._totals.allocatable.get(resource, 0), contenders)
        return self._fair_shares[resource]
