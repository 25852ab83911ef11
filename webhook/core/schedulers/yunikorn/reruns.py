"""Workloads that are each a whole run, and yet share one application id."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from webhook.core.base.shapes import grouped
from webhook.core.base.subject import Subject
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import filled_groups, has_fixed_id, is_rerun
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of

_MOST_COMPARED = 20  # earlier runs, for each later one
_ENVIRONMENTS = frozenset(("dev", "development", "test", "qa", "uat", "stage", "staging", "prod", "production"))


class Rerun(NamedTuple):
    """Two whole runs under one application id."""

    later: PodSet
    first: PodSet


def reruns_of(gang: Gang) -> list[Rerun]:
    reruns: list[Rerun] = gang.per_scheduler or []
    return reruns


class _WorkloadRun(NamedTuple):
    pod_set: PodSet
    filled: frozenset[str]  # the groups whose minimum its own pods meet
    is_whole: bool  # they meet the minimum of every group

    def repeats(self, earlier: "_WorkloadRun") -> bool:
        ours, theirs = self.pod_set.subject, earlier.pod_set.subject
        if _are_versions_of_one(ours, theirs):
            return False
        is_apart = bool(ours.namespace and theirs.namespace) and ours.namespace != theirs.namespace
        if ours.is_pod and theirs.is_pod and not (is_apart or self.pod_set.starts_others):
            return False  # a gang may have more pods than its minimum
        return is_rerun(self.filled, earlier.filled, is_apart and self.is_whole and earlier.is_whole)


def filled_by(gang: Gang, pod_sets: list[PodSet]) -> frozenset[str]:
    """The gang's task groups whose minimum these pods meet by themselves."""
    minimums = {name: group.members or 0 for name, group in gang.declaration.by_name.items()}
    return filled_groups(
        minimums, [(task_group_of(each), 1 if each.replicas is None else each.replicas) for each in pod_sets]
    )


def _are_versions_of_one(ours: Subject, theirs: Subject) -> bool:
    if ours.provenance.folder == theirs.provenance.folder:
        return (ours.kind, ours.namespace, ours.name) == (theirs.kind, theirs.namespace, theirs.name)
    # An overlay may give it another namespace, and put its environment in the name.
    return (ours.kind, _stem(ours.name)) == (theirs.kind, _stem(theirs.name))


def _stem(name: str) -> list[str]:
    return [word for word in re.split(r"[-.]", name) if word not in _ENVIRONMENTS]


def id_scopes(pod_set: PodSet) -> list[Hashable]:
    """An id is global. But an object with no namespace may be a base or a sample, and meets only its own folder."""
    in_folder = (pod_set.subject.provenance.folder, app_id_of(pod_set))
    return (
        [in_folder, (None, app_id_of(pod_set))] if pod_set.subject.namespace and has_fixed_id(pod_set) else [in_folder]
    )


def with_reruns(gangs: list[Gang]) -> list[Gang]:
    ids = [app_id_of(each) for gang in gangs for each in gang.members]
    if len(set(ids)) == len(ids):
        return gangs
    seen: dict[Hashable, list[_WorkloadRun]] = {}
    marked = []
    for gang in gangs:
        reruns = []
        for run in _runs(gang):
            scopes = [seen.setdefault(each, []) for each in id_scopes(run.pod_set)]
            if first := next((each for earlier in scopes for each in earlier if run.repeats(each)), None):
                reruns.append(Rerun(run.pod_set, first.pod_set))
                continue
            for earlier in scopes:
                if len(earlier) < _MOST_COMPARED:
                    earlier.append(run)
        marked.append(gang._replace(per_scheduler=reruns) if reruns else gang)
    return marked


def _runs(gang: Gang) -> list[_WorkloadRun]:
    if not has_fixed_id(gang.declarers[0]) or gang.is_shadowed or gang.workload.repeats:
        return []
    runs = []
    for subject, pod_sets in grouped([(each.subject, each) for each in gang.members]).items():
        declarer = next((each for each in pod_sets if each.annotations.get(keys.TASK_GROUPS)), None)
        # What a controller has made belongs to its owner's run.
        if declarer and not (subject.joins_owner or (subject.is_pod and subject.is_owned)):
            filled = filled_by(gang, pod_sets)
            runs.append(_WorkloadRun(declarer, filled, bool(filled) and len(filled) == len(gang.declaration.groups)))
    return runs
