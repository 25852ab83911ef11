"""Finds the gangs in a snapshot, and diagnoses each."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Final

from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.deadlocks import Deadlocks
from webhook.diagnosis.causes.cause import choose
from webhook.diagnosis.causes.common import suspended
from webhook.diagnosis.causes.reports import gang_name
from webhook.diagnosis.causes.status import WORST_FIRST, Diagnosis, GangStatus
from webhook.diagnosis.podgroup.diagnoser import diagnose_pod_group
from webhook.diagnosis.podgroup.membership import Membership, PodGroups, is_pod_group
from webhook.diagnosis.podgroup.state import PodGroupState
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot
from webhook.diagnosis.ungrouped import diagnose_schedule, diagnose_ungrouped
from webhook.diagnosis.unseen import with_left_open
from webhook.diagnosis.yunikorn.applications import Applications, Run
from webhook.diagnosis.yunikorn.diagnoser import diagnose_run
from webhook.diagnosis.yunikorn.state import RunState

Around = Callable[[Sequence[Ref]], AbstractContextManager[object]]


def is_settled(status: GangStatus) -> bool:
    """Whether the objects of its own namespace are enough for it."""
    return status.cause.type.is_local if status.cause else status.is_confirmed


def diagnose(snapshot: Snapshot, namespace: str | None, asked: Collection[Ref] = ()) -> list[Diagnosis]:
    """Worst first. With `asked`, only the gangs that those objects are part of."""
    found = [with_left_open(each, snapshot) for each in Search(snapshot, namespace, frozenset(asked)).diagnoses()]
    return sorted(found, key=lambda each: (WORST_FIRST.index(each.status.state), -(each.waited or 0), each.subject))


class Search:
    def __init__(self, snapshot: Snapshot, namespace: str | None, asked: frozenset[Ref] = frozenset()) -> None:
        index = Index(snapshot)
        self.index: Final = index
        self._capacity: Final = ClusterCapacity(index)
        self.applications: Final = Applications(self._capacity)
        self.pod_groups: Final = PodGroups(index)
        self._deadlocks: Final = Deadlocks(self._capacity)
        self._pods: Final[dict[Ref, list[Pod]]] = {}  # by declarer
        for pod in snapshot.pods.values():
            if namespace in (None, pod.ref.namespace) and not pod.is_placeholder and not pod.is_terminating:
                self._pods.setdefault(index.declarer(pod.ref), []).append(pod)
        self._mentioning: Final = [ref for ref, stored in snapshot.objects.items() if stored.mentions_gang]
        self._workloads: Final = [ref for ref in self._mentioning if _is_run(ref, index)]
        podless = [ref for ref in self._workloads if ref not in self._pods and not snapshot.objects[ref].has_finished]
        runs, memberships = self.applications.runs(namespace), self.pod_groups.memberships(namespace, podless)
        self._runs, memberships = _without_duplicates(runs, memberships)
        self._memberships: Final = _current_revisions(memberships, index)
        self._asked: Final = self._with_pods_resolved(asked) if any(ref.is_pod for ref in asked) else asked

    def _with_pods_resolved(self, asked: frozenset[Ref]) -> frozenset[Ref]:
        """A pod that is no member, such as a submitter or one of an old revision, stands for its workload."""
        members = {pod.ref for run in self._runs for pod in (*run.pods, *run.placeholders)}
        members |= {pod.ref for membership in self._memberships for pod in membership.pods}
        return frozenset(self.index.root_owner(ref) if ref.is_pod and ref not in members else ref for ref in asked)

    def _is_wanted(self, refs: Iterable[Ref]) -> bool:
        return not self._asked or any(not self._asked.isdisjoint(self.index.with_owners(ref)) for ref in refs)

    def diagnoses(self, around: Around = nullcontext) -> list[Diagnosis]:
        """Each gang is diagnosed within `around`, which is given the workloads and the PodGroup that it consists of."""
        index, capacity, asked, covered = self.index, self._capacity, self._asked, set[Ref]()
        found: list[Diagnosis | None] = []
        for run in self._runs:
            pods = (*run.pods, *run.placeholders)
            with around(run.root_owners):
                is_wanted = self._is_wanted(pod.ref for pod in pods)
                if is_wanted and (gang := diagnose_run(RunState(run, self.applications))):
                    covered.update(index.declarer(pod.ref) for pod in run.pods)
                    found.append(_as_asked(self._in_context(gang, run.root_owners, pods), run.root_owners, asked))
        for each in [each for each in self._memberships if each.sources]:
            with around(each.sources):
                is_wanted = self._is_wanted([*each.sources, *_present_pods(each)])
                if is_wanted and (gang := diagnose_pod_group(PodGroupState(each, self.pod_groups, capacity))):
                    covered.update(each.declarers)
                    found.append(_as_asked(self._in_context(gang, each.declarers, each.pods), each.sources, asked))
        for ref, own in self._ungrouped(covered):
            with around([ref]):
                gang = diagnose_ungrouped(ref, own, self.applications, self.pod_groups, ref in asked)
                found.append(gang and self._in_context(gang, (), own))
        for ref in self._mentioning:
            if (kind := ref.registered) and kind.run.repeats and self._is_wanted([ref]):
                with around([ref]):
                    found.append((gang := diagnose_schedule(ref, index)) and self._named(gang, (), ()))
        return list(filter(None, found))

    def _ungrouped(self, covered: set[Ref]) -> Iterator[tuple[Ref, list[Pod]]]:
        """Bare pods, and Spark that declares no gang, are looked at only if they are asked for."""
        named = {ref: self._pods[ref] for ref in sorted(self._asked) if ref in self._pods}
        others = [ref for ref, pods in named.items() if ref.is_pod or any(pod.template.is_driver for pod in pods)]
        for ref in dict.fromkeys((*self._workloads, *others)):
            pods = self._pods.get(ref, [])
            if ref not in covered and self._is_wanted([ref, *(pod.ref for pod in pods)]):
                yield ref, pods

    def _named(self, found: Diagnosis, workloads: Sequence[Ref], pods: Iterable[Pod]) -> Diagnosis:
        """With what ties it to the monitor's Events, and tells it from an earlier run."""
        stored = filter(None, map(self.index.snapshot.objects.get, (found.subject, *workloads)))
        times = [each.created for each in stored]
        times += [max(pod.created, pod.decided or 0) if pod.node else pod.created for pod in pods]
        name = gang_name(found.subject, found.application, found.pod_group)
        return found._replace(gang=name, workloads=workloads, changed=int(max(times, default=0)))

    def _in_context(self, found: Diagnosis, workloads: Sequence[Ref], pods: Sequence[Pod]) -> Diagnosis | None:
        """With the causes that lie outside the gang. What is suspended is left out unless it was asked for."""
        if found.status.cause is None:
            return found
        cause, found = found.status.cause, self._named(found, workloads, pods)
        if pause := suspended(workloads, self.index):
            paused = found._replace(status=GangStatus("waiting", pause), waited=None, timeout=None, last_words="")
            return paused if self._asked else None
        deadlock = self._deadlocks.behind(cause, {self.index.root_owner(pod.ref) for pod in pods})
        return found._replace(status=found.status._replace(cause=choose([cause, deadlock])))


