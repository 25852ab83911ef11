"""All nodes as one sum, which is how a minResources is checked. Cordoned and tainted nodes count too."""

from collections.abc import Set
from functools import cached_property
from typing import Final

from webhook.core.base.shapes import dig
from webhook.core.k8s.nodes import Nodes
from webhook.core.k8s.resources import Resources, describe, spell, summed
from webhook.diagnosis.capacity.usage import Shortage, UsageByHolder, describe_use, exceeding, wait_for
from webhook.diagnosis.causes.cause import Cause, Contention
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Ref

CLUSTER = "the cluster"


class ClusterTotals:
    def __init__(self, index: Index) -> None:
        self._index: Final = index
        self.is_known: Final = bool(index.snapshot.nodes)

    @cached_property
    def allocatable(self) -> Resources:
        return summed(Nodes(self._index.snapshot.nodes).allocatable)

    @cached_property
    def usage(self) -> UsageByHolder:
        """By the pods of every scheduler."""
        snapshot, usage = self._index.snapshot, UsageByHolder()
        nodes = {dig(node, "metadata", "name") for node in snapshot.nodes}
        for pod in snapshot.pods.values():
            if pod.occupies_node and pod.node in nodes:
                usage.count(self._index.root_owner(pod.ref), pod.template.request)
        return usage

    def ceilings(self, wanted: Resources) -> Resources:
        """A resource that no node has is 0. Empty where the nodes are unseen."""
        return {name: self.allocatable.get(name, 0) for name in wanted} if self.is_known else {}

    def too_small(self, minimum: Resources) -> Shortage | None:
        uses = exceeding({}, minimum, self.ceilings(minimum))
        if not uses:
            return None
        name, _, most, wanted = uses[0]
        fact = f"its minResources has {describe({name: wanted})}, but all nodes together have {spell(name, most)}"
        return Shortage(Cause(NO_NODE_FITS, fact, "Ask for less, or add nodes"), -1)

    def too_full(self, minimum: Resources, own: Set[Ref]) -> Shortage | None:
        uses = exceeding(self.usage.total, minimum, self.ceilings(minimum))
        return full_for_minimum(self.usage.contention(CLUSTER, uses, own)) if uses else None


def full_for_minimum(contention: Contention) -> Shortage:
    fact = describe_use(contention, "its minResources")
    return Shortage(Cause(NODES_FULL, fact, f"{wait_for(contention)}, or add nodes", contention), 0)
