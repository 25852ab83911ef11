"""The words for a sure misfit on the nodes."""

from collections.abc import Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.text import listing, plain, plural
from webhook.core.k8s.resources import describe, in_reading_order, kubernetes_name
from webhook.diagnosis.capacity.node_filters import Exclusion, NodeIndex, describe_selection
from webhook.diagnosis.capacity.node_needs import Need
from webhook.diagnosis.capacity.node_room import NodeRoom, NodeSet, as_now, when_empty
from webhook.diagnosis.capacity.pod_constraints import PodConstraint
from webhook.diagnosis.capacity.usage import name_holders, total_of, wait_for
from webhook.diagnosis.causes.cause import Cause, ResourceUse
from webhook.diagnosis.causes.status import spell_duration
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL, NODES_UNAVAILABLE, POD_CONSTRAINT, VOLUME
from webhook.diagnosis.snapshot.objects import Pod, Ref

_MOST_TAINTS = 2
_STUCK_SECONDS = 60  # past its grace period: a kubelet needs some time to clean up


class Misfit(NamedTuple):
    """Nodes that surely cannot hold the pods that are confined to them."""

    nodes: NodeSet
    needs: list[Need]
    held: int  # how many of those pods they can


class NodeCauses:
    def __init__(self, nodes: NodeIndex, room: NodeRoom, now: float) -> None:
        self._nodes: Final = nodes
        self._room: Final = room
        self._now: Final = now

    def _label(self, members: Set[int]) -> str:
        if len(members) == 1:
            return f"its only node, {plain(self._nodes.names[min(members)])}"
        return f"the {len(members):,} nodes that it can use"

    def _describe(self, misfit: Misfit, which: str = "left to bind") -> str:
        nodes, needs, held = misfit
        have = f"{self._label(nodes.members)}{', has' if len(nodes.members) == 1 else ' have'}"
        if len(needs) > 1:
            wanted = total_of([each.demand for each in needs])
            over = {name: amount for name, amount in wanted.items() if amount > nodes.total.get(name, 0)}
            return f"{have} no room for its groups together ({describe(over)} in all)"
        pods = f"the {plural(needs[0].pods, 'pod')} {which}"
        size = describe({name: amount for name, amount in needs[0].request.items() if name != "pods"}, 3)
        return f"{have} {f'room for {held} of' if held else 'no room for'} {pods}{f' ({size} each)' * bool(size)}"

    def exclusions(self, need: Need, constraints: Sequence[PodConstraint] = ()) -> list[Exclusion]:
        """All that closes a node to the next of its pods, in kube-scheduler's order."""
        everywhere = self._room.node_set(self._nodes.all, as_now)
        short = [
            Exclusion(everywhere.short_of(name, need.request[name]), _short_of(name), overlaps=at > 0)
            for at, name in enumerate(in_reading_order(need.request))
        ]
        ports = [Exclusion(each.closed, each.reason) for each in constraints if each.is_port]
        others = [Exclusion(each.closed, each.reason) for each in constraints if not each.is_port]
        volumes = [Exclusion(self._nodes.all - reach, "out of reach of its volumes") for _, reach in need.ties]
        return [*self._nodes.exclusions(need.constraints), *ports, *short, *volumes, *others]

    def _tally(self, need: Need, constraints: Sequence[PodConstraint] = ()) -> tuple[str, ...]:
        """Nothing where only resources count, since the fact tells of those."""
        if len(self._nodes.all) < 2 or (
            need.available == self._nodes.all and not any(each.closed for each in constraints)
        ):
            return ()
        exclusions = self.exclusions(need, constraints)
        # The taints of other pools would crowd out the reasons that matter.
        if len(taints := [each for each in exclusions if each.taint and not each.is_passing]) > _MOST_TAINTS:
            together = "with taints that it does not tolerate"
            exclusions = [each._replace(reason=together) if each in taints else each for each in exclusions]
        counts = self._nodes.tally(exclusions)
        parts = listing((f"{count:,} {reason}" for reason, count in counts.items()), 6)
        return (f"of {plural(len(self._nodes.all), 'node')}: {parts}",) if counts else ()

    def too_small(self, misfit: Misfit) -> Cause:
        nodes, need = misfit.nodes, misfit.needs[0]
        autoscaling = self._nodes.matcher.autoscaling
        if not nodes.members:
            selection = need.constraints.selection
            if self._nodes.selected_by(selection):
                fact = "every node that its pods may select has a taint that they do not tolerate"
            else:
                fact = f"no node matches {describe_selection(selection)} of its pods"
            return Cause(
                NO_NODE_FITS,
                fact,
                autoscaling.for_no_node(need.demand.placement, need.request),
                details=self._tally(need),
            )
        has_daemons = nodes.total != self._room.node_set(nodes.members, when_empty).total
        fact = f"even when idle{' but for DaemonSets' * has_daemons}, {self._describe(misfit, 'that it needs')}"
        over = {name: most for name, amount in need.request.items() if (most := nodes.most(name)) < amount}
        details = (f"the most on one is {describe(over)}",) if over else ()
        if not over and len(misfit.needs) == 1 and self._scarce(misfit) == ["pods"]:
            details = ("the obstacle is the nodes' limit on pods",)
        return Cause(NO_NODE_FITS, fact, "Ask for less, or add nodes", details=details + self._tally(need))

    def tainted(self, misfit: Misfit, taints: Sequence[str]) -> Cause:
        is_reserving = any(pod.is_placeholder for pod in misfit.needs[0].demand.members)
        whose, where = ("placeholders", " in the task group") if is_reserving else ("pods", "")
        fact = f"nodes that it needs have the taint {listing(taints, 3)}, which its {whose} do not tolerate"
        without = (f"even when idle, {self._describe(misfit, 'that it needs')}",) * bool(misfit.nodes.members)
        remediation = f"Tolerate that taint{where} if those nodes are meant for it, or add other nodes"
        return Cause(NO_NODE_FITS, fact, remediation, details=without + self._tally(misfit.needs[0]))

    def out_of_reach(self, misfit: Misfit, need: Need) -> Cause:
        volumes = listing((words for words, _ in need.ties), 2)
        fact = f"no node that it can use is within reach of {volumes}"
        if misfit.nodes.members:
            fact = f"within reach of {volumes}, and even when idle, {self._describe(misfit, 'that it needs')}"
        remediation = "Add nodes within reach of that volume, or use a volume where its nodes are"
        return Cause(VOLUME, fact, remediation, details=self._tally(need))

    def constrained(
        self, need: Need, held: int, culprits: Sequence[PodConstraint], every: Sequence[PodConstraint]
    ) -> Cause:
        fact = listing(dict.fromkeys(each.fact for each in culprits), 3, ", and ")
        left = f"the {plural(need.pods, 'pod')} left to bind"
        fit = f"only {held:,} of {left} can be placed" if held else f"{left} can go nowhere"
        remediation = next((each for each in culprits if each.repellers), culprits[0]).remediation
        return Cause(POD_CONSTRAINT, f"{fact}, so {fit}", remediation, details=self._tally(need, every))

    def too_few_cards(self, need: Need, held: int, asked: int, most: int) -> Cause:
        fact = f"even when idle, the GPU cards of its nodes hold {held:,} of its {plural(need.pods, 'pod')}"
        if asked > most:
            fact = (
                f"a container asks for {asked:,} vGPUs, each of which needs a card of its own, "
                f"but no node that it can use has more than {plural(most, 'card')}"
            )
        return Cause(NO_NODE_FITS, fact, "Ask for fewer or smaller vGPUs, or add nodes with more cards")

    def list_unavailable(self, needs: Sequence[Need]) -> str:
        states: dict[int, str] = {}
        for need in needs:
            for each in self._nodes.exclusions(need.constraints):
                states = dict.fromkeys(need.eligible & each.nodes, each.reason) | states
        named = sorted((self._nodes.names[at], state) for at, state in states.items())
        return listing((f"{plain(name)} ({state})" for name, state in named), 3)

    def unavailable(self, whole: Sequence[Need], misfit: Misfit) -> Cause:
        details = (f"without them, {self._describe(misfit)}",) if misfit.nodes.members else ()
        fact = f"nodes that the gang needs take no pods: {self.list_unavailable(whole)}"
        return Cause(NODES_UNAVAILABLE, fact, "Uncordon or repair those nodes, or add others", details=details)

    def _scarce(self, misfit: Misfit) -> list[str]:
        nodes, needs, _ = misfit
        wanted = total_of([each.demand for each in needs])
        if len(needs) == 1:
            short = [name for name, amount in needs[0].request.items() if nodes.lacks(name, amount, needs[0].pods)]
        else:
            short = [name for name, amount in wanted.items() if amount > nodes.total.get(name, 0)]
        # Where different nodes lack different resources, no one resource is short by itself.
        short = short or [name for name, amount in needs[0].request.items() if nodes.short_of(name, amount)]
        return in_reading_order(short or wanted.keys() - {"pods"} or wanted)

    def full(
        self, misfit: Misfit, own: Set[Ref], idle: str, busy: NodeSet | None = None, lacks: Sequence[str] = ()
    ) -> Cause:
        """`idle` lists unavailable nodes that would do. Holders are sought on the `busy` nodes, if only some matter."""
        nodes, need = busy or misfit.nodes, misfit.needs[0]
        wanted, most = (
            total_of([each.demand for each in misfit.needs]),
            self._room.node_set(nodes.members, when_empty).total,
        )
        names = lacks or self._scarce(misfit._replace(nodes=nodes))
        uses = [
            ResourceUse(name, most.get(name, 0) - nodes.total.get(name, 0), most.get(name, 0), wanted[name])
            for name in names
        ]
        contention = self._room.usage(nodes.members).contention(self._label(nodes.members), uses, own)
        lacking = " and ".join(
            "room under the limit on pods for each node" if name == "pods" else plain(kubernetes_name(name))
            for name in names[:3]
        )
        fact = f"{self._describe(misfit)}: it lacks {lacking}{name_holders(', held by', contention)}"
        ties = tuple(f"{words} keeps it from other nodes" for words, _ in need.ties[:2])
        remediation = f"{wait_for(contention)}, or {f'bring back {idle}' if idle else 'add nodes'}"
        return Cause(NODES_FULL, fact, remediation, contention, details=ties + self._tally(need))

    def behind_terminating(self, cause: Cause, pods: Sequence[Pod]) -> Cause:
        """The gang would fit if these pods were gone."""
        stuck = [pod for pod in pods if self._now - (pod.details.deletion or self._now) > _STUCK_SECONDS]
        shown = sorted(stuck or pods, key=lambda pod: (pod.details.deletion or 0, pod.ref))
        names, first = listing(dict.fromkeys(pod.ref.label for pod in shown), 2), shown[0]
        if stuck:
            late = spell_duration(self._now - (first.details.deletion or 0))
            detail = f"the room is held by {names}, stuck terminating {late} past the grace period"
        else:
            left = spell_duration(max(pod.details.deletion or 0 for pod in pods) - self._now)
            detail = f"the room is held by {names}, terminating with up to {left} of grace left"
        if first.ref.is_hidden:
            remediation = "Ask an administrator to remove it" if stuck else "Wait for it to stop"
            return cause._replace(remediation=remediation, details=(detail, *cause.details))
        command = f"kubectl delete pod -n {plain(first.ref.namespace)} {plain(first.ref.name)} --force"
        finalizers = listing(map(plain, first.details.finalizers))
        delete = f"{f'remove its finalizer {finalizers} and ' * bool(finalizers)}run {command}"
        remediation = (
            f"Make sure that it has stopped on {plain(first.node)}, then {delete}"
            if stuck
            else f"Wait for it to stop, or {delete}"
        )
        return cause._replace(remediation=remediation, details=(detail, *cause.details))


def _short_of(resource: str) -> str:
    return "at their limit on pods" if resource == "pods" else f"short of {plain(kubernetes_name(resource))}"
