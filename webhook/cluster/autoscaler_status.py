"""The ConfigMap in which the cluster autoscaler reports on its node groups."""

from typing import NamedTuple

from webhook.cluster.extracts import parse_time
from webhook.core.base.shapes import dig, integer, mappings, string
from webhook.core.k8s.node_pools import NodeGroup
from webhook.yamltext import values

NAME = "cluster-autoscaler-status"
_STALE_SECONDS = 3600  # it writes every 10 s, and leaves the ConfigMap behind if it is killed


class AutoscalerStatus(NamedTuple):
    written: float | None
    groups: tuple[NodeGroup, ...]

    def is_current(self, now: float) -> bool:
        return self.written is None or now - self.written < _STALE_SECONDS


def read_status(text: str) -> AutoscalerStatus:
    """Before release 1.30 the text is prose, which tells only that the autoscaler is there."""
    status = values.first_document(text)
    groups = [
        NodeGroup(
            string(each.get("name")),
            integer(dig(each, "health", "cloudProviderTarget")) or 0,
            integer(dig(each, "health", "maxSize")),
            string(dig(each, "scaleUp", "status")),
            string(dig(each, "scaleUp", "backoffInfo", "errorMessage")),
        )
        for _, each in mappings(dig(status, "nodeGroups"))
    ]
    return AutoscalerStatus(parse_time(string(dig(status, "clusterWide", "health", "lastProbeTime"))), tuple(groups))
