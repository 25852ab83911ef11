"""Workloads that are each a whole run, and yet share one application id."""

from typing import NamedTuple

from webhook.core.base.subject import Subject
from webhook.core.model import keys
from webhook.core.model.gang import Gang, Rerun
from webhook.core.model.podset import PodSet

_MOST_COMPARED = 20  # earlier runs, for each later one


class _Run(NamedTuple):
    pod_set: PodSet
    filled: frozenset[str]  # the groups whose minimum its own pods meet
    is_whole: bool  # that is all of them

    def repeats(self, earlier: "_Run") -> bool:
        ours, theirs = self.pod_set.subject, earlier.pod_set.subject
        if (ours.kind, ours.namespace, ours.name) == (theirs.kind, theirs.namespace, theirs.name):
            return False  # two versions of one object
        is_apart = bool(ours.namespace and theirs.namespace) and ours.namespace != theirs.namespace
        if ours.is_pod and theirs.is_pod and not (is_apart or self.pod_set.starts_others):
            return False  # a gang may have more pods than its minimum
        return not self.filled.isdisjoint(earlier.filled) or (is_apart and self.is_whole and earlier.is_whole)


def with_reruns(gangs: list[Gang]) -> list[Gang]:
    """An id is global, so this looks across namespaces. Files are compared within their folder."""
    seen: dict[tuple[str, str], list[_Run]] = {}
    marked = []
    for gang in gangs:
        reruns = []
        for run in _runs(gang):
            earlier = seen.setdefault((run.pod_set.subject.arrival.folder, gang.app_id), [])
            if first := next(filter(run.repeats, earlier), None):
                reruns.append(Rerun(run.pod_set, first.pod_set))
            elif len(earlier) < _MOST_COMPARED:
                earlier.append(run)
        marked.append(gang._replace(reruns=reruns) if reruns else gang)
    return marked


def _runs(gang: Gang) -> list[_Run]:
    if not gang.declarers[0].has_fixed_app_id or gang.is_shadowed or gang.workload.repeats:
        return []
    by_subject: dict[Subject, list[PodSet]] = {}
    for pod_set in gang.members:
        by_subject.setdefault(pod_set.subject, []).append(pod_set)
    runs = []
    for subject, pod_sets in by_subject.items():
        declarer = next((each for each in pod_sets if each.annotations.get(keys.TASK_GROUPS)), None)
        # What a controller has made belongs to its owner's run.
        if declarer and not (subject.joins_owner or (subject.is_pod and subject.is_owned)):
            filled = gang.filled_by(pod_sets)
            runs.append(_Run(declarer, filled, bool(filled) and len(filled) == len(gang.declaration.groups)))
    return runs
