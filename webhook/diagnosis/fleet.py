"""What the nodes have left, and why that is too little for a gang."""

import json
from bisect import bisect_left
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from typing import Final

from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.text import listing, plain, plural
from webhook.core.k8s.nodes import PASSING_TAINTS, Nodes
from webhook.core.k8s.placement import required_terms, tolerates
from webhook.core.k8s.resources import Resources, add, describe, in_reading_order, kubernetes_name
from webhook.diagnosis.facts import Pod, Ref
from webhook.diagnosis.index import Index
from webhook.diagnosis.tally import Need, Shortage, Tally, held_by, total_of, wait_for
from webhook.diagnosis.verdict import Cause, Level

_CORDON = ("node.kubernetes.io/unschedulable", "", "NoSchedule")
_NOT_READY = ("node.kubernetes.io/not-ready", "", "NoSchedule")
_WORDS = {"unschedulable": "cordoned", "not-ready": "not ready", "unreachable": "unreachable"}
# Their pods come with every node, so waiting frees none of their room.
_FIXTURES = ("DaemonSet", "Node")


def _hindrances(node: Json) -> list[tuple[str, str, str]]:
    """As taints, whether or not the control plane has set those yet."""
    found = [_CORDON] if dig(node, "spec", "unschedulable") else []
    conditions = [each for _, each in mappings(dig(node, "status", "conditions"))]
    if any(each.get("type") == "Ready" and each.get("status") != "True" for each in conditions):
        found.append(_NOT_READY)
    for _, taint in mappings(dig(node, "spec", "taints")):
        key, effect = string(taint.get("key")), string(taint.get("effect"))
        if key.startswith(PASSING_TAINTS) and effect != "PreferNoSchedule":
            found.append((key, string(taint.get("value")), effect))
    return found


class _Room:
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
        roomiest_first = (ordered[place] for place in reversed(range(start, len(ordered))))
        return min(self._nodes.room(roomiest_first, request, wanted, self._left), wanted)


