"""One snapshot of the nodes, indexed so that a group is tested against all of them at once."""

from collections.abc import Iterable, Sequence

from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.k8s.node_pools import Autoscaling
from webhook.core.k8s.placement import expressions, hard_taints, required_terms, satisfies, tolerates
from webhook.core.k8s.resources import Resources, read_resources

# The control plane and autoscalers set these while a node starts, drains or is short of something.
PASSING_TAINTS = (
    *("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "readiness.k8s.io/"),
    *("karpenter.sh/disrupted", "karpenter.sh/unregistered"),
    *("ToBeDeletedByClusterAutoscaler", "startup-taint.cluster-autoscaler.kubernetes.io/"),
)
_NAME = "metadata.name"


class Nodes:
    def __init__(self, nodes: Iterable[Json] = (), autoscaling: Autoscaling | None = None) -> None:
        """Unpickling a compiled class calls this with no arguments."""
        self.autoscaling = autoscaling or Autoscaling()
        self.allocatable: list[Resources] = []
        self._by_label: dict[str, dict[str, set[int]]] = {}
        self._by_field: dict[str, dict[str, set[int]]] = {_NAME: {}}
        self.by_taint: dict[tuple[str, str, str], set[int]] = {}
        for index, node in enumerate(nodes):
            self.allocatable.append(read_resources(dig(node, "status", "allocatable")))
            self._by_field[_NAME][string(dig(node, "metadata", "name"))] = {index}
            for key, value in mapping(dig(node, "metadata", "labels")).items():
                self._by_label.setdefault(key, {}).setdefault(value, set()).add(index)
            for taint in hard_taints(node):
                self.by_taint.setdefault(taint, set()).add(index)
        self.all = frozenset(range(len(self.allocatable)))

    def eligible(self, holder: Json | None, request: Resources) -> set[int]:
        """The nodes that a pod spec or a task group allows: all of them where it is unknown."""
        allowed = set(self.all)
        if holder is None:
            return allowed
        for key, value in mapping(holder.get("nodeSelector")).items():
            allowed &= self._by_label.get(key, {}).get(string(value), set())
        if terms := required_terms(holder):
            allowed &= set().union(*map(self._matching, terms))
        tolerations = mappings(holder.get("tolerations"))
        for taint, tainted in self.by_taint.items():
            # The API server may add a toleration for a device that the pod asks for.
            is_lasting = not taint[0].startswith(PASSING_TAINTS) and taint[0] not in request
            if is_lasting and not any(tolerates(toleration, *taint) for _, toleration in tolerations):
                allowed -= tainted
        return allowed

    def domains(self, key: str) -> dict[str, set[int]]:
        """The nodes that have this label, by its value."""
        return self._by_label.get(key, {})

    def _matching(self, term: Json) -> set[int]:
        requirements = [(self._by_label, each) for each in expressions(term)]
        requirements += [(self._by_field, each) for each in expressions(term, "matchFields")]
        matching = set(self.all) if requirements else set()
        for index, (key, operator, values) in requirements:
            absent_passes = satisfies(None, operator, values)
            unlike_absent = set().union(
                *(
                    nodes
                    for value, nodes in index.get(key, {}).items()
                    if satisfies(value, operator, values) != absent_passes
                )
            )
            matching = matching - unlike_absent if absent_passes else matching & unlike_absent
        return matching

    def room(self, nodes: Iterable[int], request: Resources, wanted: int, free: Sequence[Resources] = ()) -> int:
        """How many such pods the nodes would hold, up to about `wanted`. They are empty unless `free` is given."""
        needs = [(name, amount) for name, amount in request.items() if amount > 0 and name != "pods"]
        room = 0
        for index in nodes:
            allocatable = (free or self.allocatable)[index]
            held = allocatable.get("pods", wanted)
            for name, amount in needs:
                held = min(held, allocatable.get(name, 0) // amount)
            room += held
            if room >= wanted:
                break
        return room

    def total(self, nodes: Iterable[int], resource: str) -> int:
        return sum(self.allocatable[index].get(resource, 0) for index in nodes)
