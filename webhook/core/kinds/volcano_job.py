"""Volcano's Job and CronJob, with the minimum that their controller works out."""

from typing import NamedTuple

from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, product, string
from webhook.core.base.subject import Subject
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.podgroups import counts_of
from webhook.core.model.context import PRIORITIES, Context
from webhook.core.model.declaration import VOLCANO_JOB, Amount, Count, Declaration, Group, read_amount
from webhook.core.model.workload import PodGroup, PodSet, Workload


class _Task(NamedTuple):
    group: Group
    pod_set: PodSet
    minimum: int | None


def job(obj: Json, subject: Subject, context: Context) -> Workload:
    root: Path = ("spec", "jobTemplate", "spec") if subject.kind == "CronJob" else ("spec",)
    spec = mapping(dig(obj, *root))
    tasks = [_task(subject, root, index, task) for index, task in mappings(spec.get("tasks"))]
    replicas = _total([task.pod_set.count for task in tasks])
    minimum = integer(spec.get("minAvailable"), 0)
    if minimum == 0:
        minimum = _total([task.minimum for task in tasks])
    is_known = minimum is not None and replicas is not None and all(task.minimum is not None for task in tasks)
    is_certain = _share_out(tasks, minimum or 0, context) if is_known else False
    counts = [count._replace(available=replicas) for count in counts_of(spec, (), ("minAvailable",), subject.final)]
    if len(tasks) > 1 and replicas is not None and replicas >= 0:
        counts.append(Count("the sum of all replicas", replicas, ("tasks",)))
    declared = Declaration(VOLCANO_JOB, [task.group for task in tasks], counts)
    declared.templated = not is_known or any(task.pod_set.request is None for task in tasks)
    written = [
        minimum,
        spec.get("queue"),
        [(t.group.name, t.pod_set.count, t.minimum, t.pod_set.request) for t in tasks],
    ]
    pod_group = PodGroup(declared, root, written, string(spec.get("queue")), is_certain)
    workload = Workload(subject, [task.pod_set for task in tasks], pod_group)
    workload.strays.append(metadata_at(obj, ()))
    return workload


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _task(subject: Subject, root: Path, index: int, task: Json) -> _Task:
    path = ("tasks", index)
    name = string(task.get("name")) or f"default{index}"
    replicas = integer(task.get("replicas"), 0)
    pod_set = PodSet(subject, (*root, *path, "template"), mapping(task.get("template")), replicas, name)
    group = Group(VOLCANO_JOB.noun, name, path, None, _amounts(pod_set, (*path, "template", "spec")))
    group.size = pod_set.request or {}
    partitions = mapping(task.get("partitionPolicy"))
    group.counts = [
        *counts_of(task, path, ("replicas",), subject.final),
        *(count._replace(available=replicas) for count in counts_of(task, path, ("minAvailable",), subject.final)),
        *counts_of(partitions, (*path, "partitionPolicy"), ("minPartitions", "partitionSize"), subject.final),
    ]
    default = replicas
    if partitions.get("minPartitions") and task.get("minAvailable") is None:
        default = product(integer(partitions["minPartitions"]), integer(partitions.get("partitionSize"), 0))
        if default is not None and default >= 0:
            where = (*path, "partitionPolicy", "minPartitions")
            group.counts.append(Count("minPartitions x partitionSize", default, where, available=replicas))
    return _Task(group, pod_set, integer(task.get("minAvailable"), default))


def _amounts(pod_set: PodSet, path: Path) -> list[Amount]:
    amounts = []
    for kind in ("containers", "initContainers"):
        for index, container in mappings(pod_set.spec.get(kind)):
            resources = mapping(container.get("resources"))
            requests = mapping(resources.get("requests"))
            for name, value in (mapping(resources.get("limits")) | requests).items():
                where = (*path, kind, index, "resources", "requests" if name in requests else "limits", name)
                if value is not None:
                    amounts.append(read_amount(name, string(value) or str(value), where, pod_set.subject.final))
    return amounts


def _share_out(tasks: list[_Task], minimum: int, context: Context) -> bool:
    """Set how many pods of each task count. False where that rests on priority classes that are unknown."""
    classes = [string(task.pod_set.spec.get("priorityClassName")) for task in tasks]
    order = sorted(zip(tasks, classes, strict=True), key=lambda pair: -(context.priorities.get(pair[1]) or 0))
    minima = sum(task.minimum or 0 for task in tasks)
    left = minimum
    for task, _ in order:
        first = task.pod_set.count if minimum < minima else task.minimum
        task.group.members = max(min(first or 0, left), 0)
        left -= task.group.members
    for task, _ in order:
        counted = task.group.members or 0
        extra = max(min((task.pod_set.count or 0) - counted, left), 0)
        task.group.members = task.group.times = counted + extra
        left -= extra
    order_is_known = PRIORITIES.field in context.complete or all(
        not name or name in context.priorities for name in classes
    )
    order_matters = len(set(classes)) > 1 and minimum not in (
        minima,
        sum(task.pod_set.count or 0 for task in tasks),
    )
    return order_is_known or not order_matters
