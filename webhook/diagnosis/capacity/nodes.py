"""What the nodes have left, and why that is too little for a gang."""

import json
from bisect import bisect_left
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base import bounds
from webhook.core.base.text import listing, plain, plural
from webhook.core.k8s.nodes import Nodes
from webhook.core.k8s.resources import Resources, add, describe, in_reading_order, kubernetes_name
from webhook.diagnosis.capacity.node_filters import FILTERS, Constraints, NodeIndex
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, UsageByHolder, name_holders, total_of, wait_for
from webhook.diagnosis.causes.cause import Cause, ResourceUse
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL, NODES_UNAVAILABLE
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

# Which pods are counted as staying on their nodes. Those of DaemonSets, and static pods, stay even on an idle node.
_Occupancy = Callable[[Pod], bool]


def _as_now(pod: Pod) -> bool:
    return True


def _when_idle(pod: Pod) -> bool:
    return pod.owner is not None and pod.owner.kind in ("DaemonSet", "Node")


def _when_empty(pod: Pod) -> bool:
    return False


class _Candidates(NamedTuple):
    """What the filters leave for some pods."""

    eligible: frozenset[int]
    available: frozenset[int]  # those of them that take pods at present
    states: dict[int, str]  # why each of the others does not
    none_left: Cause | None


class _NodeSet:
    """Some nodes, each with an amount left. They are sorted by it, so that a full cluster is not searched."""

    def __init__(self, nodes: Nodes, members: frozenset[int], left: Sequence[Resources]) -> None:
        self.members: Final = members
        self._nodes: Final = nodes
        self._left: Final = left
        self._sorted: Final[dict[str, list[int]]] = {}

    @cached_property
    def total(self) -> Resources:
        total: Resources = {}
        for member in self.members:
            add(total, self._left[member])
        return total

    def _with_enough(self, name: str, amount: int) -> tuple[list[int], int]:
        def left(member: int) -> int:
            return self._left[member].get(name, 0)

        if name not in self._sorted:
            self._sorted[name] = sorted(self.members, key=left)
        return self._sorted[name], bisect_left(self._sorted[name], amount, key=left)

    def most(self, name: str) -> int:
        return self._left[self._with_enough(name, 0)[0][-1]].get(name, 0)

    def holds(self, request: Resources, wanted: int) -> int:
        ranges = [self._with_enough(name, amount) for name, amount in request.items()]
        ordered, start = max(ranges, key=lambda each: each[1])
        roomiest_first = (ordered[at] for at in reversed(range(start, len(ordered))))
        return min(self._nodes.room(roomiest_first, request, wanted, self._left), wanted)


