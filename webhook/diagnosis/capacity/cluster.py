"""The capacity that all gangs of one snapshot share."""

from functools import cached_property
from typing import Final

from webhook.diagnosis.capacity.nodes import NodeCapacity
from webhook.diagnosis.capacity.quotas import QuotaUsage
from webhook.diagnosis.snapshot.index import Index


class ClusterCapacity:
    def __init__(self, index: Index) -> None:
        self.index: Final = index
        self.quotas: Final = QuotaUsage(index.snapshot)

    @cached_property
    def nodes(self) -> NodeCapacity:
        """Counted only if a gang waits."""
        return NodeCapacity(self.index)
