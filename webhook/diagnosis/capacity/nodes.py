"""Why the nodes cannot hold a gang. Only a sure misfit is reported."""

from collections.abc import Callable, Sequence, Set
from functools import cache
from typing import Final

from webhook.core.base.text import listing, plain
from webhook.core.k8s.resources import Resources, in_reading_order
from webhook.diagnosis.capacity import vgpus
from webhook.diagnosis.capacity.claims import Claims
from webhook.diagnosis.capacity.node_causes import Misfit, NodeCauses
from webhook.diagnosis.capacity.node_filters import NodeIndex
from webhook.diagnosis.capacity.node_needs import Need, Needs
from webhook.diagnosis.capacity.node_room import NodeRoom, Occupancy, after_terminations, as_now, when_idle
from webhook.diagnosis.capacity.placer import Placer
from webhook.diagnosis.capacity.pod_constraints import Packing, PodConstraint, PodConstraints
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, demands_of, total_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import POD_CONSTRAINT, VOLUME
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

_CONTROL_PLANE_TAINTS = (
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "CriticalAddonsOnly",
)


class NodeCapacity:
    def __init__(self, index: Index) -> None:
        snapshot = index.snapshot
        self._index: Final = index
        self._nodes: Final = NodeIndex(snapshot.nodes, snapshot.autoscaling)
        self._room: Final = NodeRoom(index, self._nodes)
        self._claims: Final = Claims(index)
        self._needs: Final = Needs(self._nodes, self._claims)
        self._constraints: Final = PodConstraints(index, self._nodes, self._room.pods)
        self._causes: Final = NodeCauses(self._nodes, self._room, snapshot.now)
        self.matcher: Final = self._nodes.matcher
        self.placer: Final = Placer(self._nodes, self._room, self._needs, self._constraints)

    def shortage(self, demands: Sequence[PodDemand], whole: Sequence[PodDemand], own: Set[Ref]) -> Shortage | None:
        """`demands` is what is left to bind of the `whole` gang."""
        if cause := self._claims.problem([pod for each in demands for pod in each.members]):
            return Shortage(cause, -1)
        if not self._nodes.names:
            return None
        needs = self._needs.of(demands)
        groups = [*needs, *self._needs.with_equal_rules(needs)]
        now = self._misfit(needs, True, as_now)
        if now is None:
            found = (self._among_pods(need, own) for need in groups)
            return next(filter(None, found), None) or self._forgotten_nodes(groups)
        all_needs = self._needs.of(whole)
        if never := self._misfit(all_needs, False, when_idle):
            return Shortage(self._never(never, whole), -1)
        for need in groups:
            # Those of other workloads may well end when the room is freed.
            constraints = [each for each in self._constraints_of(need) if not self._constraints.is_others(each, own)]
            if lasting := self._even_when_idle(need, constraints, own):
                return lasting
        if self._misfit(all_needs, True, when_idle):
            return Shortage(self._causes.unavailable(all_needs, now), now.held)
        idle = self._causes.list_unavailable(needs) if self._misfit(needs, False, as_now) is None else ""
        cause = self._causes.full(now, own, idle)
        if self._room.terminating and self._misfit(needs, True, after_terminations) is None:
            cause = self._behind_terminating(cause, now.nodes.members)
        return Shortage(cause, now.held)

    def obstacle(self, pods: Sequence[Pod], placeholders: Sequence[Pod] = ()) -> Cause | None:
        """Why these pending pods cannot go where those placeholders are, or anywhere, whatever room there is."""
        if cause := self._claims.problem(pods):
            return cause
        demands = [each._replace(request={"pods": 1}) for each in demands_of(pods, self._index.snapshot.context)]
        for need in self._needs.of(demands) if self._nodes.names else ():
            if not need.eligible:
                return self._never(Misfit(self._room.node_set(need.eligible, when_idle), [need], 0), [need.demand])
            if cause := self._reserved_out_of_reach(need, placeholders):
                return cause
            packing, constraints = Packing(self._nodes, need.eligible, lambda _: 1, 1), self._constraints_of(need)
            if not packing.holds(constraints):
                return self._causes.constrained(need, 0, packing.culprits(constraints), constraints)
        return None

    def exclusions(self, demand: PodDemand) -> dict[str, int]:
        """How many nodes each reason closes to the next of these pods."""
        need = self._needs.of([demand])[0]
        return self._nodes.tally(self._causes.exclusions(need, self._constraints_of(need)))

    def fit(self, demands: Sequence[PodDemand]) -> bool:
        """Whether the present nodes may have the resources."""
        return self._misfit(self._needs.of(demands), True, as_now) is None

    def unplaced(self, demand: PodDemand) -> int:
        """For at least this many of the pods, the present nodes lack the resources."""
        need = self._needs.untied(demand)
        return need.pods - self._room.node_set(need.available, as_now).holds(need.request, need.pods)

    def has_node_for(self, demand: PodDemand) -> bool:
        """Whether an idle node would hold one of the pods."""
        need = self._needs.untied(demand)
        return bool(self._room.node_set(need.eligible, when_idle).holds(need.request, 1))

    def _misfit(self, needs: Sequence[Need], only_available: bool, when: Occupancy) -> Misfit | None:
        pools = [each.available if only_available else each.eligible for each in needs]
        for wanted, pool in zip(needs, pools, strict=True):
            nodes = self._room.node_set(pool, when)
            confined = [each for each, other in zip(needs, pools, strict=True) if other is pool or other <= pool]
            pods = sum(each.pods for each in confined if _covers(each.request, wanted.request))
            if (held := nodes.holds(wanted.request, pods)) < pods:
                return Misfit(nodes, [wanted.counting(pods)], held)
            if len(confined) > 1 and not _covers(nodes.total, total_of([each.demand for each in confined])):
                return Misfit(nodes, confined, sum(each.pods for each in confined) - 1)
        return None

    def _never(self, misfit: Misfit, whole: Sequence[PodDemand]) -> Cause:
        if tied := next((each for each in misfit.needs if each.ties), None):
            untied = self._misfit([self._needs.untied(each) for each in whole], False, when_idle)
            if untied is None:
                return self._causes.out_of_reach(misfit, tied)
            misfit = untied
        taints = self._taints_in_the_way(misfit.needs[0])
        return self._causes.tainted(misfit, taints) if taints else self._causes.too_small(misfit)

    def _taints_in_the_way(self, need: Need) -> list[str]:
        """Those without which it would fit. Of all the taints in a cluster, most are on nodes of no use to it."""
        lasting = [each for each in self._nodes.exclusions(need.constraints) if not each.is_passing]
        taints = [each for each in lasting if each.taint and not each.taint.startswith(_CONTROL_PLANE_TAINTS)]
        wider, left = self._needs.left_by(each for each in lasting if each not in taints), self._room.left(when_idle)
        if not taints or (need.eligible and self.matcher.room(wider, need.request, need.pods, left) < need.pods):
            return []
        gains = {each.taint: self.matcher.room(wider & each.nodes, need.request, need.pods, left) for each in taints}
        return sorted((taint for taint, gain in gains.items() if gain), key=lambda taint: -min(gains[taint], need.pods))

    def _constraints_of(self, need: Need) -> list[PodConstraint]:
        return self._constraints.of(need.demand.members, need.constraints)

    def _packing(self, need: Need, allowed: frozenset[int], stays: Occupancy) -> Packing:
        cards = need.cards

        @cache
        def room(at: int) -> int:
            staying = list(filter(stays, self._room.pods[at]))
            held = self.matcher.room([0], need.request, need.pods, [self._room.left_beside(at, staying)])
            return vgpus.room(self._index.snapshot.nodes[at]["vgpus"], staying, cards, held) if cards else held

        return Packing(self._nodes, allowed, room, need.pods)

    def _idle_but_for(self, need: Need, own: Set[Ref]) -> Callable[[Pod], bool]:
        """The gang's own pods stay, but a placeholder gives its room to a real pod."""
        is_reserving = any(pod.is_placeholder for pod in need.demand.members[:1])

        def stays(pod: Pod) -> bool:
            is_alike = pod.is_placeholder == is_reserving and not pod.is_terminating
            return when_idle(pod) or (is_alike and self._index.root_owner(pod.ref) in own)

        return stays

    def _even_when_idle(self, need: Need, constraints: Sequence[PodConstraint], own: Set[Ref]) -> Shortage | None:
        cards = need.cards
        if not constraints and not cards:
            return None
        packing = self._packing(need, need.eligible, self._idle_but_for(need, own))
        if (held := packing.holds(constraints)) >= need.pods:
            return None
        if culprits := packing.culprits(constraints):
            will_end = any(self._constraints.is_others(each, own) for each in culprits)
            return Shortage(self._causes.constrained(need, held, culprits, constraints), held if will_end else -1)
        if not cards:
            return None
        most = max((vgpus.card_count(self._index.snapshot.nodes[at]["vgpus"]) for at in need.eligible), default=0)
        return Shortage(self._causes.too_few_cards(need, held, max(each.cards for each in cards), most), -1)

    def _among_pods(self, need: Need, own: Set[Ref]) -> Shortage | None:
        """The nodes have the resources in all, but the pods' constraints or the GPU cards may not let it use them."""
        constraints = self._constraints_of(need)
        if not constraints and not need.cards:
            return None
        now = self._packing(need, need.available, as_now)
        if (held := now.holds(constraints)) >= need.pods:
            return None
        if lasting := self._even_when_idle(need, constraints, own):
            return lasting
        culprits, misfit = now.culprits(constraints), Misfit(self._room.node_set(need.available, as_now), [need], held)
        idle = self._packing(need, need.available, self._idle_but_for(need, own))
        if idle.holds(constraints) < need.pods:
            if need.available == need.eligible:
                return None
            cause = self._causes.unavailable([need], misfit)
        else:
            # Where one pod a node is allowed, room for a second is of no use.
            most = 1 if any(each.apart is not None for each in culprits) else need.pods
            busy = frozenset(at for at in now.open_under(constraints) if now.room(at) < min(idle.room(at), most))
            nodes = self._room.node_set(busy, as_now)
            lacks = [name for name in in_reading_order(need.request) if nodes.short_of(name, need.request[name])]
            cause = self._causes.full(misfit, own, "", nodes, lacks or [vgpus.NUMBER] * bool(need.cards))
            if self._packing(need, need.available, after_terminations).holds(constraints) >= need.pods:
                cause = self._behind_terminating(cause, busy)
        facts = tuple(dict.fromkeys(each.fact for each in culprits)) or (
            "its vGPUs do not fit what the cards have left",
        ) * bool(need.cards)
        return Shortage(cause._replace(details=(*facts, *cause.details)), held)

    def _behind_terminating(self, cause: Cause, nodes: Set[int]) -> Cause:
        scarce = [use.resource for use in cause.contention.uses] if cause.contention else []
        there = [pod for pod in self._room.terminating if self._nodes.positions[pod.node] in nodes]
        holding = [pod for pod in there if any(map(pod.template.request.get, scarce))]
        return self._causes.behind_terminating(cause, holding) if holding else cause

    def _forgotten_nodes(self, needs: Sequence[Need]) -> Shortage | None:
        """A spread opens a node again as other domains fill, but Volcano remembers that the task failed there."""
        configs = self._index.snapshot.volcano_configs.values()
        if configs and not any(each is None or each.caches_predicate_errors for each in configs):
            return None
        for pod in (pod for need in needs for pod in need.demand.members):
            has_failed = pod.template.neighbourhood.spreads and "topology spread" in pod.message
            if has_failed and "nodes are unavailable" in pod.message and "volcano.sh/task-spec" in pod.labels:
                fact = "Volcano skips a node for a whole task once its spread has closed that node to one pod"
                remediation = (
                    "Use ScheduleAnyway, or set predicateErrorCacheEnable to false for Volcano's allocate action"
                )
                return Shortage(Cause(POD_CONSTRAINT, fact, remediation), 0, True)
        return None

    def _reserved_out_of_reach(self, need: Need, placeholders: Sequence[Pod]) -> Cause | None:
        """YuniKorn gives a pod its placeholder's node without a look at its volumes, and does not try it again."""
        members = need.demand.members
        group = [
            each for each in placeholders if each.node and each.template.group_name == members[0].template.group_name
        ]
        reserved = {self._nodes.positions[each.node] for each in group if each.node in self._nodes.positions}
        for words, reach in need.ties:
            events = self._index.events_about(pod.ref for pod in members)
            has_failed = any(each.reason == "AssumePodError" and "node affinity" in each.message for each in events)
            if has_failed or (reserved and reserved.isdisjoint(reach)):
                names = listing((plain(self._nodes.names[at]) for at in sorted(reserved - reach)), 3)
                fact = f"its placeholders were bound{f' on {names},' * bool(names)} out of reach of {words}"
                remediation = "Give the task group the volume's node affinity, and submit it again"
                return Cause(VOLUME, fact, remediation, says_to_resubmit=True)
        return None


def _covers(larger: Resources, smaller: Resources) -> bool:
    return all(larger.get(name, 0) >= amount for name, amount in smaller.items())