class NodeCapacity:
    def __init__(self, index: Index) -> None:
        self._index: Final = index
        self._nodes: Final = NodeIndex(index.snapshot.nodes)
        self._pods: Final[dict[str, list[Pod]]] = {name: [] for name in self._nodes.names}
        for pod in index.snapshot.pods.values():
            if pod.occupies_node and pod.node in self._pods:
                self._pods[pod.node].append(pod)
        self._left: Final[dict[_Occupancy, list[Resources]]] = {}
        self._filtered: Final[dict[str, _Candidates]] = {}
        self._interned: Final[dict[frozenset[int], frozenset[int]]] = {}
        self._node_sets: Final[dict[tuple[frozenset[int], _Occupancy], _NodeSet]] = {}
        self._usages: Final[dict[frozenset[int], UsageByHolder]] = {}
        self.matcher: Final = self._nodes.matcher

    def _left_beside(self, stays: _Occupancy) -> list[Resources]:
        lefts = []
        for node, allocatable in zip(self._nodes.names, self._nodes.matcher.allocatable, strict=True):
            offered = {"pods": bounds.INT32_MAX} | allocatable
            left = dict(offered)
            for pod in filter(stays, self._pods[node]):
                add(left, pod.template.request, -1)
            lefts.append({name: max(left[name], 0) for name in offered})
        return lefts

    def _candidates(self, wanted: PodDemand) -> _Candidates:
        constraints = self._nodes.constraints_of(wanted)
        key = json.dumps(constraints, default=str)
        if key not in self._filtered:
            self._filtered[key] = self._filter(constraints)
        return self._filtered[key]

    def _filter(self, constraints: Constraints) -> _Candidates:
        eligible, states, none_left = self._nodes.all, dict[int, str](), None
        for nodes, cause, reason, remediation in (each for run in FILTERS for each in run(constraints, self._nodes)):
            if cause is NODES_UNAVAILABLE:
                states |= {at: reason for at in nodes if at not in states}
            elif eligible and not (eligible := eligible - nodes):
                none_left = Cause(cause, reason, remediation)
        # Many gangs have the same nodes, and one copy of a set is also quicker to look up.
        eligible, available = [self._interned.setdefault(x, x) for x in (eligible, eligible.difference(states))]
        return _Candidates(eligible, available, {at: states[at] for at in states if at in eligible}, none_left)

    def _node_set(self, members: frozenset[int], when: _Occupancy) -> _NodeSet:
        if when not in self._left:
            self._left[when] = self._left_beside(when)
        if (members, when) not in self._node_sets:
            self._node_sets[members, when] = _NodeSet(self.matcher, members, self._left[when])
        return self._node_sets[members, when]

    def _misfit(
        self, demands: Sequence[PodDemand], only_available: bool, when: _Occupancy
    ) -> tuple[_NodeSet, list[PodDemand], int] | None:
        """Nodes that surely cannot hold the pods that are confined to them, and how many of those pods they can."""
        pools = [each.available if only_available else each.eligible for each in map(self._candidates, demands)]
        for wanted, pool in zip(demands, pools, strict=True):
            nodes = self._node_set(pool, when)
            confined = [each for each, other in zip(demands, pools, strict=True) if other is pool or other <= pool]
            as_large = [each for each in confined if _covers(each.request, wanted.request)]
            pods = sum(each.pods for each in as_large)
            if (held := nodes.holds(wanted.request, pods)) < pods:
                return nodes, [wanted._replace(pods=pods)], held
            if len(confined) > 1 and not _covers(nodes.total, total_of(confined)):
                return nodes, confined, sum(each.pods for each in confined) - 1
        return None

    def shortage(self, demands: Sequence[PodDemand], whole: Sequence[PodDemand], own: Set[Ref]) -> Shortage | None:
        """`demands` is what is left to bind of the `whole` gang."""
        now = self._misfit(demands, True, _as_now) if self._nodes.names else None
        if now is None:
            return None
        if never := self._misfit(whole, False, _when_idle):
            return Shortage(self._too_small(*never), -1)
        if self._misfit(whole, True, _when_idle):
            return Shortage(self._unavailable(whole, *now), now[2])
        return Shortage(self._full(demands, own, *now), now[2])

    def _too_small(self, nodes: _NodeSet, demands: list[PodDemand], held: int) -> Cause:
        if none_left := self._candidates(demands[0]).none_left:
            return none_left
        has_daemons = nodes.total != self._capacity(nodes.members)
        misfit = self._describe(nodes, demands, held, "that it needs")
        fact = f"even when idle{' but for DaemonSets' * has_daemons}, {misfit}"
        over = {name: most for name, amount in demands[0].request.items() if (most := nodes.most(name)) < amount}
        details = (f"the most on one is {describe(over)}",) if over else ()
        return Cause(NO_NODE_FITS, fact, "Ask for less, or add nodes", details=details)

    def _label(self, nodes: _NodeSet) -> str:
        if len(nodes.members) == 1:
            return f"its only node, {plain(self._nodes.names[min(nodes.members)])}"
        return f"the {len(nodes.members):,} nodes that it can use"

    def _describe(self, nodes: _NodeSet, demands: list[PodDemand], held: int, which: str = "left to bind") -> str:
        have = f"{self._label(nodes)}{', has' if len(nodes.members) == 1 else ' have'}"
        if len(demands) > 1:
            over = {name: amount for name, amount in total_of(demands).items() if amount > nodes.total.get(name, 0)}
            return f"{have} no room for its groups together ({describe(over)} in all)"
        pods = f"the {plural(demands[0].pods, 'pod')} {which}"
        size = describe({name: amount for name, amount in demands[0].request.items() if name != "pods"}, 3)
        return f"{have} {f'room for {held} of' if held else 'no room for'} {pods}{f' ({size} each)' * bool(size)}"

    def _list_unavailable(self, demands: Sequence[PodDemand]) -> str:
        states = {at: state for each in demands for at, state in self._candidates(each).states.items()}
        named = sorted((self._nodes.names[at], state) for at, state in states.items())
        return listing((f"{plain(name)} ({state})" for name, state in named), 3)

    def _unavailable(self, whole: Sequence[PodDemand], nodes: _NodeSet, demands: list[PodDemand], held: int) -> Cause:
        details = (f"without them, {self._describe(nodes, demands, held)}",) if nodes.members else ()
        fact = f"nodes that the gang needs take no pods: {self._list_unavailable(whole)}"
        return Cause(NODES_UNAVAILABLE, fact, "Uncordon or repair those nodes, or add others", details=details)

    def _capacity(self, members: frozenset[int]) -> Resources:
        return self._node_set(members, _when_empty).total

    def _full(
        self, every: Sequence[PodDemand], own: Set[Ref], nodes: _NodeSet, demands: list[PodDemand], held: int
    ) -> Cause:
        wanted, most = total_of(demands), self._capacity(nodes.members)
        if len(demands) == 1:
            alone = {name: nodes.holds({name: amount}, demands[0].pods) for name, amount in demands[0].request.items()}
            short = [name for name in alone if alone[name] < demands[0].pods]
        else:
            short = [name for name, amount in wanted.items() if amount > nodes.total.get(name, 0)]
        # Where different nodes lack different resources, no one resource is short by itself.
        names = in_reading_order(short or wanted.keys() - {"pods"})
        uses = [ResourceUse(name, most[name] - nodes.total[name], most[name], wanted[name]) for name in names]
        contention = self._usage(nodes.members).contention(self._label(nodes), uses, own)
        lacking = " and ".join(plain(kubernetes_name(name)) for name in names[:3])
        fact = f"{self._describe(nodes, demands, held)}: it lacks {lacking}{name_holders(', held by', contention)}"
        idle = self._list_unavailable(every) if self._misfit(every, False, _as_now) is None else ""
        otherwise = f"bring back {idle}" if idle else "add nodes"
        return Cause(NODES_FULL, fact, f"{wait_for(contention)}, or {otherwise}", contention)

    def _usage(self, members: frozenset[int]) -> UsageByHolder:
        if members not in self._usages:
            usage = self._usages[members] = UsageByHolder()
            for at in members:
                for pod in self._pods[self._nodes.names[at]]:
                    usage.count(self._index.root_owner(pod.ref), pod.template.request)
        return self._usages[members]


def _covers(larger: Resources, smaller: Resources) -> bool:
    return all(larger.get(name, 0) >= amount for name, amount in smaller.items())
