"""Finds a node for each pod of a gang. Where nodes.py proves a misfit, this proves a fit."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Final, NamedTuple

from webhook.core.k8s.resources import Resources, add, in_reading_order
from webhook.diagnosis.capacity.node_filters import NodeIndex
from webhook.diagnosis.capacity.node_needs import Need, Needs
from webhook.diagnosis.capacity.node_room import NodeRoom, as_now, when_idle
from webhook.diagnosis.capacity.pod_constraints import PodConstraint, PodConstraints, Spread
from webhook.diagnosis.capacity.usage import PodDemand
from webhook.diagnosis.snapshot.objects import Pod

_Rooms = Mapping[int, int]  # how many of some pods each node has room for. Nodes with none are left out


class Rival(NamedTuple):
    """Pods that a scheduler may put on any of these nodes."""

    pods: int
    request: Resources
    nodes: frozenset[int]


class Placer:
    def __init__(self, nodes: NodeIndex, room: NodeRoom, needs: Needs, constraints: PodConstraints) -> None:
        self._nodes: Final = nodes
        self._room: Final = room
        self._needs: Final = needs
        self._constraints: Final = constraints
        # Pods that were given nodes here, and to which the scheduler may give others: how many of each size may use
        # which nodes, and what they take of each node.
        self._guessed: Final[Counter[tuple[frozenset[tuple[str, int]], frozenset[int]]]] = Counter()
        self._guessed_use: Final[dict[int, Resources]] = {}

    def add(self, pods: Sequence[Pod]) -> None:
        """A bound pod takes the place of the pending one of its name."""
        self._room.count(pods, 1)
        self._constraints.update(pods, are_gone=False)

    def remove(self, pods: Sequence[Pod]) -> None:
        self._room.count(pods, -1)
        self._constraints.update(pods, are_gone=True)

    def note_guess(self, demands: Sequence[PodDemand], placed: Sequence[Pod]) -> None:
        """From now on, a fit is sure only if it holds wherever these pods really go."""
        nodes = {pod.ref: self._nodes.positions[pod.node] for pod in placed}
        for need in self._needs.of(demands):
            for at in (nodes[pod.ref] for pod in need.demand.members if pod.ref in nodes):
                self._guessed[frozenset(need.request.items()), need.available] += 1
                add(self._guessed_use.setdefault(at, {}), need.request)

    def place(self, *rounds: Sequence[PodDemand]) -> list[Pod]:
        """Those of the demands' members that find a node, each with it. The nodes are left as they were."""
        needs = [need for demands in rounds for need in sorted(self._needs.of(demands), key=_hardest_first)]
        placed: list[Pod] = []
        latest: list[Pod] = []
        for need in needs:
            self.add(latest)
            placed += latest
            nodes = self._place(need, self._constraints_of(need))
            latest = [
                pod._replace(node=self._nodes.names[at]) for pod, at in zip(need.demand.members, nodes, strict=False)
            ]
        self.remove(placed)
        self.add([pod._replace(node="") for pod in placed])
        return placed + latest

    def _place(self, need: Need, constraints: Sequence[PodConstraint]) -> list[int]:
        if any(each.follows for each in constraints):
            return []
        left, ranked = self._room.left(as_now), self._room.node_set(need.available, as_now)
        nodes = need.available.difference(*(ranked.short_of(name, amount) for name, amount in need.request.items()))
        if not constraints:
            # Its pods can use no more nodes than this, so the room of the others need not be counted.
            main = in_reading_order(need.request)[0]
            nodes = frozenset(heapq.nlargest(need.pods, nodes, key=lambda at: left[at][main]))
        rooms = self._rooms(nodes, need, constraints, left)
        domains = self._nodes.by_domain(rooms.keys(), [key for each in constraints for key in each.together])
        return max((self._fill(each, rooms, constraints, need.pods) for each in domains.values()), key=len, default=[])

    def fits_in_any_order(self, demands: Sequence[PodDemand], reserving: Sequence[Rival] = ()) -> bool:
        """A scheduler puts each pod on the node that scores best, and does not look ahead to the others.

        Each pod that is `reserving` may keep a whole node to itself.
        """
        left = list(self._room.left(as_now))
        for at, used in self._guessed_use.items():
            left[at] = dict(left[at])
            add(left[at], used)
        earlier = [Rival(pods, dict(size), nodes) for (size, nodes), pods in self._guessed.items()]
        needs = self._needs.of(demands)
        for need in needs:
            siblings = [Rival(each.pods, each.request, each.available) for each in needs if each is not need]
            if not self._always_fits(need, siblings, earlier, reserving, left):
                return False
        return True

    def _always_fits(
        self,
        need: Need,
        siblings: Sequence[Rival],
        earlier: Sequence[Rival],
        reserving: Sequence[Rival],
        left: Sequence[Resources],
    ) -> bool:
        constraints = self._constraints_of(need)
        if not constraints and self._has_ample_room(need, [*siblings, *earlier], reserving, left):
            return True
        rooms = self._rooms(need.available, need, constraints, left)
        keys = [key for each in constraints for key in (*each.together, *each.follows)]
        # The first pod chooses the domain for all, so each domain that could take that pod must hold them.
        firsts = set(rooms)
        for sibling in siblings if any(each.follows for each in constraints) else ():
            firsts |= {at for at in sibling.nodes if self._room_on(left[at], sibling.request, 1)}
        rooms = self._unreserved(rooms, reserving)
        for domain in self._nodes.by_domain(firsts, keys).values():
            nodes = rooms.keys() & domain
            rivals = [each for each in (*siblings, *earlier) if not each.nodes.isdisjoint(nodes)]
            # It is enough to have a place to spare for each that the rivals could spoil, or places that they cannot.
            spoilt = _places_spoilt(rivals, need.request)
            if not self._holds(nodes, rooms, constraints, need.pods + spoilt):
                worst = {at: room for at in nodes if (room := self._room_beside(rivals, at, left[at], need))}
                if not self._holds(worst.keys(), worst, constraints, need.pods):
                    return False
        return True

    def _has_ample_room(
        self, need: Need, rivals: Sequence[Rival], reserving: Sequence[Rival], left: Sequence[Resources]
    ) -> bool:
        """A shortcut, which stops at the first nodes that are enough."""
        wanted = need.pods + _places_spoilt(rivals, need.request)
        is_reserved = any(not each.nodes.isdisjoint(need.available) for each in reserving)
        return not is_reserved and self._nodes.matcher.room(need.available, need.request, wanted, left) >= wanted

    def reserver(self, demand: PodDemand) -> Rival:
        """Pending pods, with the nodes that YuniKorn may hold for them. It holds none while the cluster is too full."""
        need = self._needs.untied(demand)
        has_room_in_all = self._room_on(self._room.node_set(self._nodes.all, as_now).total, need.request, 1)
        return Rival(need.pods, need.request, need.available if has_room_in_all else frozenset())

    def _unreserved(self, rooms: _Rooms, reserving: Sequence[Rival]) -> _Rooms:
        left, idle = dict(rooms), self._room.left(when_idle) if reserving else []
        reachable, count = set[int](), 0
        for each in reserving:
            if nodes := {at for at in rooms.keys() & each.nodes if self._room_on(idle[at], each.request, 1)}:
                reachable |= nodes
                if (count := count + min(each.pods, len(nodes))) >= len(reachable) == len(rooms):
                    break
        for at in heapq.nlargest(count, reachable, key=rooms.__getitem__):
            del left[at]
        return left

    def _constraints_of(self, need: Need) -> list[PodConstraint]:
        return self._constraints.of(need.demand.members, need.constraints)

    def _room_on(self, left: Resources, request: Resources, wanted: int) -> int:
        return max(self._nodes.matcher.room([0], request, wanted, [left]), 0)

    def _rooms(
        self, among: frozenset[int], need: Need, constraints: Sequence[PodConstraint], left: Sequence[Resources]
    ) -> _Rooms:
        nodes = among.difference(*(each.closed for each in constraints if not each.spread))
        return {at: room for at in nodes if (room := self._nodes.matcher.room([at], need.request, need.pods, left))}

    def _room_beside(self, rivals: Iterable[Rival], at: int, left: Resources, need: Need) -> int:
        """If each rival put as many pods on this node as it has room for."""
        rest = dict(left)
        for each in (each for each in rivals if at in each.nodes):
            add(rest, each.request, -min(each.pods, self._room_on(left, each.request, each.pods)))
            if not self._room_on(rest, need.request, 1):
                return 0
        return self._room_on(rest, need.request, need.pods)

    def _holds(self, nodes: Set[int], rooms: _Rooms, constraints: Sequence[PodConstraint], wanted: int) -> bool:
        has_room = sum(rooms[at] for at in nodes) >= wanted
        return has_room and (not constraints or len(self._fill(nodes, rooms, constraints, wanted)) == wanted)

    def _fill(self, nodes: Set[int], rooms: _Rooms, constraints: Sequence[PodConstraint], wanted: int) -> list[int]:
        """One pod at a time, each on the allowed node with the most room, as the schedulers do by default."""
        apart = {each.apart for each in constraints if each.apart is not None}
        skews = [_Skew(each.spread) for each in constraints if each.spread]
        candidates = sorted((-rooms[at], at) for at in nodes)
        crowded: list[tuple[int, int]] = []
        taken: set[tuple[str, object]] = set()
        chosen: list[int] = []
        while candidates and len(chosen) < wanted:
            room, at = heapq.heappop(candidates)
            labels = self._nodes.labels[at]
            domains = {(key, labels[key] if key else at) for key in apart if not key or key in labels}
            if not taken.isdisjoint(domains):
                continue
            if not all(each.allows(at) for each in skews):
                crowded.append((room, at))
                continue
            chosen.append(at)
            taken |= domains
            if room < -1:
                heapq.heappush(candidates, (room + 1, at))
            if sum(each.enter(at) for each in skews):
                while crowded:
                    heapq.heappush(candidates, crowded.pop())
        return chosen


