"""Why a node is closed to some pods, however empty it is. The filters are named after kube-scheduler's plugins."""

from collections.abc import Iterator, Sequence, Set
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.text import listing, plain
from webhook.core.k8s.nodes import PASSING_TAINTS, Nodes
from webhook.core.k8s.placement import required_terms, tolerates
from webhook.diagnosis.capacity.usage import PodDemand
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_UNAVAILABLE, CauseType

_CORRECT_PLACEMENT = "Correct its placement, or add such nodes"
_STATES = {"unschedulable": "cordoned", "not-ready": "not ready"}
_Taint = tuple[str, str, str]  # key, value and effect


class Constraints(NamedTuple):
    """All that the filters read of a pod. Pods with equal constraints are filtered only once."""

    selection: Json  # its nodeSelector and required node affinity, as a pod spec
    tolerations: list[Json]
    devices: list[str]  # the resources that it requests, and after which a taint is named
    is_known: bool


class Exclusion(NamedTuple):
    """Nodes that a filter rules out."""

    nodes: Set[int]
    cause: CauseType
    reason: str  # the state of nodes that are unavailable for now; otherwise what to say if no other node is left
    remediation: str = ""


class NodeIndex:
    """A node is known by its position in the snapshot's list."""

    def __init__(self, listed: Sequence[Json]) -> None:
        self.matcher: Final = Nodes(listed)
        self.names: Final = [string(dig(node, "metadata", "name")) for node in listed]
        self.all: Final = frozenset(range(len(listed)))
        self.cordoned: Final = {at for at, node in enumerate(listed) if dig(node, "spec", "unschedulable")}
        self.unready: Final = {at for at, node in enumerate(listed) if _is_unready(node)}
        self.taints: Final[list[tuple[int, _Taint]]] = [
            (at, (string(each.get("key")), string(each.get("value")), string(each.get("effect"))))
            for at, node in enumerate(listed)
            for _, each in mappings(dig(node, "spec", "taints"))
        ]
        self._taint_keys: Final = {taint[0] for _, taint in self.taints}

    def constraints_of(self, demand: PodDemand) -> Constraints:
        spec = demand.placement or {}
        affinity = {"nodeAffinity": dig(spec, "affinity", "nodeAffinity")}
        return Constraints(
            {"nodeSelector": spec.get("nodeSelector"), "affinity": affinity},
            [each for _, each in mappings(spec.get("tolerations"))],
            sorted(self._taint_keys & demand.request.keys()),
            demand.placement is not None,
        )


def _is_unready(node: Json) -> bool:
    conditions = mappings(dig(node, "status", "conditions"))
    return any(each.get("type") == "Ready" and each.get("status") != "True" for _, each in conditions)


def _node_affinity(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    matching = nodes.matcher.eligible(pod.selection | {"tolerations": [{"operator": "Exists"}]}, {})
    selector = listing(f"{plain(key)}={plain(value)}" for key, value in mapping(pod.selection["nodeSelector"]).items())
    parts = [f"the nodeSelector {selector}" * bool(selector), "the node affinity" * bool(required_terms(pod.selection))]
    reason = f"no node matches {' and '.join(filter(None, parts))} of its pods"
    yield Exclusion(nodes.all - matching, NO_NODE_FITS, reason, _CORRECT_PLACEMENT)


def _taint_toleration(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    if pod.is_known:
        tolerated = nodes.matcher.eligible({"tolerations": pod.tolerations}, dict.fromkeys(pod.devices, 1))
        reason = "every node that its pods may select has a taint that they do not tolerate"
        yield Exclusion(nodes.all - tolerated, NO_NODE_FITS, reason, _CORRECT_PLACEMENT)


def _node_unschedulable(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    return _unless_tolerated(pod, nodes.cordoned, ("node.kubernetes.io/unschedulable", "", "NoSchedule"))


def _node_not_ready(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    """The control plane may not have set the taint yet."""
    return _unless_tolerated(pod, nodes.unready, ("node.kubernetes.io/not-ready", "", "NoSchedule"))


def _node_condition_taints(pod: Constraints, nodes: NodeIndex) -> Iterator[Exclusion]:
    for at, taint in nodes.taints:
        if taint[0].startswith(PASSING_TAINTS) and taint[2] != "PreferNoSchedule":
            yield from _unless_tolerated(pod, {at}, taint)


def _unless_tolerated(pod: Constraints, tainted: Set[int], taint: _Taint) -> Iterator[Exclusion]:
    if not any(tolerates(each, *taint) for each in pod.tolerations):
        condition = taint[0].rpartition("/")[2]
        yield Exclusion(tainted, NODES_UNAVAILABLE, _STATES.get(condition, plain(condition)))


# A node is reported under the first filter that excludes it.
FILTERS = (_node_affinity, _taint_toleration, _node_unschedulable, _node_not_ready, _node_condition_taints)
