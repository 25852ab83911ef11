"""What each node has left, and who holds the rest."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Final

from webhook.core.base import bounds
from webhook.core.base.shapes import grouped
from webhook.core.k8s.nodes import Nodes
from webhook.core.k8s.resources import Resources, add, summed
from webhook.diagnosis.capacity.node_filters import NodeIndex
from webhook.diagnosis.capacity.usage import UsageByHolder
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod

# Which pods are counted as staying on their nodes.
Occupancy = Callable[[Pod], bool]


def as_now(pod: Pod) -> bool:
    return True


def after_terminations(pod: Pod) -> bool:
    return not pod.is_terminating


def when_idle(pod: Pod) -> bool:
    """Those of DaemonSets, and static pods, stay even on an idle node."""
    return pod.owner is not None and pod.owner.kind in ("DaemonSet", "Node")


def when_empty(pod: Pod) -> bool:
    return False


class NodeSet:
    """Some nodes, each with an amount left. They are sorted by it, so that a full cluster is not searched."""

    def __init__(self, nodes: Nodes, members: frozenset[int], left: Sequence[Resources]) -> None:
        self.members: Final = members
        self._nodes: Final = nodes
        self._left: Final = left
        self._sorted: Final[dict[str, list[int]]] = {}

    @cached_property
    def total(self) -> Resources:
        return summed(self._left[member] for member in self.members)

    def _with_enough(self, name: str, amount: int) -> tuple[list[int], int]:
        def left(member: int) -> int:
            return self._left[member].get(name, 0)

        if name not in self._sorted:
            self._sorted[name] = sorted(self.members, key=left)
        return self._sorted[name], bisect_left(self._sorted[name], amount, key=left)

    def short_of(self, name: str, amount: int) -> set[int]:
        ordered, start = self._with_enough(name, amount)
        return set(ordered[:start])

    def lacks(self, name: str, amount: int, pods: int) -> bool:
        """Whether this resource alone is too little for so many pods."""
        ordered, start = self._with_enough(name, amount)
        return len(ordered) - start < pods and sum(self._left[at][name] // amount for at in ordered[start:]) < pods

    def most(self, name: str) -> int:
        return self._left[self._with_enough(name, 0)[0][-1]].get(name, 0)

    def holds(self, request: Resources, wanted: int) -> int:
        ranges = [self._with_enough(name, amount) for name, amount in request.items()]
        ordered, start = max(ranges, key=lambda each: each[1])
        roomiest_first = (ordered[at] for at in reversed(range(start, len(ordered))))
        return min(self._nodes.room(roomiest_first, request, wanted, self._left), wanted)


class NodeRoom:
    def __init__(self, index: Index, nodes: NodeIndex) -> None:
        self._index: Final = index
        self._nodes: Final = nodes
        self.pods: Final[list[list[Pod]]] = [[] for _ in nodes.names]  # by node
        for pod in index.snapshot.pods.values():
            if pod.occupies_node and pod.node in nodes.positions:
                self.pods[nodes.positions[pod.node]].append(pod)
        self._left: Final[dict[Occupancy, list[Resources]]] = {}
        self._node_sets: Final[dict[tuple[frozenset[int], Occupancy], NodeSet]] = {}
        self._usages: Final[dict[frozenset[int], UsageByHolder]] = {}

    def count(self, pods: Iterable[Pod], times: int) -> None:
        """Puts bound pods on their nodes, or with -1 takes them off."""
        positions = self._nodes.positions
        by_node = grouped((positions[pod.node], pod) for pod in pods if pod.occupies_node and pod.node in positions)
        for at, changed in by_node.items():
            refs = {pod.ref for pod in changed}
            self.pods[at] = [pod for pod in self.pods[at] if pod.ref not in refs] + changed * (times > 0)
            for when, left in self._left.items():
                left[at] = self.left_beside(at, filter(when, self.pods[at]))
            for usage in (usage for members, usage in self._usages.items() if at in members):
                for pod in changed:
                    usage.count(self._index.root_owner(pod.ref), pod.template.request, times)
        if by_node:
            self._node_sets.clear()

    @cached_property
    def terminating(self) -> list[Pod]:
        return [pod for pods in self.pods for pod in pods if pod.is_terminating]

    def left_beside(self, at: int, pods: Iterable[Pod]) -> Resources:
        offered = {"pods": bounds.INT32_MAX} | self._nodes.matcher.allocatable[at]
        left = dict(offered)
        for pod in pods:
            add(left, pod.template.request, -1)
        return {name: max(left[name], 0) for name in offered}

    def left(self, when: Occupancy) -> list[Resources]:
        if when not in self._left:
            self._left[when] = [self.left_beside(at, filter(when, pods)) for at, pods in enumerate(self.pods)]
        return self._left[when]

    def node_set(self, members: frozenset[int], when: Occupancy) -> NodeSet:
        if (members, when) not in self._node_sets:
            self._node_sets[members, when] = NodeSet(self._nodes.matcher, members, self.left(when))
        return self._node_sets[members, when]

    def usage(self, members: frozenset[int]) -> UsageByHolder:
        if members not in self._usages:
            usage = self._usages[members] = UsageByHolder()
            for at in members:
                for pod in self.pods[at]:
                    usage.count(self._index.root_owner(pod.ref), pod.template.request)
        return self._usages[members]
