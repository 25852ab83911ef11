"""The pods of a PodGroup that count now. Volcano also counts those that succeeded in an earlier wave or run."""

from typing import Final

from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.podgroup.membership import Membership, PodGroups
from webhook.diagnosis.podgroup.state import PodGroupState
from webhook.diagnosis.snapshot.objects import Pod


class Attempt:
    def __init__(self, membership: Membership, pod_groups: PodGroups, capacity: ClusterCapacity) -> None:
        self.membership: Final = membership
        self.pod_groups: Final = pod_groups
        self.capacity: Final = capacity
        self.index: Final = capacity.index
        self.snapshot: Final = capacity.index.snapshot
        self.state: Final = PodGroupState(membership, pod_groups, capacity)
        first = next((pod for pod in membership.pods if pod.is_live), None)
        self.bound: Final = [pod for pod in self.state.bound if not (first and _ended_before(pod, first))]
        # Coscheduling does not see pods that have succeeded.
        counted = [pod for pod in self.state.bound if pod.is_live or membership.scheduler is not COSCHEDULING]
        self.present: Final = len(counted) + len(self.state.pending)
        self.has_too_few: Final = self.present < self.state.needed

    @property
    def has_ended(self) -> bool:
        membership, objects = self.membership, self.snapshot.objects
        if any(pod.is_live for pod in membership.pods):
            return False
        finished = {ref for ref in membership.sources if ref not in objects or objects[ref].has_finished}
        # A PodGroup's own phase counts only if it has no workload: coscheduling sets it from any namespace's pods.
        is_over = bool(finished) and finished >= set(membership.declarers)
        return is_over or bool(self.bound)

    @property
    def start(self) -> float:
        """Of its present wait."""
        if self.state.bound and self.state.pending:
            return self.state.pending[0].created
        stored = self.snapshot.objects.get(self.membership.sources[0])
        return min([pod.created for pod in self.membership.pods] + [stored.created if stored else self.snapshot.now])

    @property
    def was_seen(self) -> bool:
        """Whether a scheduler has bound, or tried to bind, any of its pods."""
        return any(pod.node or pod.decided for pod in self.membership.pods)


def _ended_before(pod: Pod, first: Pod) -> bool:
    """Times are in whole seconds, and a pod may not say when it ended."""
    return not pod.is_live and pod.created < first.created and (pod.ended or 0) <= first.created
