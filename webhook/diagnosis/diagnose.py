"""Finds the gangs in a snapshot, and diagnoses each."""

from collections.abc import Collection, Iterable, Iterator

from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.causes.status import WORST_FIRST, Diagnosis, GangStatus
from webhook.diagnosis.podgroup.diagnoser import PodGroupDiagnoser
from webhook.diagnosis.podgroup.membership import Membership, PodGroups, is_pod_group
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot
from webhook.diagnosis.ungrouped import diagnose_ungrouped
from webhook.diagnosis.unseen import with_left_open
from webhook.diagnosis.yunikorn.applications import Applications, Run
from webhook.diagnosis.yunikorn.diagnoser import RunDiagnoser


def is_settled(status: GangStatus) -> bool:
    """Whether the objects of its own namespace are enough for it."""
    return status.cause.type.is_local if status.cause else status.is_confirmed


def diagnose(snapshot: Snapshot, namespace: str | None, asked: Collection[Ref] = ()) -> list[Diagnosis]:
    """Worst first. With `asked`, only the gangs that those objects are part of."""
    found = [with_left_open(each, snapshot) for each in _diagnoses(snapshot, namespace, frozenset(asked)) if each]
    return sorted(found, key=lambda each: (WORST_FIRST.index(each.status.state), -(each.waited or 0), each.subject))


def _diagnoses(snapshot: Snapshot, namespace: str | None, asked: frozenset[Ref]) -> Iterator[Diagnosis | None]:
    index = Index(snapshot)
    applications, pod_groups, capacity = Applications(index), PodGroups(index), ClusterCapacity(index)
    pods_of: dict[Ref, list[Pod]] = {}
    for pod in snapshot.pods.values():
        if namespace in (None, pod.ref.namespace) and not pod.is_placeholder and not pod.is_terminating:
            pods_of.setdefault(index.declarer(pod.ref), []).append(pod)
    workloads = [ref for ref, stored in snapshot.objects.items() if stored.mentions_gang and _is_run(ref, index)]
    podless = [ref for ref in workloads if ref not in pods_of and not snapshot.objects[ref].has_finished]
    runs, memberships = _without_duplicates(applications.runs(namespace), pod_groups.memberships(namespace, podless))
    memberships = _current_revisions(memberships, index)

    if any(ref.is_pod for ref in asked):
        # A pod that is no member, such as a submitter or one of an old revision, stands for its workload.
        members = {pod.ref for run in runs for pod in (*run.pods, *run.placeholders)}
        members |= {pod.ref for membership in memberships for pod in membership.pods}
        asked = frozenset(index.root_owner(ref) if ref.is_pod and ref not in members else ref for ref in asked)

    def is_wanted(refs: Iterable[Ref]) -> bool:
        return not asked or any(not asked.isdisjoint(index.with_owners(ref)) for ref in refs)

    covered: set[Ref] = set()
    for run in [each for each in runs if is_wanted(pod.ref for pod in (*each.pods, *each.placeholders))]:
        if found := RunDiagnoser(run, applications, capacity).diagnose():
            covered.update(index.declarer(pod.ref) for pod in run.pods)
            yield _as_asked(found, run.root_owners, asked)
    for membership in [each for each in memberships if is_wanted([*each.sources, *(pod.ref for pod in each.pods)])]:
        if found := PodGroupDiagnoser(membership, pod_groups, capacity).diagnose():
            covered.update(membership.declarers)
            yield _as_asked(found, membership.sources, asked)
    bare = [ref for ref in asked if ref.is_pod and ref in pods_of]
    for ref in (*workloads, *bare):
        pods = pods_of.get(ref, [])
        if ref not in covered and is_wanted([ref, *(pod.ref for pod in pods)]):
            yield diagnose_ungrouped(ref, pods, applications, pod_groups, capacity, ref in asked)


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
