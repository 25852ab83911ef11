"""What the schedulers that use PodGroups have in common."""

from collections.abc import Callable, Sequence

from webhook.core.model.form import Outcomes
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload


def outcomes(title: str) -> Outcomes:
    return Outcomes(unreadable=f"{title} cannot read the gang", negative=f"{title} would not hold the gang to it")


def gather(scheduler: str, joined: Callable[[PodSet], list[str]], workloads: Sequence[Workload]) -> list[Gang]:
    """One scheduler's PodGroups, each with its workload's pods or with those that name it."""
    declaring = [
        (workload, pod_group)
        for whole in workloads
        for workload in [whole, *map(whole.narrowed_to, whole.parts)]
        if (pod_group := workload.pod_group) and pod_group.declaration.form.scheduler == scheduler
    ]
    members: dict[tuple[str | None, str], list[PodSet]] = {}
    bystanders: dict[tuple[str | None, str], list[PodSet]] = {}
    for workload in workloads if declaring else ():
        for pod_set in workload.pod_sets:
            for name in dict.fromkeys(joined(pod_set)):
                members.setdefault((workload.subject.namespace, name), []).append(pod_set)
        for name in {name for pod_set in workload.pod_sets if pod_set.start.waits for name in joined(pod_set)}:
            others = [pod_set for pod_set in workload.pod_sets if name not in joined(pod_set)]
            bystanders.setdefault((workload.subject.namespace, name), []).extend(others)
    gangs = []
    for workload, pod_group in declaring:
        gang = Gang(workload, pod_group.declaration, [pod_group.path], workload.pod_sets, {}, pod_group=pod_group)
        if not workload.pod_sets:
            key = (workload.subject.namespace, workload.subject.name)
            gang = gang._replace(members=members.get(key, []), bystanders=bystanders.get(key, []))
        gangs.append(gang)
    return gangs
