"""What the schedulers that use PodGroups have in common."""

from collections.abc import Callable, Sequence

from webhook.core.base.records import changed
from webhook.core.base.subject import Subject
from webhook.core.model.gang import Gang
from webhook.core.model.gang_api import Outcomes
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import PodGroup, Workload

_Key = tuple[str, str]  # a PodGroup's namespace_key and name


class _Joinable:
    """The PodGroups that pods join by name."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._keys = {(subject.namespace_key, subject.name) for subject in subjects}
        self._by_folder: dict[tuple[str, str], list[Subject]] = {}
        self._without_namespace: dict[str, list[Subject]] = {}
        for subject in subjects:
            self._by_folder.setdefault((subject.provenance.folder, subject.name), []).append(subject)
            if not subject.namespace:
                self._without_namespace.setdefault(subject.name, []).append(subject)

    def meant_by(self, member: Subject, name: str) -> list[_Key]:
        """The one in its own namespace, else those in its folder, else any that may get its namespace."""
        if (member.namespace_key, name) in self._keys:
            return [(member.namespace_key, name)]
        near = list(filter(member.may_share_namespace, self._by_folder.get((member.provenance.folder, name), [])))
        possible = near if near or member.namespace else self._without_namespace.get(name, [])
        return list(dict.fromkeys([(each.namespace_key, name) for each in possible]))


def outcomes(title: str) -> Outcomes:
    return Outcomes(unreadable=f"{title} cannot read the gang", negative=f"{title} would ignore that minimum")


def gang_of(workload: Workload, pod_group: PodGroup, members: list[PodSet]) -> Gang:
    gang = Gang(workload, pod_group.declaration, [pod_group.path], members, {}, (), pod_group)
    return changed(gang, named_queue=pod_group.queue, queue_path=pod_group.queue_path or (*pod_group.path, "queue"))


def gather(scheduler: str, joined: Callable[[PodSet], list[str]], workloads: list[Workload]) -> list[Gang]:
    """One scheduler's PodGroups, each with its workload's pods or with those that name it."""
    declaring = [
        (workload, pod_group)
        for whole in workloads
        if whole.pod_group or whole.parts
        for workload in [whole, *map(whole.narrowed_to, whole.parts)]
        if (pod_group := workload.pod_group) and pod_group.declaration.gang_api.scheduler == scheduler
    ]
    if not declaring:
        return []
    joinable = _Joinable([workload.subject for workload, _ in declaring if not workload.pod_sets])
    members: dict[_Key, list[PodSet]] = {}
    bystanders: dict[_Key, list[PodSet]] = {}
    for workload in workloads:
        for pod_set in workload.pod_sets:
            for name in dict.fromkeys(joined(pod_set)):
                for key in joinable.meant_by(workload.subject, name):
                    members.setdefault(key, []).append(pod_set)
        for name in {name for pod_set in workload.pod_sets if pod_set.start.waits for name in joined(pod_set)}:
            others = [pod_set for pod_set in workload.pod_sets if name not in joined(pod_set)]
            for key in joinable.meant_by(workload.subject, name):
                bystanders.setdefault(key, []).extend(others)
    gangs = []
    for workload, pod_group in declaring:
        gang = gang_of(workload, pod_group, workload.pod_sets)
        if not workload.pod_sets:
            key = (workload.subject.namespace_key, workload.subject.name)
            gang = gang._replace(members=members.get(key, []), bystanders=bystanders.get(key, []))
        gangs.append(gang)
    return gangs
