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

    def book(self, queue: str, has_hierarchy: bool = False) -> QueueBook:
        return (self._nested_books if has_hierarchy else self._flat_books).get(queue) or QueueBook()

    @cached_property
    def _flat_books(self) -> dict[str, QueueBook]:
        return self._books({name: [name] for name in self.queues})

    @cached_property
    def _nested_books(self) -> dict[str, QueueBook]:
        return self._books({name: shares.path_to_root(name, self.queues) for name in self.queues})

    def _books(self, levels: Mapping[str, Sequence[str]]) -> dict[str, QueueBook]:
        books: defaultdict[str, QueueBook] = defaultdict(QueueBook)
        for group in self.groups.values():
            for book in (books[name] for name in levels.get(group.queue, ())):
                book.groups.append(group)
                for pod in group.bound:
                    book.allocated.count(self.index.root_owner(pod.ref), pod.template.request)
                book.claimed.count(group.holder, group.claim.running)
                book.claimed.count(group.holder, group.claim.reserved_in_queue)
                add(book.reserved, group.claim.reserved_in_queue)
                add(book.pending, group.pending_request)
        return dict(books)

    def unread(self, queue: str) -> Resources:
        """What a leaf queue reports beyond the pods that were read."""
        if queue in self.parents:
            return {}
        reported = shares.reported_allocation(self.index.snapshot.volcano_queues[queue])
        return shares.surplus(reported, self.book(queue).allocated.total)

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
            for name, book in self._flat_books.items():
                request = book.allocated.total.get(resource, 0) + book.pending.get(resource, 0)
                most = min(request, self.real_capability(name, False).get(resource, 0))
                queue = self.queues[name]
                contenders[name] = QueueDemand(queue.weight, most, queue.guarantee.get(resource, 0))
            self._fair_shares[resource] = shares.fair_shares(self._totals.allocatable.get(resource, 0), contenders)
        return self._fair_shares[resource]