class Fleet:
    def __init__(self, index: Index) -> None:
        listed = index.snapshot.nodes
        self._index: Final = index
        self.nodes: Final = Nodes(listed)
        self._names: Final = [string(dig(node, "metadata", "name")) for node in listed]
        self._hindered: Final = {place: found for place, node in enumerate(listed) if (found := _hindrances(node))}
        self._pods: Final[dict[str, list[Pod]]] = {name: [] for name in self._names}
        for pod in index.snapshot.pods.values():
            if pod.holds_room and pod.node in self._pods:
                self._pods[pod.node].append(pod)
        self._left: Final = {
            "now": self._left_beside(lambda pod: True),
            "when idle": self._left_beside(lambda pod: pod.owner is not None and pod.owner.kind in _FIXTURES),
            "when empty": self._left_beside(lambda pod: False),
        }
        self._taint_keys: Final = {
            string(taint.get("key")) for node in listed for _, taint in mappings(dig(node, "spec", "taints"))
        }
        self._pools: Final[dict[str, tuple[frozenset[int], frozenset[int]]]] = {}
        self._sets: Final[dict[frozenset[int], frozenset[int]]] = {}
        self._rooms: Final[dict[tuple[frozenset[int], str], _Room]] = {}
        self._tallies: Final[dict[frozenset[int], Tally]] = {}

    def _left_beside(self, stays: Callable[[Pod], bool]) -> list[Resources]:
        lefts = []
        for name, allocatable in zip(self._names, self.nodes.allocatable, strict=True):
            left = {"pods": bounds.INT32_MAX} | allocatable
            for pod in filter(stays, self._pods[name]):
                add(left, pod.template.request, -1)
            lefts.append(
                {
                    resource: max(amount, 0)
                    for resource, amount in left.items()
                    if resource in allocatable or resource == "pods"
                }
            )
        return lefts

    def _shared(self, members: frozenset[int]) -> frozenset[int]:
        return self._sets.setdefault(members, members)

    def _pool(self, wanted: Need) -> tuple[frozenset[int], frozenset[int]]:
        """The nodes that the pods may go to, and those of them that take pods at present."""
        holder = wanted.placement or {}
        tolerations = [each for _, each in mappings(holder.get("tolerations"))]
        devices = sorted(self._taint_keys & wanted.request.keys())
        parts = [wanted.placement is None, holder.get("nodeSelector"), required_terms(holder), tolerations, devices]
        key = json.dumps(parts, default=str)
        if key not in self._pools:
            eligible = frozenset(self.nodes.eligible(wanted.placement, wanted.request))
            hindered = {
                place
                for place, taints in self._hindered.items()
                if not all(any(tolerates(each, *taint) for each in tolerations) for taint in taints)
            }
            self._pools[key] = (self._shared(eligible), self._shared(eligible - hindered))
        return self._pools[key]

    def _room(self, members: frozenset[int], when: str) -> _Room:
        if (members, when) not in self._rooms:
            self._rooms[members, when] = _Room(self.nodes, members, self._left[when])
        return self._rooms[members, when]

    def _misfit(self, needs: Sequence[Need], only_usable: bool, when: str) -> tuple[_Room, list[Need], int] | None:
        """Nodes that surely cannot hold the needs that are confined to them, and how many of those pods they can."""
        pools = [self._pool(each)[only_usable] for each in needs]
        for wanted, pool in zip(needs, pools, strict=True):
            room = self._room(pool, when)
            confined = [each for each, other in zip(needs, pools, strict=True) if other is pool or other <= pool]
            as_large = [each for each in confined if _covers(each.request, wanted.request)]
            pods = sum(each.pods for each in as_large)
            if (held := room.holds(wanted.request, pods)) < pods:
                return room, [wanted._replace(pods=pods)], held
            if len(confined) > 1 and not _covers(room.total, total_of(confined)):
                return room, confined, sum(each.pods for each in confined) - 1
        return None

    def shortage(self, needs: Sequence[Need], whole: Sequence[Need], own: Set[Ref]) -> Shortage | None:
        """`needs` is what is left to bind of the `whole` gang."""
        now = self._misfit(needs, True, "now") if self._names else None
        if now is None:
            return None
        if never := self._misfit(whole, False, "when idle"):
            return Shortage(self._too_small(*never), -1)
        if self._misfit(whole, True, "when idle"):
            return Shortage(self._unavailable(whole, *now), now[2])
        return Shortage(self._full(needs, own, *now), now[2])

    def _too_small(self, room: _Room, needs: list[Need], held: int) -> Cause:
        if not room.members:
            return Cause("no-node-fits", self._unmatched(needs[0]), "Correct its placement, or add such nodes")
        has_fixtures = room.total != self._capacity(room.members)
        misfit = self._describe(room, needs, held, "that it needs")
        text = f"even when idle{' but for DaemonSets' * has_fixtures}, {misfit}"
        over = {name: most for name, amount in needs[0].request.items() if (most := room.most(name)) < amount}
        return Cause(
            "no-node-fits", text + f"; the most on one is {describe(over)}" * bool(over), "Ask for less, or add nodes"
        )

    def _unmatched(self, wanted: Need) -> str:
        holder = wanted.placement or {}
        if self.nodes.eligible(holder | {"tolerations": [{"operator": "Exists"}]}, wanted.request):
            return "every node that its pods may select has a taint that they do not tolerate"
        selector = listing(f"{plain(key)}={plain(value)}" for key, value in mapping(holder.get("nodeSelector")).items())
        parts = [f"the nodeSelector {selector}" * bool(selector), "the node affinity" * bool(required_terms(holder))]
        return f"no node matches {' and '.join(filter(None, parts))} of its pods"

    def _label(self, room: _Room) -> str:
        if len(room.members) == 1:
            return f"its only node, {plain(self._names[min(room.members)])}"
        return f"the {len(room.members):,} nodes that it can use"

    def _describe(self, room: _Room, needs: list[Need], held: int, which: str = "left to bind") -> str:
        have = f"{self._label(room)}{', has' if len(room.members) == 1 else ' have'}"
        if len(needs) > 1:
            over = {name: amount for name, amount in total_of(needs).items() if amount > room.total.get(name, 0)}
            return f"{have} no room for its groups together ({describe(over)} in all)"
        pods = f"the {plural(needs[0].pods, 'pod')} {which}"
        size = describe({name: amount for name, amount in needs[0].request.items() if name != "pods"}, 3)
        return f"{have} {f'room for {held} of' if held else 'no room for'} {pods}{f' ({size} each)' * bool(size)}"

    def _out_of_use(self, needs: Sequence[Need]) -> str:
        places = {place for eligible, usable in map(self._pool, needs) for place in eligible - usable}
        states = {self._names[place]: self._hindered[place][0][0].rpartition("/")[2] for place in places}
        return listing(
            (f"{plain(name)} ({_WORDS.get(states[name], plain(states[name]))})" for name in sorted(states)), 3
        )

    def _unavailable(self, whole: Sequence[Need], room: _Room, needs: list[Need], held: int) -> Cause:
        rest = f"; without them, {self._describe(room, needs, held)}" if room.members else ""
        text = f"nodes that the gang needs take no pods: {self._out_of_use(whole)}{rest}"
        return Cause("nodes-unavailable", text, "Uncordon or repair those nodes, or add others")

    def _capacity(self, members: frozenset[int]) -> Resources:
        return self._room(members, "when empty").total

    def _full(self, every: Sequence[Need], own: Set[Ref], room: _Room, needs: list[Need], held: int) -> Cause:
        wanted, most = total_of(needs), self._capacity(room.members)
        if len(needs) == 1:
            alone = {name: room.holds({name: amount}, needs[0].pods) for name, amount in needs[0].request.items()}
            short = [name for name in alone if alone[name] < needs[0].pods]
        else:
            short = [name for name, amount in wanted.items() if amount > room.total.get(name, 0)]
        # None is short by itself where different nodes lack different things.
        names = in_reading_order(short or wanted.keys() - {"pods"})
        levels = [Level(name, most[name] - room.total[name], most[name], wanted[name]) for name in names]
        crowd = self._tally(room.members).crowd(self._label(room), levels, own)
        lacking = " and ".join(plain(kubernetes_name(name)) for name in names[:3])
        text = f"{self._describe(room, needs, held)}: it lacks {lacking}{held_by(crowd)}"
        idle = self._out_of_use(every) if self._misfit(every, False, "now") is None else ""
        return Cause(
            "nodes-full", text, f"{wait_for(crowd)}, or {f'bring back {idle}' if idle else 'add nodes'}", crowd
        )

    def _tally(self, members: frozenset[int]) -> Tally:
        if members not in self._tallies:
            tally = self._tallies[members] = Tally()
            for place in members:
                for pod in self._pods[self._names[place]]:
                    tally.count(self._index.top(pod.ref), pod.template.request)
        return self._tallies[members]


def _covers(larger: Resources, smaller: Resources) -> bool:
    return all(larger.get(name, 0) >= amount for name, amount in smaller.items())