def _present_pods(membership: Membership) -> list[Ref]:
    """Those of an earlier run on the same PodGroup do not lead to the present one."""
    return [pod.ref for pod in membership.pods if pod.is_live] or [pod.ref for pod in membership.pods]


def _is_run(ref: Ref, index: Index) -> bool:
    kind = ref.registered
    return kind is not None and not kind.run.repeats and not is_pod_group(ref) and index.declarer(ref) == ref


def _without_duplicates(runs: list[Run], memberships: list[Membership]) -> tuple[list[Run], list[Membership]]:
    """Pods with both task groups and a PodGroup count once. A PodGroup that Volcano made by itself gives way."""
    meant = {
        pod.ref
        for membership in memberships
        if membership.pod_group and not membership.name.startswith("podgroup-")
        for pod in membership.pods
        if pod.template.scheduler_name != YUNIKORN.scheduler_name
    }
    runs = [run for run in runs if run.pods[0].ref not in meant]
    taken = {pod.ref for run in runs for pod in run.pods}
    return runs, [each for each in memberships if not each.pods or each.pods[0].ref not in taken]


def _current_revisions(memberships: list[Membership], index: Index) -> list[Membership]:
    """Each ReplicaSet of a Deployment has a PodGroup. The one that waits stands for it, or else the newest."""
    revisions: dict[Ref, list[Membership]] = {}
    others = []
    for membership in memberships:
        owner = index.snapshot.objects[membership.pod_group].owner if membership.pod_group else None
        if owner and owner.kind == "ReplicaSet":
            revisions.setdefault(index.root_owner(owner), []).append(membership)
        else:
            others.append(membership)

    def rank(membership: Membership) -> tuple[bool, float]:
        return any(pod.is_pending for pod in membership.pods), max((pod.created for pod in membership.pods), default=0)

    latest = [max(each, key=rank) for each in revisions.values()]
    return others + [membership for membership in latest if membership.pods]


def _as_asked(diagnosis: Diagnosis | None, parts: Iterable[Ref], asked: frozenset[Ref]) -> Diagnosis | None:
    """A gang of several objects goes by the one that was asked about."""
    named = (ref for ref in parts if ref in asked and not ref.is_pod)
    return diagnosis and diagnosis._replace(subject=next(named, diagnosis.subject))
