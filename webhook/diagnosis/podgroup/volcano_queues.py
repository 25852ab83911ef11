"""What keeps Volcano's plugins from admitting a PodGroup, or from giving its pods nodes."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base.text import listing, plain
from webhook.core.k8s.resources import Resources, add, describe, spell
from webhook.core.model.queue_assignment import Limit, LimitKey
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.configuration import CAPACITY, DEFAULT_FACTOR, PROPORTION, SchedulerConfig
from webhook.core.schedulers.volcano.configuration import OVERCOMMIT as OVERCOMMIT_PLUGIN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.queues import over_limit
from webhook.diagnosis.capacity.usage import (
    PodDemand,
    Shortage,
    UsageByHolder,
    admitted_pods,
    describe_use,
    exceeding,
    name_holders,
    wait_for,
)
from webhook.diagnosis.causes.cause import Cause, Contention, ResourceUse
from webhook.diagnosis.causes.table import FAIR_SHARE, GUARANTEE, OVERCOMMIT, QUEUE_FULL, of_rule
from webhook.diagnosis.podgroup.cluster_totals import CLUSTER, ClusterTotals, full_for_minimum
from webhook.diagnosis.podgroup.volcano_events import VolcanoMessages
from webhook.diagnosis.podgroup.volcano_idle import IdleGroups
from webhook.diagnosis.podgroup.volcano_ledger import Ledger, VolcanoPodGroup
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

_QUEUE_PLUGINS = frozenset((PROPORTION, CAPACITY))
_ROUNDING = 1e-9  # of a share that was dealt out in floating point


class QueueRequest(NamedTuple):
    """What a waiting gang asks of Volcano."""

    queue: str
    is_admitted: bool
    wanted: Resources  # its minResources until it is admitted, and then its unbound pods' requests
    demands: Sequence[PodDemand]
    own: Set[Ref]
    said: VolcanoMessages
    lacks_nodes: bool  # counted node by node, which is a better answer than any sum over all nodes


class VolcanoQueues:
    def __init__(self, index: Index, pods_by_pod_group: Mapping[Ref, Sequence[Pod]]) -> None:
        self._index: Final = index
        self._pods: Final = pods_by_pod_group
        self.totals: Final = ClusterTotals(index)
        configs = set(index.snapshot.volcano_configs.values())
        # Of several schedulers with different settings, nothing tells which one serves a gang.
        self.config: Final[SchedulerConfig | None] = configs.pop() if len(configs) == 1 else None
        self._idle: IdleGroups | None = None
        self._rivals: Final[dict[tuple[str, str], VolcanoPodGroup | None]] = {}

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._index, self._pods, self.totals)

    def update(self, ref: Ref, pods: Sequence[Pod]) -> None:
        self.ledger.update(ref, pods)
        self._idle = None
        self._rivals.clear()

    def shortages(self, request: QueueRequest, capacity: ClusterCapacity) -> list[Shortage]:
        self._idle = idle = self._idle or IdleGroups(self.ledger, capacity)
        if self.config:
            return list(self._by_known_plugins(self.config, request, idle))
        return list(self._by_unseen_plugins(request, idle))

    def _by_known_plugins(self, config: SchedulerConfig, request: QueueRequest, idle: IdleGroups) -> Iterator[Shortage]:
        plugins = config.allocating if request.is_admitted else config.admitting
        has_hierarchy = CAPACITY in plugins and config.has_hierarchy
        is_flat = PROPORTION in plugins or (CAPACITY in plugins and not has_hierarchy)
        if has_hierarchy:
            yield from self._stalled_by_parent_queue(request)
        if plugins & _QUEUE_PLUGINS:
            yield from self._capabilities(request, has_hierarchy, idle)
            yield from self._guarantees(request, has_hierarchy, idle)
        if request.is_admitted:
            yield from self._fair_share(request, idle) if PROPORTION in plugins else ()
        else:
            factor = config.overcommit_factor if OVERCOMMIT_PLUGIN in plugins else None
            yield from self._cluster(request, factor, is_flat, idle)

    def _by_unseen_plugins(self, request: QueueRequest, idle: IdleGroups) -> Iterator[Shortage]:
        """With the plugins unseen, only the queue's own capability is sure. The rest needs the scheduler's word."""
        said = request.said
        found = list(self._capabilities(request, False, idle))
        if request.is_admitted:
            possible = [
                *self._guarantees(request, False, idle),
                *self._fair_share(request, idle),
                *self._capabilities(request, True, idle),
            ]
            # A queue that stops a gang gives no reason, but its message shows how many pods it had let through.
            matching = [each for each in possible if not said.origin and each.admits == said.schedulable > 0]
            yield from found or matching[:1]
            return
        if said.blames_queue:
            found += self._guarantees(request, False, idle)
        found += self._cluster(request, DEFAULT_FACTOR if said.blames_overcommit else None, said.blames_queue, idle)
        if said.blames_queue and not found and not request.lacks_nodes:
            found += self._capabilities(request, True, idle)
        yield from found or filter(None, [self.totals.too_small(request.wanted)])

    def _stalled_by_parent_queue(self, request: QueueRequest) -> Iterator[Shortage]:
        if group := self.ledger.in_parent_queue:
            fact = (
                f"{group.ref.label} is in the parent queue {plain(group.queue)}, "
                "and while it is, the capacity plugin schedules nothing in any queue"
            )
            remediation = f"Delete {group.holder.label}, and create it in a leaf queue"
            yield Shortage(Cause(of_rule("queue-rejects-gang"), fact, remediation), -1)

    def _limiting_queues(self, request: QueueRequest, has_hierarchy: bool) -> list[str]:
        path = shares.path_to_root(request.queue, self.ledger.queues)
        return path[::-1] if has_hierarchy else path[:1]

    def _usage(self, queue: str, has_hierarchy: bool, request: QueueRequest) -> tuple[UsageByHolder, Resources]:
        book = self.ledger.book(queue, has_hierarchy)
        usage, used = book.allocated if request.is_admitted else book.claimed, self.ledger.unread(queue)
        add(used, usage.total)
        return usage, used

    def _held_back(
        self, cause: Cause, queue: str, has_hierarchy: bool, request: QueueRequest, idle: IdleGroups
    ) -> Shortage:
        if request.is_admitted and cause.contention:
            return Shortage(cause, admitted_pods(cause.contention.uses, request.demands))
        return idle.blaming_idle_groups(Shortage(cause, 0), idle.in_queue(queue, has_hierarchy), request.own)

    def _capabilities(self, request: QueueRequest, has_hierarchy: bool, idle: IdleGroups) -> Iterator[Shortage]:
        for queue in self._limiting_queues(request, has_hierarchy):
            limit = Limit(LimitKey("queue", queue), f"queue {plain(queue)}", self.ledger.queues[queue].capability)
            usage, used = self._usage(queue, has_hierarchy, request)
            if never := over_limit(limit, request.wanted):
                yield never
            elif uses := exceeding(used, request.wanted, limit.maxima):
                contention = usage.contention(limit.name, uses, request.own)
                remediation = f"{wait_for(contention)}, or raise the capability of {limit.name}"
                cause = Cause(QUEUE_FULL, describe_use(contention), remediation, contention)
                yield self._held_back(cause, queue, has_hierarchy, request, idle)

    def _guarantees(self, request: QueueRequest, has_hierarchy: bool, idle: IdleGroups) -> Iterator[Shortage]:
        for queue in self._limiting_queues(request, has_hierarchy):
            usage, used = self._usage(queue, has_hierarchy, request)
            path = shares.path_to_root(queue, self.ledger.queues) if has_hierarchy else [queue]
            ceilings = [self.ledger.queues[each].capability for each in path]
            ceilings += [] if has_hierarchy else [self.totals.ceilings(request.wanted)]
            for use in exceeding(used, request.wanted, self.ledger.real_capability(queue, has_hierarchy)):
                name, taken, most, wanted = use
                is_never = wanted > most
                # Where it would not fit without the guarantees either, they are not the cause.
                if any((wanted if is_never else taken + wanted) > each.get(name, math.inf) for each in ceilings):
                    continue
                if not (others := self._guarantors(name, path, has_hierarchy)):
                    continue
                whose = f"queue{'s' * (len(others) > 1)} {listing(map(plain, others), 3)}"
                fact = f"what is guaranteed to {whose} leaves queue {plain(queue)} {describe({name: most})}"
                remediation = f"lower the guarantee of queue {plain(others[0])}"
                if is_never:
                    fact = f"{fact}, even when nothing runs, and the gang needs {spell(name, wanted)}"
                    yield Shortage(Cause(GUARANTEE, fact, f"Ask for less, or {remediation}"), -1)
                    continue
                contention = usage.contention(f"queue {plain(queue)}", [use], request.own)
                details = (describe_use(contention),)
                cause = Cause(GUARANTEE, fact, f"{wait_for(contention)}, or {remediation}", contention, details=details)
                yield self._held_back(cause, queue, has_hierarchy, request, idle)

    def _guarantors(self, resource: str, path: Sequence[str], has_hierarchy: bool) -> list[str]:
        """The largest first. In a hierarchy they are siblings, up to the ancestor whose own capability is the limit."""
        queues, parents = self.ledger.queues, set()
        for parent in path[1:]:
            parents.add(parent)
            if self.ledger.real_capability(parent, True).get(resource) == queues[parent].capability.get(resource):
                break
        amounts = {
            name: queue.guarantee[resource]
            for name, queue in queues.items()
            if resource in queue.guarantee and name not in path and (queue.parent in parents or not has_hierarchy)
        }
        return sorted(amounts, key=lambda name: (-amounts[name], name))

    def _cluster(
        self, request: QueueRequest, factor: float | None, by_queue: bool, idle: IdleGroups
    ) -> Iterator[Shortage]:
        """The gates that rest on the sum of all nodes: overcommit's, and that of a queue with no lower limit."""
        found = self._overcommit(request, factor, idle) if factor else None
        if found is None and by_queue:
            found = self.totals.too_small(request.wanted) or self._whole_cluster_as_queue(request, idle)
        if found and (found.admits < 0 or not request.lacks_nodes):
            yield found

    def _overcommit(self, request: QueueRequest, factor: float, idle: IdleGroups) -> Shortage | None:
        wanted, reserved = request.wanted, self.ledger.reserved_in_cluster
        ceilings = {name: int(most * factor * (1 + _ROUNDING)) for name, most in self.totals.ceilings(wanted).items()}
        used = dict(self.totals.usage.total)
        if exceeding(used, wanted, ceilings):
            full = self.totals.too_small(wanted) or self.totals.too_full(wanted, request.own)
            if not exceeding(idle.in_cluster().total, wanted, ceilings) or (full and full.admits < 0):
                return full
        add(used, reserved.total)
        uses = exceeding(used, wanted, ceilings)
        if not uses:
            return None
        uses.sort(key=lambda use: not reserved.total.get(use.resource))
        contention = reserved.contention(CLUSTER, uses, request.own)
        name, taken, most, more = uses[0]
        held = reserved.total.get(name, 0)
        fact = (
            f"Volcano admits up to {describe({name: most})}, which is {factor:g} times what the nodes have; "
            f"pods use {spell(name, taken - held)}, {spell(name, held)} is promised to admitted groups"
            f"{name_holders(' such as', contention)}, and the gang needs {spell(name, more)} more"
        )
        cause = Cause(OVERCOMMIT, fact, f"{wait_for(contention)}, or add nodes", contention)
        return idle.blaming_idle_groups(Shortage(cause, 0), idle.in_cluster(), request.own)

    def _whole_cluster_as_queue(self, request: QueueRequest, idle: IdleGroups) -> Shortage | None:
        if request.queue not in self.ledger.queues:
            return None
        usage, used = self._usage(request.queue, False, request)
        ceilings, book = self.totals.ceilings(request.wanted), self.ledger.book(request.queue)
        uses = exceeding(used, request.wanted, ceilings)
        if not uses:
            return None
        contention = usage.contention(f"queue {plain(request.queue)}", uses, request.own)
        details = ("that is all that the nodes have",)
        cause = Cause(QUEUE_FULL, describe_use(contention), f"{wait_for(contention)}, or add nodes", contention)
        found = self._held_back(cause._replace(details=details), request.queue, False, request, idle)
        is_running = exceeding(shares.surplus(used, book.reserved), request.wanted, ceilings)
        return full_for_minimum(contention._replace(name=CLUSTER)) if is_running and found.admits >= 0 else found

    def _fair_share(self, request: QueueRequest, idle: IdleGroups) -> Iterator[Shortage]:
        queue, ledger = request.queue, self.ledger
        allocated = ledger.book(queue).allocated
        deserved = {
            name: int(share * (1 + _ROUNDING))
            for name in request.wanted
            if (share := ledger.fair_shares(name).get(queue)) is not None
        }
        uses = exceeding(allocated.total, request.wanted, deserved if self.totals.is_known else {})
        for use in uses:
            if rival := self._rival(queue, use.resource):
                contention = allocated.contention(f"the share of queue {plain(queue)}", [use], request.own)
                cause = self._fair_share_cause(queue, use, contention, rival, idle)
                yield Shortage(cause, admitted_pods(uses, request.demands))
                return
        if not uses and not request.lacks_nodes:
            yield from self._rounded_down(request, deserved)

    def _rounded_down(self, request: QueueRequest, deserved: Resources) -> Iterator[Shortage]:
        """While several queues want more, proportion only approaches a share that leaves nothing over, and stops short.

        Whether it does depends on every other queue and resource, so the scheduler must have refused just the last pod.
        """
        pods, said = sum(each.pods for each in request.demands), request.said
        if said.origin or not 0 < said.schedulable == pods - 1:
            return
        allocated = self.ledger.book(request.queue).allocated.total
        for name, share in deserved.items():
            shares_of = self.ledger.fair_shares(name)
            is_all_dealt = sum(shares_of.values()) * (1 + _ROUNDING) >= self.totals.allocatable.get(name, math.inf)
            if len(shares_of) > 1 and is_all_dealt and allocated.get(name, 0) + request.wanted[name] == share:
                fact = (
                    f"the gang needs all of the {describe({name: share})} that queue {plain(request.queue)} deserves, "
                    "and while other queues have demand, the proportion plugin gives it slightly less than that"
                )
                yield Shortage(Cause(FAIR_SHARE, fact, "Ask for a little less, or add a node"), pods - 1)
                return

    def _rival(self, queue: str, resource: str) -> VolcanoPodGroup | None:
        """The largest waiting group of the other queue that leaves the most of its share unused."""
        if (queue, resource) not in self._rivals:
            books = {name: self.ledger.book(name) for name in self.ledger.fair_shares(resource) if name != queue}
            unused = {
                name: self.ledger.fair_shares(resource)[name] - book.allocated.total.get(resource, 0)
                for name, book in books.items()
                if book.pending.get(resource)
            }
            other = max((name for name in sorted(unused) if unused[name] > 0), key=unused.__getitem__, default=None)
            groups = books[other].groups if other else []
            self._rivals[queue, resource] = max(
                groups, key=lambda group: (group.pending_request.get(resource, 0), group.ref), default=None
            )
        return self._rivals[queue, resource]

    def _fair_share_cause(
        self, queue: str, use: ResourceUse, contention: Contention, rival: VolcanoPodGroup, idle: IdleGroups
    ) -> Cause:
        name, used, most, wanted = use
        weights = " against ".join(str(self.ledger.queues[each].weight) for each in (queue, rival.queue))
        in_use = f" beside the {spell(name, used)} in use{name_holders(' by', contention)}" if used else ""
        fact = (
            f"queue {plain(queue)} deserves {describe({name: most})} of {spell(name, self.totals.allocatable[name])} "
            f"while {rival.holder.label} waits in queue {plain(rival.queue)} (weight {weights}), "
            f"and the gang needs {spell(name, wanted)}{in_use}"
        )
        weight = f"raise the weight of queue {plain(queue)}"
        if idleness := idle.idleness(rival):
            details = (f"{rival.holder.label} {idleness.reason}, but its pods still count as demand",)
            return Cause(FAIR_SHARE, fact, f"Correct or delete {rival.holder.label}, or {weight}", details=details)
        can_wait = contention.holders and wanted <= most
        first = wait_for(contention) if can_wait else f"Stop {rival.holder.label}"
        return Cause(FAIR_SHARE, fact, f"{first}, or {weight}", contention if can_wait else None)
