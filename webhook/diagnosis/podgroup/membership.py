"""The live PodGroups, with the pods and the workloads that belong to each."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from typing import Final, NamedTuple

from webhook.core.kinds.registry import KINDS
from webhook.core.model.scheduler import Scheduler
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.diagnosis.podgroup.volcano_queues import VolcanoQueues
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref

_Key = tuple[str, str, str]  # the scheduler, the namespace and the name


class Membership(NamedTuple):
    """One PodGroup, which may be missing, with its pods and their workloads."""

    scheduler: Scheduler
    name: str  # of its PodGroup; empty where none is named yet
    pod_group: Ref | None  # None where it does not exist
    pods: Sequence[Pod]
    declarers: Sequence[Ref]  # the workloads

    @property
    def sources(self) -> list[Ref]:
        return [*filter(None, [self.pod_group]), *self.declarers]


def is_pod_group(ref: Ref) -> bool:
    return ref.kind == "PodGroup" and ref.registered is not None


def pod_group_kinds(scheduler: Scheduler) -> list[tuple[str, str]]:
    return [key for key, kind in KINDS.items() if kind.name == "PodGroup" and scheduler in kind.schedulers]


class PodGroups:
    def __init__(self, index: Index) -> None:
        self._index: Final = index
        self._objects: Final[dict[_Key, Ref]] = {
            (kind.schedulers[0].name, ref.namespace, ref.name): ref
            for ref in index.snapshot.objects
            if is_pod_group(ref) and (kind := ref.registered)
        }
        self._pods: Final[dict[_Key, list[Pod]]] = {}
        for pod in index.snapshot.pods.values():
            if joined := pod.template.joined:
                self._pods.setdefault((joined[0], pod.ref.namespace, joined[1]), []).append(pod)

    def unjoined_in(self, namespace: str) -> list[str]:
        """The first of the PodGroups that no pod names."""
        unjoined = (key[2] for key in self._objects if key[1] == namespace and key not in self._pods)
        return list(islice(unjoined, 100))

    def memberships(self, namespace: str | None, podless: Collection[Ref]) -> list[Membership]:
        """`podless` are the workloads that may name a PodGroup, but have no pods to show it."""
        index, joiners = self._index, self._joiners(podless)
        memberships = []
        for key in dict.fromkeys((*self._objects, *self._pods, *joiners)):
            if namespace in (None, key[1]):
                ref = self._objects.get(key)
                pods = [pod for pod in self._pods.get(key, ()) if not pod.is_terminating]
                pods.sort(key=lambda pod: (pod.created, pod.ref))
                sources = [*([ref] if ref else []), *(pod.ref for pod in pods), *joiners.get(key, ())]
                declarers = [each for each in dict.fromkeys(map(index.declarer, sources)) if each != ref]
                # A second run may use the PodGroup of one that has finished.
                stored = index.snapshot.objects
                declarers = [
                    each for each in declarers if each not in stored or not stored[each].has_finished
                ] or declarers
                memberships.append(Membership(SCHEDULERS[key[0]], key[2], ref, pods, declarers))
        return memberships

    def _joiners(self, podless: Collection[Ref]) -> dict[_Key, list[Ref]]:
        joiners: dict[_Key, list[Ref]] = {}
        for ref in podless:
            pod_sets = [pod_set for workload in self._index.workloads([ref]) for pod_set in workload.pod_sets]
            for scheduler in SCHEDULERS.values():
                for name in {name for pod_set in pod_sets for name in scheduler.joined(pod_set)}:
                    joiners.setdefault((scheduler.name, ref.namespace, name), []).append(ref)
        return joiners

    @cached_property
    def queues(self) -> VolcanoQueues:
        return VolcanoQueues(self._index, {ref: self._pods.get(key, ()) for key, ref in self._objects.items()})