class _Skew:
    """A spread's counts, while pods are being placed."""

    def __init__(self, spread: Spread) -> None:
        self._spread: Final = spread._replace(slack=0)
        self._domains: Final = {at: value for value, nodes in spread.domains.items() for at in nodes}
        self._counts: Final = {value: spread.counts[value] for value in spread.domains}
        self._domains_by_count: Final = Counter(self._counts.values())
        self._emptiest = spread.emptiest

    def allows(self, at: int) -> bool:
        return at in self._domains and self._counts[self._domains[at]] < self._spread.ceiling(self._emptiest)

    def enter(self, at: int) -> bool:
        """Whether that has opened other domains again."""
        count = self._counts[self._domains[at]]
        self._counts[self._domains[at]] += 1
        self._domains_by_count.update({count: -1, count + 1: 1})
        has_risen = not self._domains_by_count[self._emptiest]
        self._emptiest += has_risen
        return has_risen


def _hardest_first(need: Need) -> tuple[bool, int, list[int]]:
    """But a pod that others follow must come before them."""
    follows = any(pod.template.neighbourhood.attracting for pod in need.demand.members[:1])
    sizes = [len(need.request), need.request.get("vcore", 0), need.request.get("memory", 0)]
    return follows, len(need.available), [-size for size in sizes]


def _places_spoilt(rivals: Iterable[Rival], request: Resources) -> int:
    """At most, of the places for pods with this request."""
    return sum(
        each.pods * max(-(-each.request.get(name, 0) // amount) for name, amount in request.items()) for each in rivals
    )
