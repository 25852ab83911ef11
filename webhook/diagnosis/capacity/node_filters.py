"""Why a node is closed to some pods, however empty it is. The filters are named after kube-scheduler's plugins."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.text import listing, plain
from webhook.core.k8s.node_pools import Autoscaling
from webhook.core.k8s.nodes import PASSING_TAINTS, Nodes
from webhook.core.k8s.placement import required_terms, tolerates
from webhook.diagnosis.capacity.usage import PodDemand

_STATES = {
    "unschedulable": "cordoned",
    "not-ready": "not ready",
    "ToBeDeletedByClusterAutoscaler": "being removed",
    "disrupted": "being removed",
}
_Taint = tuple[str, str, str]  # key, value and effect


class Constraints(NamedTuple):
    """All that the filters read of a pod. Pods with equal constraints are filtered only once."""

    selection: Json  # its nodeSelector and required node affinity, as a pod spec
    tolerations: list[Json]
    devices: list[str]  # the taints, named after a resource that it requests, that admission may yet make it tolerate
    is_known: bool


class Exclusion(NamedTuple):
    """Nodes that a filter rules out."""

    nodes: Set[int]
    reason: str  # it follows a count of nodes
    is_passing: bool = False  # the nodes are unavailable only for now
    taint: str = ""
    overlaps: bool = False  # a node counts here though the exclusion before this one has it too


class NodeIndex:
    """A node is known by its position in the snapshot's list."""

    def __init__(self, listed: Sequence[Json], autoscaling: Autoscaling) -> None:
        self.matcher: Final = Nodes(listed, autoscaling)
        self.names: Final = [string(dig(node, "metadata", "name")) for node in listed]
        self.positions: Final = {name: at for at, name in enumerate(self.names)}
        self.labels: Final = [mapping(dig(node, "metadata", "labels")) for node in listed]
        self.all: Final = self.matcher.all
        self.cordoned: Final = {at for at, node in enumerate(listed) if dig(node, "spec", "unschedulable")}
        self.unready: Final = {at for at, node in enumerate(listed) if _is_unready(node)}
        self.taints: Final = self.matcher.by_taint
        self._taint_keys: Final = {taint[0] for taint in self.taints}

    def constraints_of(self, demand: PodDemand) -> Constraints:
        spec = demand.placement or {}
        affinity = {"nodeAffinity": dig(spec, "affinity", "nodeAffinity")}
        return Constraints(
            {"nodeSelector": spec.get("nodeSelector"), "affinity": affinity},
            [each for _, each in mappings(spec.get("tolerations"))],
            [] if demand.members else sorted(self._taint_keys & demand.request.keys()),
            demand.placement is not None,
        )

    def selected_by(self, selection: Json) -> set[int]:
        return self.matcher.eligible(selection | {"tolerations": [{"operator": "Exists"}]}, {})

    def by_domain(self, nodes: Set[int], keys: Sequence[str]) -> Mapping[tuple[str | None, ...], Set[int]]:
        """These nodes, by their values for all these labels."""
        domains: dict[tuple[str | None, ...], set[int]] = {}
        for at in nodes if keys else ():
            domains.setdefault(tuple(map(self.labels[at].get, keys)), set()).add(at)
        return domains if keys else {(): nodes}

    def exclusions(self, pod: Constraints) -> list[Exclusion]:
        return [each for run in FILTERS for each in run(pod, self) if each.nodes]

    def tally(self, exclusions: Iterable[Exclusion]) -> dict[str, int]:
        """As in kube-scheduler, a node counts under the first filter that excludes it."""
        counts: dict[str, int] = {}
        before = left = self.all
        for each in exclusions:
            before = before if each.overlaps else left
            if count := len(before & each.nodes):
                counts[each.reason] = counts.get(each.reason, 0) + count
            left -= each.nodes
        return counts


def _is_unready(node: Json) -> bool:
    conditions = mappings(dig(node, "status", "conditions"))
    return any(each.get("type") == "Ready" and each.get("status") != "True" for _, each in conditions)


def describe_selection(selection: Json) -> str:
    selector = listing(f"{plain(key)}={plain(value)}" for key, value in mapping(selection["nodeSelector"]).items())
    parts = [f"the nodeSelector {selector}" * bool(selector), "the node affinity" * bool(required_terms(selection))]
    return " and ".join(filter(None, parts))


def _node_unschedulable(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    return _unless_tolerated(pod, nodes.cordoned, ("node.kubernetes.io/unschedulable", "", "NoSchedule"))


def _node_not_ready(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    """The control plane may not have set the taint yet."""
    return _unless_tolerated(pod, nodes.unready, ("node.kubernetes.io/not-ready", "", "NoSchedule"))


def _taint_toleration(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    for taint, tainted in nodes.taints.items():
        if taint[0].startswith(PASSING_TAINTS) or (pod.is_known and taint[0] not in pod.devices):
            yield from _unless_tolerated(pod, tainted, taint)


def _node_affinity(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    if written := describe_selection(pod.selection):
        yield Exclusion(nodes.all - nodes.selected_by(pod.selection), f"outside {written}")


def _unless_tolerated(pod: Constraints, tainted: Set[int], taint: _Taint) -> Iterator[Exclusion]:
    key, value, effect = taint
    if any(tolerates(each, key, value, effect) for each in pod.tolerations):
        return
    if key.startswith(PASSING_TAINTS):
        condition = key.rpartition("/")[2]
        yield Exclusion(tainted, _STATES.get(condition, plain(condition)), is_passing=True, taint=key)
    else:
        written = f"{plain(key)}{f'={plain(value)}' * bool(value)}:{plain(effect)}"
        yield Exclusion(tainted, f"with the taint {written}", taint=written)


# In kube-scheduler's order.
FILTERS = (_node_unschedulable, _node_not_ready, _taint_toleration, _node_affinity)
