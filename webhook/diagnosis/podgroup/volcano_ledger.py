"""What each of Volcano's PodGroups holds or asks for, summed by queue."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base.shapes import dig, integer, string
from webhook.core.k8s.resources import Resources, add
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.shares import Claim, Contender, QueueSettings
from webhook.diagnosis.capacity.usage import UsageByHolder, request_of
from webhook.diagnosis.podgroup.cluster_totals import ClusterTotals
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

_API_GROUP = "scheduling.volcano.sh"


class Group(NamedTuple):
    ref: Ref
    holder: Ref  # the workload that it serves, or else itself
    queue: str
    priority: int
    min_member: int
    minimum: Resources
    bound: Sequence[Pod]
    pending: Sequence[Pod]
    claim: Claim

    @property
    def pending_request(self) -> Resources:
        return request_of(self.pending)


class QueueBook:
    """One queue's sums. Under a hierarchy they include its descendants'."""

    def __init__(self) -> None:
        self.groups: Final[list[Group]] = []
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
        groups = [self._group(ref, pods) for ref, pods in pods_by_pod_group.items() if ref.group == _API_GROUP]
        self.groups: Final = {group.ref: group for group in groups}
        self.parents: Final = {queue.parent for queue in self.queues.values()}
        self._fair_shares: Final[dict[str, dict[str, float]]] = {}

    def _group(self, ref: Ref, pods: Sequence[Pod]) -> Group:
        index, obj = self.index, self.index.read(ref)
        # A queue stops counting a pod as soon as it is deleted.
        live = [pod for pod in pods if pod.is_live and not pod.is_terminating]
        bound, pending = [pod for pod in live if pod.node], [pod for pod in live if not pod.node]
        minimum, min_member = shares.minimum_of(obj), integer(dig(obj, "spec", "minMember")) or 0
        gated = request_of(pod for pod in pending if pod.details.gates)
        phase = string(dig(obj, "status", "phase"))
        return Group(
            ref,
            index.root_owner(live[0].ref if live else ref),
            string(dig(obj, "spec", "queue")) or "default",
            index.snapshot.context.priorities.get(string(dig(obj, "spec", "priorityClassName"))) or 0,
            min_member,
            minimum,
            bound,
            pending,
            shares.claim_of(phase, minimum, request_of(bound), gated, len(bound) >= min_member),
        )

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
    def scheduled_groups(self) -> list[Group]:
        """The scheduler skips a group whose queue is missing."""
        is_unseen = not self.queues
        return [group for group in self.groups.values() if is_unseen or group.queue in self.queues]

    @cached_property
    def running_by_holder(self) -> dict[Ref, Group]:
        return {self.index.root_owner(pod.ref): group for group in self.groups.values() for pod in group.bound}

    @cached_property
    def in_parent_queue(self) -> Group | None:
        return next((group for group in self.scheduled_groups if group.queue in self.parents), None)

    def real_capability(self, queue: str, has_hierarchy: bool) -> Resources:
        return (self._nested_capabilities if has_hierarchy else self._flat_capabilities)[queue]

    @cached_property
    def _flat_capabilities(self) -> dict[str, Resources]:
        return shares.real_capabilities(self.queues, self._totals.allocatable)

    @cached_property
    def _nested_capabilities(self) -> dict[str, Resources]:
        return shares.real_capabilities_in_hierarchy(self.queues)

    def fair_shares(self, resource: str) -> dict[str, float]:
        """By queue, under proportion."""
        if resource not in self._fair_shares:
            contenders = {}
            for name, book in self._flat_books.items():
                request = book.allocated.total.get(resource, 0) + book.pending.get(resource, 0)
                most = min(request, self._flat_capabilities[name].get(resource, 0))
                queue = self.queues[name]
                contenders[name] = Contender(queue.weight, most, queue.guarantee.get(resource, 0))
            self._fair_shares[resource] = shares.fair_shares(self._totals.allocatable.get(resource, 0), contenders)
        return self._fair_shares[resource]
