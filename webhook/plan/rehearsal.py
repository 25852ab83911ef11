"""A copy of the cluster, in which the gangs of the files take their room one after another."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.access import User, read_user
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.placer import Rival
from webhook.diagnosis.capacity.usage import PodDemand
from webhook.diagnosis.podgroup.volcano_queues import VolcanoQueues
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot, StoredObject, Template
from webhook.diagnosis.yunikorn.applications import Applications

VOLCANO_POD_GROUP = ("scheduling.volcano.sh", "PodGroup")


class Application(NamedTuple):
    """What YuniKorn charges a pod to."""

    key: str
    assignment: QueueAssignment | None


class Rehearsal:
    def __init__(self, snapshot: Snapshot, arrivals: Sequence[Pod]) -> None:
        """`arrivals` are pending pods that come with the gangs, and belong to none."""
        self._pods: Final = {**snapshot.pods, **{pod.ref: pod for pod in arrivals}}
        self._objects: Final = dict(snapshot.objects)
        self.snapshot: Final = snapshot._replace(pods=self._pods, objects=self._objects)
        self.index: Final = Index(self.snapshot)
        self.capacity: Final = ClusterCapacity(self.index)
        self.placer: Final = self.capacity.nodes.placer
        self.applications: Final = Applications(self.capacity)
        self.queue_usage: Final = self.applications.queue_usage
        self.reserving: Final[list[Rival]] = []  # YuniKorn's pending pods, for which it may hold nodes
        self.under_quota: Final[dict[str, Counter[Template]]] = {name: Counter() for name in snapshot.quotas}
        self._by_pod_group: Final[defaultdict[Ref, dict[Ref, Pod]]] = defaultdict(dict)
        self._volcano: VolcanoQueues | None = None
        for pod in self._pods.values():
            self._enter(pod, 1)
        self.first_under_quota: Final = {name: Counter(pods) for name, pods in self.under_quota.items()}

    @cached_property
    def users(self) -> list[User]:
        """Those who have pods on YuniKorn."""
        stated = {pod.template.submission[1] for pod in self._pods.values()}
        return sorted(set(filter(None, map(read_user, stated))))

    def application_of(self, pod: Pod) -> Application | None:
        """Of a pod that was there from the start."""
        if pod.template.scheduler_name != YUNIKORN.scheduler_name:
            return None
        key = self.applications.application_of(pod)
        return Application(key, self.applications.assignment(key))

    def add(self, pods: Sequence[Pod], application: Application | None = None) -> None:
        """A bound pod takes the place of the pending one of its name."""
        for pod in pods:
            if earlier := self._pods.get(pod.ref):
                self._enter(earlier, -1)
            self._pods[pod.ref] = pod
            self._enter(pod, 1)
            if application and pod.occupies_node:
                holder = self.index.root_owner(pod.ref)
                self.queue_usage.count(application.assignment, application.key, holder, pod.template.request)
        self.placer.add(pods)

    def remove(self, pods: Sequence[Pod], application: Application | None = None) -> None:
        self.placer.remove(pods)
        for pod in pods:
            if application and pod.occupies_node:
                holder = self.index.root_owner(pod.ref)
                self.queue_usage.release(application.assignment, application.key, holder, pod.template.request)
        for pod in pods:
            self._enter(self._pods.pop(pod.ref), -1)

    def bind(self, demands: Sequence[PodDemand], placed: Sequence[Pod], application: Application | None) -> None:
        self.add(placed, application)
        self.placer.note_guess(demands, placed)

    def _enter(self, pod: Pod, times: int) -> None:
        if pod.is_live and pod.ref.namespace in self.under_quota:
            self.under_quota[pod.ref.namespace][pod.template] += times
        if (joined := pod.template.joined) and joined[0] == VOLCANO.name:
            members = self._by_pod_group[Ref(*VOLCANO_POD_GROUP, pod.ref.namespace, joined[1])]
            if times > 0:
                members[pod.ref] = pod
            else:
                del members[pod.ref]
            self._volcano = None
        elif pod.node:
            self._volcano = None

    def set_pod_group(self, ref: Ref, pod_group: Json | StoredObject | None, owner: Ref | None = None) -> None:
        """With None it goes."""
        self._volcano = None
        if pod_group is None:
            self._objects.pop(ref, None)
        elif isinstance(pod_group, StoredObject):
            self._objects[ref] = pod_group
        else:
            body = json.dumps(pod_group).encode()
            self._objects[ref] = StoredObject(owner, self.snapshot.now, False, True, body, "", "", False, 0)

    @property
    def volcano(self) -> VolcanoQueues:
        if self._volcano is None:
            groups = [ref for ref in self._objects if ref[:2] == VOLCANO_POD_GROUP]
            self._volcano = VolcanoQueues(self.index, {ref: list(self._by_pod_group[ref].values()) for ref in groups})
        return self._volcano
