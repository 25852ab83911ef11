"""What keeps Volcano's queues from admitting a PodGroup, or from giving its pods nodes."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Final

from webhook.core import engine
from webhook.core.base.shapes import dig
from webhook.core.model.gang import Gang
from webhook.diagnosis.capacity.queues import QueueUsage
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, demand
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref


class VolcanoQueues:
    def __init__(self, index: Index, pods_by_pod_group: Mapping[Ref, Sequence[Pod]]) -> None:
        self._reported: Final = index.snapshot.allocated
        self._bound: Final = QueueUsage()
        self._admitted: Final = QueueUsage()  # also counts the PodGroups that are admitted, and have no pod bound
        for ref, pods in pods_by_pod_group.items():
            gangs = engine.gangs_of(index.workloads([ref])[0], index.snapshot.context)
            assignment = gangs[0].assignment if gangs else None
            if assignment is None or not assignment.limits:
                continue
            bound = [pod for pod in pods if pod.occupies_node]
            for pod in bound:
                for usage in (self._bound, self._admitted):
                    usage.count(assignment, ref, index.root_owner(pod.ref), pod.template.request)
            if not bound and dig(index.read(ref), "status", "phase") == "Inqueue":
                self._admitted.count(assignment, ref, index.root_owner(ref), gangs[0].ask or {})

    def shortages(
        self, gang: Gang, demands: Sequence[PodDemand], own: Set[Ref], is_admitted: bool
    ) -> Iterator[Shortage | None]:
        # A queue admits a gang by its minResources, which may be more than its first pods ask for.
        asked = [demand(1, gang.ask, None)] if gang.ask and not is_admitted else demands
        usage, limits = (
            self._bound if is_admitted else self._admitted,
            gang.assignment.limits if gang.assignment else (),
        )
        # Of two sure limits, the one higher in the tree is reported.
        for limit in [each for each in reversed(limits) if not each.doubt] + [each for each in limits if each.doubt]:
            yield usage.shortage(limit, asked, asked, own, self._reported.get(limit.key.name, {}))
