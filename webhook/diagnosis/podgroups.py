"""The live PodGroups, with the pods and the workloads that belong to each."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from typing import Final, NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import dig
from webhook.core.kinds.registry import KINDS
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.model.scheduler import Scheduler
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.diagnosis.facts import Pod, Ref
from webhook.diagnosis.index import Index
from webhook.diagnosis.queues import Ledger

_Key = tuple[str, str, str]  # the scheduler, the namespace and the name


class Party(NamedTuple):
    """What waits, or runs, under one minimum."""

    scheduler: Scheduler
    name: str  # of its PodGroup; empty where none is named yet
    pod_group: Ref | None  # None where it does not exist
    pods: Sequence[Pod]
    declarers: Sequence[Ref]  # the workloads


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

    def parties(self, namespace: str | None, podless: Collection[Ref]) -> list[Party]:
        """`podless` are the workloads that may name a PodGroup, but have no pods to show it."""
        index, joiners = self._index, self._joiners(podless)
        parties = []
        for key in dict.fromkeys((*self._objects, *self._pods, *joiners)):
            if namespace in (None, key[1]):
                ref = self._objects.get(key)
                pods = sorted((pod for pod in self._pods.get(key, ()) if not pod.is_terminating), key=_arrival)
                sources = [*([ref] if ref else []), *(pod.ref for pod in pods), *joiners.get(key, ())]
                declarers = [each for each in dict.fromkeys(map(index.declarer, sources)) if each != ref]
                parties.append(Party(SCHEDULERS[key[0]], key[2], ref, pods, declarers))
        return parties

    def _joiners(self, podless: Collection[Ref]) -> dict[_Key, list[Ref]]:
        joiners: dict[_Key, list[Ref]] = {}
        for ref in podless:
            pod_sets = [pod_set for workload in self._index.workloads([ref]) for pod_set in workload.pod_sets]
            for scheduler in SCHEDULERS.values():
                for name in {name for pod_set in pod_sets for name in scheduler.joined(pod_set)}:
                    joiners.setdefault((scheduler.name, ref.namespace, name), []).append(ref)
        return joiners

    @cached_property
    def ledgers(self) -> tuple[Ledger, Ledger]:
        """What is bound; and that with the gangs that a queue has admitted, against which it admits others."""
        index, bound, admitted = self._index, Ledger(), Ledger()
        for key, ref in self._objects.items():
            gangs = engine.gangs_of(index.workloads([ref])[0], index.snapshot.context)
            assignment: QueueAssignment | None = gangs[0].assignment if gangs else None
            if assignment is None or not assignment.limits:
                continue
            holding = [pod for pod in self._pods.get(key, ()) if pod.holds_room]
            for pod in holding:
                for ledger in (bound, admitted):
                    ledger.count(assignment, ref, index.top(pod.ref), pod.template.request)
            if not holding and dig(index.read(ref), "status", "phase") == "Inqueue":
                admitted.count(assignment, ref, index.top(ref), gangs[0].ask or {})
        return bound, admitted


def _arrival(pod: Pod) -> tuple[float, Ref]:
    return pod.created, pod.ref
