"""Host ports, pod affinity and spreads, as kube-scheduler applies them, and how many pods they let through at most."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, grouped, integer, sequence, string
from webhook.core.base.text import listing, plain
from webhook.diagnosis.capacity.node_filters import Constraints, NodeIndex
from webhook.diagnosis.capacity.pod_selectors import PodFinder, Selector, describe_selector
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

Room = Callable[[int], int]  # how many of the pods a node's resources would hold
_NO_NODES: frozenset[int] = frozenset()


class Spread(NamedTuple):
    domains: Mapping[str, Set[int]]
    counts: Counter[str]  # of the pods that it selects, by domain
    max_skew: int
    has_floor: bool  # it has fewer domains than minDomains, so the emptiest counts as having no pod
    slack: int  # how many other pods of the gang may yet fill the emptiest domain

    def ceiling(self, emptiest: int) -> int:
        return self.max_skew + (0 if self.has_floor else emptiest + self.slack)

    @property
    def emptiest(self) -> int:
        return min(self.counts.values(), default=0) if len(self.counts) == len(self.domains) else 0


class PodConstraint(NamedTuple):
    fact: str
    remediation: str
    reason: str = ""  # it follows a count of the `closed` nodes
    closed: Set[int] = _NO_NODES
    repellers: Sequence[Pod] = ()  # the pods that close them
    apart: str | None = None  # the pods need a domain of this key each, or a node each if it is empty
    together: tuple[str, ...] = ()  # they must all share the domains of these keys
    follows: tuple[str, ...] = ()  # they must share the domains of these keys with a pod that has no node yet
    spread: Spread | None = None
    is_port: bool = False


class PodConstraints:
    def __init__(self, index: Index, nodes: NodeIndex, bound: Sequence[Sequence[Pod]]) -> None:
        self._index: Final = index
        self._nodes: Final = nodes
        self._bound: Final = bound
        self._finder: Final = PodFinder(index.snapshot)

    def update(self, pods: Sequence[Pod], are_gone: bool) -> None:
        """After these pods have come, gone, or been put on a node or taken off one."""
        for pod in pods:
            (self._finder.remove if are_gone else self._finder.put)(pod)
        if any(pod.node and not pod.template.neighbourhood.is_empty for pod in pods):
            for cached in ("_by_port", "_repellers"):
                vars(self).pop(cached, None)

    def of(self, pods: Sequence[Pod], placement: Constraints) -> list[PodConstraint]:
        """For pods with equal rules, in kube-scheduler's order."""
        if not pods:
            return []
        return [
            *self._host_ports(pods[0]),
            *(each for term in pods[0].template.neighbourhood.spreads for each in self._spread(term, pods, placement)),
            *self._affinity(pods),
            *self._anti_affinity(pods),
            *self._anti_affinity_of_others(pods),
        ]

    def _placed(self, pods: Iterable[Pod]) -> list[Pod]:
        return [pod for pod in pods if pod.node in self._nodes.positions]

    def _label(self, pod: Pod, key: str) -> str | None:
        return self._nodes.labels[self._nodes.positions[pod.node]].get(key)

    def _beside(self, pods: Iterable[Pod], key: str) -> set[int]:
        """The nodes that share a domain with one of these pods."""
        domains, values = self._nodes.matcher.domains(key), {self._label(pod, key) for pod in pods}
        return set[int]().union(*(domains[value] for value in values if value is not None))

    def _with_labels(self, keys: Iterable[str]) -> frozenset[int]:
        return self._nodes.all.intersection(
            *(set[int]().union(*self._nodes.matcher.domains(key).values()) for key in keys)
        )

    def _owners(self, pods: Iterable[Pod]) -> str:
        return listing(
            (ref.label for ref, _ in Counter(self._index.root_owner(pod.ref) for pod in pods).most_common()), 2
        )

    def _peers(self, pod: Pod, selectors: Sequence[Selector]) -> list[Pod]:
        """The selected pods that are still to be placed, and may be placed before this one."""
        selected = self._finder.selected(selectors)
        return [each for each in selected if not each.node and each.is_placeholder == pod.is_placeholder]

    @cached_property
    def _by_port(self) -> dict[tuple[int, str], list[Pod]]:
        bound = (pod for pods in self._bound for pod in pods)
        return grouped((port, pod) for pod in bound for port in pod.template.neighbourhood.host_ports)

    def _host_ports(self, pod: Pod) -> Iterator[PodConstraint]:
        own = pod.template.neighbourhood
        for port in sorted(own.host_ports):
            name = f"the host port {port[0]}{f'/{plain(port[1])}' * (port[1] != 'TCP')}"
            users = [each for each in self._by_port.get(port, ()) if own.shares_address(each.template.neighbourhood)]
            if users:
                closed, owners = {self._nodes.positions[each.node] for each in users}, self._owners(users)
                remediation = f"Use another port, wait for {owners} to end, or add nodes"
                yield PodConstraint(
                    f"{name} is taken by {owners}", remediation, f"with {name} taken", closed, users, is_port=True
                )
            yield PodConstraint(f"{name} allows one pod on a node", "Drop the host port, or add nodes", apart="")

    def _spread(self, term: Json, pods: Sequence[Pod], placement: Constraints) -> Iterator[PodConstraint]:
        key, pod = string(term.get("topologyKey")), pods[0]
        labelled = self._with_labels([key])
        if unlabelled := self._nodes.all - labelled:
            fact = f"its spread needs nodes with the label {plain(key)}"
            yield PodConstraint(fact, "Correct its topologyKey", f"without the label {plain(key)}", unlabelled)
        selector = self._finder.of_spread(term, pod)
        if not selector.requirements:
            return
        counted = self._with_labels(string(each.get("topologyKey")) for each in pod.template.neighbourhood.spreads)
        if term.get("nodeAffinityPolicy") != "Ignore":
            counted &= self._nodes.selected_by(placement.selection)
        if term.get("nodeTaintsPolicy") == "Honor":
            counted = counted.difference(*(each.nodes for each in self._nodes.exclusions(placement) if each.taint))
        domains = {
            value: nodes & counted
            for value, nodes in self._nodes.matcher.domains(key).items()
            if not counted.isdisjoint(nodes)
        }
        present = [each for each in self._placed(self._finder.selected([selector])) if not each.is_terminating]
        counts = Counter(
            self._label(each, key) or "" for each in present if self._nodes.positions[each.node] in counted
        )
        rules = pod.template.neighbourhood
        slack = sum(each.template.neighbourhood != rules for each in self._peers(pod, [selector]))
        selected = [self._finder.matches(selector, each) for each in pods]
        skew, has_floor = integer(term.get("maxSkew")) or 1, len(domains) < (integer(term.get("minDomains")) or 1)
        spread = Spread(domains, counts, skew, has_floor, slack + sum(selected) * (not all(selected)))
        # A pod that its own spread selects adds itself to the domain that it enters.
        most = spread.ceiling(spread.emptiest) - all(selected)
        crowded = set[int]().union(*(domains[value] for value, count in counts.items() if count > most))
        fact = f"its spread over {plain(key)} allows a skew of {skew}"
        remediation = (
            f"Add room where that {plain(key)} has the fewest of its pods, raise maxSkew, or use ScheduleAnyway"
        )
        reason = f"over the skew of its spread over {plain(key)}"
        yield PodConstraint(fact, remediation, reason, crowded, spread=spread if all(selected) else None)

    def _affinity(self, pods: Sequence[Pod]) -> Iterator[PodConstraint]:
        """Only a pod that every term selects counts. The first of pods that select each other may go anywhere."""
        pod, terms = pods[0], pods[0].template.neighbourhood.attracting
        selectors = [self._finder.of_term(term, pod) for term in terms]
        if not terms or not all(map(self._finder.sees_all, selectors)):
            return
        keys = tuple(dict.fromkeys(string(term.get("topologyKey")) for term in terms))
        where, whom = listing(map(plain, keys)), describe_selector(selectors[0])
        reason, labelled = "outside its pod affinity", self._with_labels(keys)
        present = [
            each
            for each in self._placed(self._finder.selected(selectors))
            if any(self._label(each, key) is not None for key in keys)
        ]
        selects_itself = [all(self._finder.matches(selector, each) for selector in selectors) for each in pods]
        rules = pod.template.neighbourhood
        has_leader = any(
            each.template.neighbourhood.attracting != rules.attracting for each in self._peers(pod, selectors)
        )
        if has_leader or (not present and any(selects_itself)):
            if unlabelled := self._nodes.all - labelled:
                fact = f"its pod affinity needs nodes with the label {where}"
                yield PodConstraint(fact, "Correct its topologyKey", reason, unlabelled)
            if has_leader:
                yield PodConstraint(f"its pod affinity follows a pod with {whom}", "Relax that affinity", follows=keys)
            else:
                fact = f"its pod affinity keeps all its pods in one {where}"
                yield PodConstraint(
                    fact, f"Make room for them all in one {where}, or relax that affinity", together=keys
                )
        elif present:
            near = labelled.intersection(*(self._beside(present, key) for key in keys))
            fact = f"its pod affinity keeps it in the {where} of {self._owners(present)}"
            yield PodConstraint(fact, "Make room there, or relax that affinity", reason, self._nodes.all - near)
        else:
            fact = f"its pod affinity needs a pod with {whom} on a node with the label {where}, and there is none"
            yield PodConstraint(fact, "Start such a pod, or correct that affinity", reason, self._nodes.all)

    def _anti_affinity(self, pods: Sequence[Pod]) -> Iterator[PodConstraint]:
        for term in pods[0].template.neighbourhood.repelling:
            key, selector = string(term.get("topologyKey")), self._finder.of_term(term, pods[0])
            is_mutual = all(self._finder.matches(selector, each) for each in pods)
            apart = (
                f"its pod anti-affinity allows one pod in each {plain(key)}",
                "Add such nodes, or relax that anti-affinity",
            )
            if is_mutual:
                yield PodConstraint(*apart, apart=key)
            present = self._placed(self._finder.selected([selector]))
            if closed := self._beside(present, key):
                owners = self._owners(present)
                fact = f"its pod anti-affinity keeps it out of the {plain(key)} of {owners}"
                words = fact, f"Wait for {owners} to end, add nodes, or relax that anti-affinity"
                is_own = is_mutual and len({self._index.root_owner(each.ref) for each in (pods[0], *present)}) == 1
                yield PodConstraint(*(apart if is_own else words), "within its pod anti-affinity", closed, present)

    @cached_property
    def _repellers(self) -> dict[str | None, dict[tuple[Selector, str], list[Pod]]]:
        """By the namespace whose pods they repel, or None for any; then by selector and topology key."""
        alike: dict[tuple[object, str], list[Pod]] = {}
        for pod in (pod for pods in self._bound for pod in pods if pod.template.neighbourhood.repelling):
            alike.setdefault((pod.template, pod.ref.namespace), []).append(pod)
        found: dict[str | None, dict[tuple[Selector, str], list[Pod]]] = {}
        for pods in alike.values():
            for term in pods[0].template.neighbourhood.repelling:
                reaches_out = sequence(term.get("namespaces")) or term.get("namespaceSelector") is not None
                key = (self._finder.of_term(term, pods[0]), string(term.get("topologyKey")))
                found.setdefault(None if reaches_out else pods[0].ref.namespace, {}).setdefault(key, []).extend(pods)
        return found

    def _anti_affinity_of_others(self, pods: Sequence[Pod]) -> Iterator[PodConstraint]:
        closed, repellers = set[int](), list[Pod]()
        for namespace in (pods[0].ref.namespace, None):
            for (selector, key), others in self._repellers.get(namespace, {}).items():
                if all(self._finder.matches(selector, each) for each in pods):
                    closed |= self._beside(others, key)
                    repellers += others
        if closed:
            whose = (
                f"{'the placeholders of ' * all(each.is_placeholder for each in repellers)}{self._owners(repellers)}"
            )
            fact = f"the pod anti-affinity of {whose} keeps its pods away"
            remediation = "Relax that anti-affinity, wait for those pods to end, or add nodes"
            yield PodConstraint(fact, remediation, "within the anti-affinity of other pods", closed, repellers)

    def is_others(self, constraint: PodConstraint, own: Set[Ref]) -> bool:
        """Whether it ends with some other workload."""
        return any(self._index.root_owner(pod.ref) not in own for pod in constraint.repellers)


