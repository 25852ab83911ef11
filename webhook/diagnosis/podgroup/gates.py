"""What holds one PodGroup back before any node is tried: Volcano's plugins, or coscheduling's check of minResources."""

from collections.abc import Sequence, Set
from typing import Final

from webhook.core.base.shapes import Json, dig
from webhook.core.k8s.resources import Resources
from webhook.core.model.gang import Gang
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.volcano import shares
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, request_of, total_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import of_rule
from webhook.diagnosis.podgroup import volcano_events
from webhook.diagnosis.podgroup.membership import Membership
from webhook.diagnosis.podgroup.volcano_eviction import why_nothing_is_evicted
from webhook.diagnosis.podgroup.volcano_queues import QueueRequest, VolcanoQueues
from webhook.diagnosis.snapshot.index import one_line
from webhook.diagnosis.snapshot.objects import Ref


class Gates:
    def __init__(
        self,
        membership: Membership,
        gang: Gang | None,
        pod_group: Json,
        is_held: bool,
        queues: VolcanoQueues,
        capacity: ClusterCapacity,
    ) -> None:
        self._membership: Final = membership
        self._gang: Final = gang
        self._queues: Final = queues
        self._capacity: Final = capacity
        self._is_volcano: Final = gang is not None and gang.gang_api.has_queues
        # The scheduler admits a group with no minResources at once.
        self._is_admitted: Final = not (is_held and dig(pod_group, "spec", "minResources"))
        self.minimum: Final = shares.minimum_of(pod_group) if self._is_volcano else _asked_by(gang)
        events = capacity.index.events_about(filter(None, [membership.pod_group]))
        self._said: Final = volcano_events.last_messages(pod_group, events, not is_held)

    def shortages(
        self, minimum: Resources, demands: Sequence[PodDemand], own: Set[Ref], lacks_nodes: bool
    ) -> list[Shortage]:
        if self._gang and self._is_volcano:
            wanted = shares.counted(total_of(demands)) if self._is_admitted else minimum
            request = QueueRequest(
                self._gang.queue or "", self._is_admitted, wanted, demands, own, self._said, lacks_nodes
            )
            return self._queues.shortages(request, self._capacity)
        if self._membership.scheduler is not COSCHEDULING or self._membership.pod_group is None:
            return []
        totals, bound = self._queues.totals, request_of(pod for pod in self._membership.pods if pod.occupies_node)
        found = totals.too_small(minimum) or totals.too_full(shares.surplus(minimum, bound), own)
        return [found] if found else []

    def with_eviction_notes(self, cause: Cause) -> Cause:
        ref, contention = self._membership.pod_group, cause.contention
        if not (self._is_volcano and ref and contention):
            return cause
        ledger = self._queues.ledger
        notes = why_nothing_is_evicted(ledger.groups[ref], self._is_admitted, contention, ledger, self._queues.config)
        return cause._replace(details=(*cause.details, *notes))

    def refused_by_quota(self) -> Cause | None:
        """Volcano's plugin resourcequota is taken at its word."""
        if not self._said.blames_quota:
            return None
        quoted = one_line(self._said.refusal)
        fact = f'a ResourceQuota has too little left for its minResources: "{quoted}"'
        return Cause(of_rule("exceeds-quota"), fact, "Wait for room, or raise the quota", quoted=quoted)


def _asked_by(gang: Gang | None) -> Resources:
    return {name: amount for name, amount in ((gang and gang.ask) or {}).items() if name != "pods" and amount > 0}
