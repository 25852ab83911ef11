"""The pods that one workload gives to one PodGroup, and how they follow each other."""

from typing import Any, NamedTuple

from webhook.core.base.shapes import integer, mapping, sequence
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler_name import other_scheduler
from webhook.core.rules.rule import WorkloadView


class Cohort(NamedTuple):
    pod_sets: list[PodSet]
    gang: Gang | None  # None where the PodGroup is another object, and is not at hand
    minimum: int | None  # likewise


class Waves(NamedTuple):
    """A Job with more completions than it runs at once."""

    parallelism: int
    completions: int


def cohorts(view: WorkloadView) -> list[Cohort]:
    """Leaves out what is no gang, and what was judged with its owner."""
    workload, subject = view.workload, view.workload.subject
    if subject.joins_owner or subject.is_controlled or subject.is_pod or workload.is_training_runtime:
        return []
    gangs = [*view.gangs, *view.joined]
    found = [
        Cohort([each for each in gang.members if each.subject is subject], gang, gang.minimum.value)
        for gang in {id(each): each for each in gangs}.values()
        if gang.minimum and (gang.minimum.value or 0) > 1
    ]
    if not gangs:
        by_name: dict[str, list[PodSet]] = {}
        for pod_set in view.members():
            by_name.setdefault(view.scheduler.joined(pod_set)[0], []).append(pod_set)
        found = [Cohort(pod_sets, None, None) for pod_sets in by_name.values()]
    return [
        cohort
        for cohort in found
        if not any(other_scheduler(each, workload, view.scheduler, view.gang_schedulers) for each in cohort.pod_sets)
    ]


def waves_of(pod_set: PodSet) -> Waves | None:
    spec: Any = pod_set.subject.written
    for key in pod_set.path[:-1]:
        spec = sequence(spec)[key] if type(key) is int and type(spec) is list else mapping(spec).get(str(key))
    parallelism, completions = integer(mapping(spec).get("parallelism"), 1), integer(mapping(spec).get("completions"))
    if parallelism is None or completions is None or not 0 < parallelism < completions or not pod_set.replicas:
        return None
    return Waves(parallelism, completions)
