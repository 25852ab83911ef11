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

_VOLCANO_POD_GROUP = ("scheduling.volcano.sh", "PodGroup")


class ChargedApplication(NamedTuple):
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
        self.first_counts: Final = Counter(ref[:3] for ref in snapshot.objects)  # by group, kind and namespace
        self.created: Final[set[Ref]] = set()  # the objects that the files have added so far
        self._by_pod_group: Final[defaultdict[Ref, dict[Ref, Pod]]] = defaultdict(dict)
        for pod in self._pods.values():
            self._enter(pod, 1)
        self.first_under_quota: Final = {name: Counter(pods) for name, pods in self.under_quota.items()}
        groups = {ref: list(self._by_pod_group[ref].values()) for ref in self._objects if ref[:2] == _VOLCANO_POD_GROUP}
        self.volcano: Final = VolcanoQueues(self.index, groups)
        # These are counted now, and from then on kept up to date.
        self.ledger: Final = self.volcano.ledger
        self._on_all_nodes: Final = self.volcano.totals.usage

    @cached_property
    def users(self) -> list[User]:
        """Those who have pods on YuniKorn."""
        stated = {pod.template.submission[1] for pod in self._pods.values()}
        return sorted(set(filter(None, map(read_user, stated))))

    def application_of(self, pod: Pod) -> ChargedApplication | None:
        """Of a pod that was there from the start."""
        if pod.template.scheduler_name != YUNIKORN.scheduler_name:
            return None
        key = self.applications.application_of(pod)
        return ChargedApplication(key, self.applications.assignment(key))

    def add(self, pods: Sequence[Pod], application: ChargedApplication | None = None) -> None:
        """A bound pod takes the place of the pending one of its name."""
        for pod in pods:
            if pending := self._pods.get(pod.ref):
                self._enter(pending, -1)
            self._pods[pod.ref] = pod
            self._enter(pod, 1)
        self.placer.add(pods)
        self._count(pods, application, 1)

    def remove(self, pods: Sequence[Pod], application: ChargedApplication | None = None) -> None:
        for pod in pods:
            self._enter(self._pods[pod.ref], -1)
        self.placer.remove(pods)
        self._count(pods, application, -1)
        for pod in pods:
            del self._pods[pod.ref]

    def bind(self, demands: Sequence[PodDemand], placed: Sequence[Pod], application: ChargedApplication | None) -> None:
        self.add(placed, application)
        self.placer.note_guess(demands, placed)

    def _enter(self, pod: Pod, times: int) -> None:
        if pod.is_live and pod.ref.namespace in self.under_quota:
            self.under_quota[pod.ref.namespace][pod.template] += times
        if (group := volcano_group_of(pod)) and times > 0:
            self._by_pod_group[group][pod.ref] = pod
        elif group:
            del self._by_pod_group[group][pod.ref]

    def _count(self, pods: Sequence[Pod], application: ChargedApplication | None, times: int) -> None:
        charge = self.queue_usage.count if times > 0 else self.queue_usage.release
        for pod in (pod for pod in pods if pod.occupies_node):
            holder = self.index.root_owner(pod.ref)
            self._on_all_nodes.count(holder, pod.template.request, times)
            if application:
                charge(application.assignment, application.key, holder, pod.template.request)
        for group in dict.fromkeys(filter(None, map(volcano_group_of, pods))):
            self.volcano.update(group, list(self._by_pod_group[group].values()))

    def set_pod_group(self, ref: Ref, pod_group: Json | StoredObject | None, owner: Ref | None = None) -> None:
        """With None it goes."""
        if pod_group is None:
            self._objects.pop(ref, None)
        elif isinstance(pod_group, StoredObject):
            self._objects[ref] = pod_group
        else:
            body = json.dumps(pod_group).encode()
            self._objects[ref] = StoredObject(owner, self.snapshot.now, False, True, body, "", "", False, 0)
        if ref[:2] == _VOLCANO_POD_GROUP:
            self.volcano.update(ref, list(self._by_pod_group[ref].values()))


def volcano_group_of(pod: Pod) -> Ref | None:
    scheduler, name = pod.template.joined or ("", "")
    return Ref(*_VOLCANO_POD_GROUP, pod.ref.namespace, name) if scheduler == VOLCANO.name else None
