"""Pods that are still to be bound, with the nodes that are open to them."""

import json
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, grouped
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.resources import Resources
from webhook.diagnosis.capacity import vgpus
from webhook.diagnosis.capacity.claims import Claims, claims_of, describe_tie
from webhook.diagnosis.capacity.node_filters import Constraints, Exclusion, NodeIndex
from webhook.diagnosis.capacity.usage import PodDemand


class Need(NamedTuple):
    demand: PodDemand
    constraints: Constraints
    eligible: frozenset[int]
    available: frozenset[int]  # those of them that take pods at present
    ties: Sequence[tuple[str, frozenset[int]]] = ()  # each volume that confines it, in words, with the nodes in reach

    @property
    def pods(self) -> int:
        return self.demand.pods

    @property
    def request(self) -> Resources:
        return self.demand.request

    @property
    def cards(self) -> list[vgpus.VgpuRequest]:
        return vgpus.requests_of(self.demand.placement or {}) if vgpus.NUMBER in self.request else []

    def counting(self, pods: int) -> "Need":
        return self._replace(demand=self.demand._replace(pods=pods))


class Needs:
    def __init__(self, nodes: NodeIndex, claims: Claims) -> None:
        self._nodes: Final = nodes
        self._claims: Final = claims
        self._filtered: Final[dict[str, tuple[frozenset[int], frozenset[int]]]] = {}
        self._reach: Final[dict[str, frozenset[int]]] = {}
        self._interned: Final[dict[frozenset[int], frozenset[int]]] = {}

    def _intern(self, nodes: frozenset[int]) -> frozenset[int]:
        """Many gangs have the same nodes, and one copy of a set is also quicker to look up."""
        return self._interned.setdefault(nodes, nodes)

    def untied(self, demand: PodDemand) -> Need:
        """As if it had no volumes."""
        constraints = self._nodes.constraints_of(demand)
        key = json.dumps(constraints, default=str)
        if key not in self._filtered:
            exclusions = self._nodes.exclusions(constraints)
            lasting = [each for each in exclusions if not each.is_passing]
            self._filtered[key] = self.left_by(lasting), self.left_by(exclusions)
        request = {name: amount for name, amount in demand.request.items() if name not in vgpus.SHARES}
        return Need(demand._replace(request=request), constraints, *self._filtered[key])

    def left_by(self, exclusions: Iterable[Exclusion]) -> frozenset[int]:
        return self._intern(self._nodes.all.difference(*(each.nodes for each in exclusions)))

    def of(self, demands: Iterable[PodDemand]) -> list[Need]:
        return [need for demand in demands for need in self._by_volumes(self.untied(demand))]

    def _within(self, terms: list[Json]) -> frozenset[int]:
        key = json.dumps(terms, default=str)
        if key not in self._reach:
            selection = {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}
            self._reach[key] = self._intern(frozenset(self._nodes.selected_by(selection)))
        return self._reach[key]

    def _by_volumes(self, need: Need) -> list[Need]:
        """Pods of one template may each have their own volumes, as a StatefulSet's do."""
        members = need.demand.members
        if not any(map(claims_of, members)):
            return [need]
        alike = grouped((tuple(self._within(terms) for _, terms in self._claims.ties(pod)), pod) for pod in members)
        if len(alike) > 1 and len(members) != need.pods:
            return [need]
        return [
            Need(
                need.demand._replace(pods=len(pods) if len(alike) > 1 else need.pods, members=tuple(pods)),
                need.constraints,
                self._intern(need.eligible.intersection(*reaches)),
                self._intern(need.available.intersection(*reaches)),
                [(describe_tie(claim, terms), self._within(terms)) for claim, terms in self._claims.ties(pods[0])],
            )
            for reaches, pods in alike.items()
        ]

    def with_equal_rules(self, needs: Sequence[Need]) -> list[Need]:
        """Roles that share a host port, an anti-affinity or a spread, each set as one need for its smallest request."""
        alike: dict[str, list[Need]] = {}
        for need in needs:
            if need.demand.members and not (rules := need.demand.members[0].template.neighbourhood).is_empty:
                key = json.dumps([rules, need.constraints if rules.spreads else None], default=sorted)
                alike.setdefault(key, []).append(need)
        return [self._merged(each) for each in alike.values() if len(each) > 1]

    def _merged(self, needs: Sequence[Need]) -> Need:
        request = {name: min(each.request.get(name, 0) for each in needs) for name in needs[0].request}
        members = tuple(pod for each in needs for pod in each.demand.members)
        least = {name: amount for name, amount in request.items() if amount}
        return Need(
            PodDemand(sum(each.pods for each in needs), least, None, members),
            needs[0].constraints,
            self._intern(frozenset[int]().union(*(each.eligible for each in needs))),
            self._intern(frozenset[int]().union(*(each.available for each in needs))),
        )
