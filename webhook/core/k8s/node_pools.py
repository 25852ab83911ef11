"""The nodes that an autoscaler could add: Karpenter's NodePools, and the cluster autoscaler's node groups."""

from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.text import listing, quote
from webhook.core.k8s.placement import (
    Requirement,
    expressions,
    hard_taints,
    having_labels,
    required_terms,
    satisfies,
    tolerates,
)
from webhook.core.k8s.resources import Resources, readable_resources

POOL_LABEL = "karpenter.sh/nodepool"
# Labels of these domains come with the machine, so a pool that does not mention one may still provide it.
_MACHINE_DOMAINS = (
    "kubernetes.io",
    "k8s.io",
    "karpenter.",
    "k8s.aws",
    "amazonaws.com",
    "azure.com",
    "gke.io",
    "google.com",
)


class NodePool(NamedTuple):
    """One of Karpenter's NodePools. It does not say how large its nodes will be."""

    name: str
    requirements: list[Requirement]
    taints: list[tuple[str, str, str]]
    limits: Resources
    used: Resources
    fault: str  # why it is not ready, if it is not

    def may_serve(self, holder: Json | None, request: Resources) -> bool:
        """Whether its nodes may be open to a pod spec or a task group."""
        if holder is None:
            return True
        tolerations = [each for _, each in mappings(holder.get("tolerations"))]
        for key, value, effect in self.taints:
            if key not in request and not any(tolerates(each, key, value, effect) for each in tolerations):
                return False
        selector = having_labels(holder.get("nodeSelector"))
        terms = [expressions(term) for term in required_terms(holder)] or [[]]
        return any(all(self._may_meet(each) for each in selector + term) for term in terms)

    def _may_meet(self, wanted: Requirement) -> bool:
        key = wanted[0]
        own = [each for each in self.requirements if each[0] == key]
        if not own:
            comes_with_machine = any(domain in key.rpartition("/")[0] for domain in _MACHINE_DOMAINS)
            return comes_with_machine or satisfies(None, wanted[1], wanted[2])
        both = [*own, wanted]
        named = [each[2] for each in both if each[1] == "In"]
        return not named or any(all(satisfies(value, each[1], each[2]) for each in both) for value in named[0])


def read_node_pool(pool: Json) -> NodePool:
    name, template = string(dig(pool, "metadata", "name")), mapping(dig(pool, "spec", "template"))
    labels = mapping(dig(template, "metadata", "labels")) | {POOL_LABEL: name}
    faults = [
        string(each.get("message") or each.get("reason")) or "no reason given"
        for _, each in mappings(dig(pool, "status", "conditions"))
        if each.get("type") == "Ready" and each.get("status") == "False"
    ]
    return NodePool(
        name,
        having_labels(labels) + expressions(mapping(template.get("spec")), "requirements"),
        hard_taints(template),
        readable_resources(dig(pool, "spec", "limits")),
        readable_resources(dig(pool, "status", "resources")),
        faults[0] if faults else "",
    )


class NodeGroup(NamedTuple):
    """One of the cluster autoscaler's node groups. Its status gives neither the labels nor the size of its nodes."""

    name: str
    target: int
    max_size: int | None
    scale_up: str  # such as InProgress or Backoff
    error: str

    @property
    def is_at_maximum(self) -> bool:
        return self.max_size is not None and self.target >= self.max_size


class Autoscaling(NamedTuple):
    pools: tuple[NodePool, ...] = ()
    groups: tuple[NodeGroup, ...] = ()
    has_cluster_autoscaler: bool = False  # an older one lists no groups that can be read
    is_unseen: bool = False  # there may be an autoscaler that could not be read

    def pools_for(self, holder: Json | None, request: Resources) -> list[NodePool]:
        return [pool for pool in self.pools if pool.may_serve(holder, request)]

    def for_no_node(self, holder: Json | None, request: Resources) -> str:
        """The remediation where no present node matches. The placement is right if its pool is merely at zero."""
        if pools := [quote(each.name) for each in self.pools_for(holder, request)]:
            return f"Check that Karpenter adds such nodes from the NodePool {listing(pools, 2)}"
        if empty := [quote(each.name) for each in self.groups if not each.target]:
            return f"Check that a node group that is at zero ({listing(empty, 2)}) would have such nodes"
        if self.is_unseen or (self.has_cluster_autoscaler and not self.groups):
            return "Unless an autoscaler adds such nodes, add them or select others"
        return "Correct its placement, or add such nodes"
