"""The capacity that all gangs of one snapshot share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Final

from webhook.diagnosis.autoscalers.shortfall import Shortfall, Unplaced
from webhook.diagnosis.autoscalers.verdict import MARKED_SCHEDULABLE, NOT_ADMITTED, verdict
from webhook.diagnosis.capacity.nodes import NodeCapacity
from webhook.diagnosis.capacity.quotas import QuotaUsage
from webhook.diagnosis.capacity.usage import PodDemand, demands_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL, NODES_UNAVAILABLE, POD_CONSTRAINT
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod

_CURED_BY_NODES = (NO_NODE_FITS, NODES_FULL, NODES_UNAVAILABLE, POD_CONSTRAINT)


class ClusterCapacity:
    def __init__(self, index: Index) -> None:
        self.index: Final = index
        self.quotas: Final = QuotaUsage(index.snapshot)

    @cached_property
    def nodes(self) -> NodeCapacity:
        """Counted only if a gang waits."""
        return NodeCapacity(self.index)

    def with_autoscaler(
        self, cause: Cause, demands: Sequence[PodDemand], pods: Sequence[Pod], unadmitted: bool = False
    ) -> Cause:
        """`pods` are its pending ones. `unadmitted` says that Volcano holds it back for want of room in the cluster."""
        if not unadmitted and cause.type not in _CURED_BY_NODES:
            return cause
        snapshot, nodes = self.index.snapshot, self.nodes
        unplaced = [
            Unplaced(count, each.request, each.placement, nodes.has_node_for(each))
            for each in demands
            if snapshot.nodes and (count := nodes.unplaced(each))
        ]
        marked = [pod for pod in pods if pod.reason == "Unschedulable"]
        hidden_by = None
        # New nodes are no cure for a gang that the present ones would hold.
        if unadmitted and not nodes.fit(demands):
            hidden_by = NOT_ADMITTED
        elif (
            unplaced
            and any(pod.reason == "Schedulable" for pod in pods)
            and nodes.fit(demands_of(marked, snapshot.context))
        ):
            hidden_by = MARKED_SCHEDULABLE
        events = self.index.events_about(pod.ref for pod in pods)
        return verdict(Shortfall(cause, unplaced, events, snapshot.now, bool(marked)), hidden_by, snapshot)
