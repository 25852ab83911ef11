"""Finds the gangs in a snapshot, and diagnoses each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Final

from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.deadlocks import Deadlocks
from webhook.diagnosis.causes.cause import choose
from webhook.diagnosis.causes.common import suspended
from webhook.diagnosis.causes.status import WORST_FIRST, Diagnosis, GangStatus
from webhook.diagnosis.podgroup.attempt import Attempt
from webhook.diagnosis.podgroup.diagnoser import diagnose_pod_group
from webhook.diagnosis.podgroup.membership import Membership, PodGroups, is_pod_group
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot
from webhook.diagnosis.ungrouped import diagnose_schedule, diagnose_ungrouped
from webhook.diagnosis.unseen import with_left_open
from webhook.diagnosis.yunikorn.applications import Applications, Run
from webhook.diagnosis.yunikorn.diagnoser import diagnose_run
from webhook.diagnosis.yunikorn.state import RunState


def is_settled(status: GangStatus) -> bool:
    """Whether the objects of its own namespace are enough for it."""
    return status.cause.type.is_local if status.cause else status.is_confirmed


def diagnose(snapshot: Snapshot, namespace: str | None, asked: Collection[Ref] = ()) -> list[Diagnosis]:
    """Worst first. With `asked`, only the gangs that those objects are part of."""
    diagnoses = _Search(snapshot, namespace, frozenset(asked)).diagnoses()
    found = [with_left_open(each, snapshot) for each in diagnoses if each]
    return sorted(found, key=lambda each: (WORST_FIRST.index(each.status.state), -(each.waited or 0), each.subject))


class _Search:
    def __init__(self, snapshot: Snapshot, namespace: str | None, asked: frozenset[Ref]) -> None:
        index = Index(snapshot)
        self._index: Final = index
        self._capacity: Final = ClusterCapacity(index)
        self._applications: Final = Applications(self._capacity)
        self._pod_groups: Final = PodGroups(index)
        self._deadlocks: Final = Deadlocks(self._capacity)
        self._pods: Final[dict[Ref, list[Pod]]] = {}  # by declarer
        for pod in snapshot.pods.values():
            if namespace in (None, pod.ref.namespace) and not pod.is_placeholder and not pod.is_terminating:
                self._pods.setdefault(index.declarer(pod.ref), []).append(pod)
        self._mentioning: Final = [ref for ref, stored in snapshot.objects.items() if stored.mentions_gang]
        self._workloads: Final = [ref for ref in self._mentioning if _is_run(ref, index)]
        podless = [ref for ref in self._workloads if ref not in self._pods and not snapshot.objects[ref].has_finished]
        runs, memberships = self._applications.runs(namespace), self._pod_groups.memberships(namespace, podless)
        self._runs, memberships = _without_duplicates(runs, memberships)
        self._memberships: Final = _current_revisions(memberships, index)
        self._asked: Final = self._with_pods_resolved(asked) if any(ref.is_pod for ref in asked) else asked

    def _with_pods_resolved(self, asked: frozenset[Ref]) -> frozenset[Ref]:
        """A pod that is no member, such as a submitter or one of an old revision, stands for its workload."""
        members = {pod.ref for run in self._runs for pod in (*run.pods, *run.placeholders)}
        members |= {pod.ref for membership in self._memberships for pod in membership.pods}
        return frozenset(self._index.root_owner(ref) if ref.is_pod and ref not in members else ref for ref in asked)

    def _is_wanted(self, refs: Iterable[Ref]) -> bool:
        return not self._asked or any(not self._asked.isdisjoint(self._index.with_owners(ref)) for ref in refs)

    def diagnoses(self) -> Iterator[Diagnosis | None]:
        index, capacity, asked, covered = self._index, self._capacity, self._asked, set[Ref]()
        for run in self._runs:
            pods = (*run.pods, *run.placeholders)
            is_wanted = self._is_wanted(pod.ref for pod in pods)
            if is_wanted and (found := diagnose_run(RunState(run, self._applications, capacity))):
                covered.update(index.declarer(pod.ref) for pod in run.pods)
                yield self._in_context(_as_asked(found, run.root_owners, asked), run.root_owners, pods)
        for each in self._memberships:
            is_wanted = self._is_wanted([*each.sources, *_present_pods(each)])
            if is_wanted and (found := diagnose_pod_group(Attempt(each, self._pod_groups, capacity))):
                covered.update(each.declarers)
                yield self._in_context(_as_asked(found, each.sources, asked), each.declarers, each.pods)
        yield from self._ungrouped(covered)
        for ref in self._mentioning:
            if (kind := ref.registered) and kind.run.repeats and self._is_wanted([ref]):
                yield diagnose_schedule(ref, index)

    def _ungrouped(self, covered: set[Ref]) -> Iterator[Diagnosis | None]:
        """Bare pods, and Spark that declares no gang, are looked at only if they are asked for."""
        named = {ref: self._pods[ref] for ref in sorted(self._asked) if ref in self._pods}
        others = [ref for ref, pods in named.items() if ref.is_pod or any(pod.template.is_driver for pod in pods)]
        for ref in dict.fromkeys((*self._workloads, *others)):
            pods = self._pods.get(ref, [])
            if ref not in covered and self._is_wanted([ref, *(pod.ref for pod in pods)]):
                is_asked_for = ref in self._asked
                found = diagnose_ungrouped(
                    ref, pods, self._applications, self._pod_groups, self._capacity, is_asked_for
                )
                yield self._in_context(found, (), pods) if found else None

    def _in_context(self, found: Diagnosis, workloads: Sequence[Ref], pods: Iterable[Pod]) -> Diagnosis | None:
        """With the causes that lie outside the gang. What is suspended is left out unless it was asked for."""
        if found.status.cause is None:
            return found
        if cause := suspended(workloads, self._index):
            paused = found._replace(status=GangStatus("waiting", cause), waited=None, timeout=None, last_words="")
            return paused if self._asked else None
        deadlock = self._deadlocks.behind(found.status.cause, {self._index.root_owner(pod.ref) for pod in pods})
        return found._replace(status=found.status._replace(cause=choose([found.status.cause, deadlock])))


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


def _as_asked(diagnosis: Diagnosis, parts: Iterable[Ref], asked: frozenset[Ref]) -> Diagnosis:
    """A gang of several objects goes by the one that was asked about."""
    named = (ref for ref in parts if ref in asked and not ref.is_pod)
    return diagnosis._replace(subject=next(named, diagnosis.subject))