class Packing(NamedTuple):
    """Counts are upper bounds, and stop at `wanted`: a count below it is a sure misfit."""

    nodes: NodeIndex
    allowed: frozenset[int]
    room: Room
    wanted: int

    def open_under(self, constraints: Sequence[PodConstraint]) -> frozenset[int]:
        """A domain that is over a spread's skew opens again as the gang fills the others."""
        return self.allowed.difference(*(each.closed for each in constraints if not each.spread))

    def holds(self, constraints: Sequence[PodConstraint]) -> int:
        if not any(map(self.room, self.allowed.difference(*(each.closed for each in constraints)))):
            return 0
        keys, best = [key for each in constraints for key in each.together], 0
        for nodes in self.nodes.by_domain(self.open_under(constraints), keys).values():
            by_spread = [self._spread_over(nodes, each.spread, constraints) for each in constraints if each.spread]
            if (best := max(best, min([self._on(nodes, constraints), *by_spread]))) >= self.wanted:
                break
        return best

    def culprits(self, constraints: Sequence[PodConstraint]) -> list[PodConstraint]:
        """Those that a misfit rests on."""
        kept = list(constraints)
        for each in reversed(constraints):
            if self.holds(others := [other for other in kept if other is not each]) < self.wanted:
                kept = others
        return kept

    def _on(self, nodes: Iterable[int], constraints: Sequence[PodConstraint]) -> int:
        keys = {each.apart for each in constraints if each.apart is not None}
        total, unlabelled, domains = 0, Counter[str](), {key: set[str]() for key in keys if key}
        held = 0
        for at in nodes:
            if room := min(self.room(at), 1 if "" in keys else self.wanted):
                total += room
                for key, seen in domains.items():
                    if key in self.nodes.labels[at]:
                        seen.add(self.nodes.labels[at][key])
                    else:
                        unlabelled[key] += room
                held = min([total, *(len(seen) + unlabelled[key] for key, seen in domains.items())])
                if held >= self.wanted:
                    return self.wanted
        return held

    def _spread_over(self, nodes: Set[int], spread: Spread, constraints: Sequence[PodConstraint]) -> int:
        rooms: dict[str, int] = {}
        ceiling, at_once = spread.ceiling(spread.emptiest), 0
        for value, members in spread.domains.items():
            rooms[value] = self._on(members & nodes, constraints)
            at_once += max(min(rooms[value], ceiling - spread.counts[value]), 0)
            if at_once >= self.wanted:
                return self.wanted
        ceiling = spread.ceiling(min((spread.counts[value] + room for value, room in rooms.items()), default=0))
        return sum(max(min(room, ceiling - spread.counts[value]), 0) for value, room in rooms.items())
