"""Volcano's Job and CronJob, with the minimum that their controller works out."""

from collections.abc import Iterator
from functools import partial

from webhook.core.base.patterns import EACH_ITEM, Pattern
from webhook.core.base.problem import Advice, Edit, Fix, Problem
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, product, sequence, string, total
from webhook.core.base.subject import Subject
from webhook.core.base.text import quote
from webhook.core.kinds import status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.podgroups import counts_of
from webhook.core.kinds.volcano_refusals import refusal_of
from webhook.core.model.context import PRIORITIES, Context
from webhook.core.model.declaration import Amount, Count, Declaration, Group, SubgroupPolicy, read_amount
from webhook.core.model.kind import Kind, OptInField, RunIdentity
from webhook.core.model.podset import PodSet, StartOrder, pod_set_of
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers.volcano.gang_apis import JOB
from webhook.core.schedulers.volcano.keys import GROUP_NAME
from webhook.core.schedulers.volcano.scheduler import VOLCANO


class _Task:
    def __init__(self, subject: Subject, root: Path, index: int, task: Json) -> None:
        path = ("tasks", index)
        self.path: Path = path
        name = string(task.get("name")) or f"default{index}"
        replicas = integer(task.get("replicas"), 0)
        awaited = mapping(task.get("dependsOn"))
        start = StartOrder(tuple(map(string, sequence(awaited.get("name")))), awaited.get("iteration") == "any")
        template = mapping(task.get("template"))
        self.pod_set = pod_set_of(subject, (*root, *path, "template"), template, replicas, name, start)
        self.priority_class = string(self.pod_set.spec.get("priorityClassName"))
        partitions = mapping(task.get("partitionPolicy"))
        self.counts = [
            *counts_of(task, path, ("replicas",), subject.final),
            *(count._replace(available=replicas) for count in counts_of(task, path, ("minAvailable",), subject.final)),
            *counts_of(partitions, (*path, "partitionPolicy"), ("minPartitions", "partitionSize"), subject.final),
        ]
        default = replicas
        if partitions.get("minPartitions") and task.get("minAvailable") is None:
            default = product(integer(partitions["minPartitions"]), integer(partitions.get("partitionSize"), 0))
            if default is not None and default >= 0:
                where = (*path, "partitionPolicy", "minPartitions")
                self.counts.append(Count("minPartitions x partitionSize", default, where, available=replicas))
        written = task.get("minAvailable")
        self.minimum = minimum = integer(written, default)
        # Volcano's own webhook writes the default in, before ours sees the Job.
        is_chosen = written is not None and not (subject.final and minimum == default)
        self.role = Count("minAvailable", minimum, (*path, "minAvailable"), string(written) if is_chosen else "")
        least = integer(partitions.get("minPartitions"), 0)
        subgroups = SubgroupPolicy(name, (*path, "partitionPolicy", "minPartitions"), {}, (), None, least, name)
        self.partitions = subgroups if least else None

    def group(self, members: int | None) -> Group:
        pod_set = self.pod_set
        amounts, size = _amounts(pod_set, (*self.path, "template", "spec")), pod_set.request or {}
        return Group(
            JOB.noun, pod_set.name, self.path, members, amounts, self.counts, size=size, placement=pod_set.spec
        )


def _extract(root: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(dig(obj, *root))
    tasks = [_Task(subject, root, index, task) for index, task in mappings(spec.get("tasks"))]
    replicas, minima = total(task.pod_set.replicas for task in tasks), total(task.minimum for task in tasks)
    minimum = integer(spec.get("minAvailable"), 0)
    if minimum == 0:
        minimum = minima
    is_known = None not in (minimum, minima, replicas)
    members = _share_out(tasks, minimum or 0, context) if is_known else {}
    # A minimum that only passes on its tasks' excess, as the default does, is no second mistake.
    available = None if is_known and (minimum or 0) <= (minima or 0) and _has_excess(tasks) else replicas
    counts = [count._replace(available=available) for count in counts_of(spec, (), ("minAvailable",), subject.final)]
    if len(tasks) > 1 and replicas is not None and replicas >= 0:
        counts.append(Count("the sum of all replicas", replicas, ("tasks",)))
    templated = not is_known or any(task.pod_set.request is None for task in tasks)
    declared = Declaration(JOB, [task.group(members.get(task.path)) for task in tasks], counts, templated=templated)
    is_certain = is_known and (minimum in (minima, replicas) or _is_order_known(tasks, context))
    roles = {task.pod_set.name: task.role for task in tasks}
    # A task's minimum is also what its dependents wait for: they do not wait for 0 pods, nor surely for a template.
    unawaited = {task.pod_set.name for task in tasks if not task.minimum}
    pod_sets = [_as_created(task.pod_set, unawaited, string(spec.get("priorityClassName"))) for task in tasks]
    refusal = refusal_of(root, spec, [task.pod_set for task in tasks], subject.final)
    pod_group = PodGroup(declared, root, string(spec.get("queue")), is_certain, refusal=refusal)
    if is_known and len(roles) == len(tasks):
        field = "minAvailable" if spec.get("minAvailable") else "the default minAvailable"
        is_enforced_late = any(each.start.waits and roles[each.name].value for each in pod_sets)
        most = (minima or 0) - 1 if is_enforced_late else minimum or 0
        pod_group = pod_group._replace(
            minimum=Count(field, minimum, ("minAvailable",)),
            roles=roles,
            subgroups=[task.partitions for task in tasks if task.partitions],
            lower=partial(_lower, root, most, None if spec.get("minSuccess") else replicas),
            gaps=list(_broken_order(root, tasks)),
        )
    # The controller gives the job's scheduler to each task that names none.
    chosen = string(spec.get("schedulerName")) or VOLCANO.scheduler_name
    lost = [_overwritten(each) for each in pod_sets if VOLCANO.joined(each)]
    if lost and not subject.final:  # so that they count for no PodGroup among the files
        pod_sets = [each.annotated({GROUP_NAME: ""}, {}) for each in pod_sets]
    workload = Workload(subject, pod_sets, pod_group, [metadata_at(obj, ())], chosen_scheduler=chosen)
    return workload.noticing("misplaced-annotation", VOLCANO.name, lost)


def _overwritten(pod_set: PodSet) -> Problem:
    fact = f"Volcano gives each Job a PodGroup of its own, and overwrites {GROUP_NAME}"
    outcome = f"the pods would not join {quote(pod_set.annotation(GROUP_NAME))}"
    remediation = "Remove it, and set the Job's minAvailable"
    return Problem(pod_set.path_of(GROUP_NAME), fact, remediation, on_key=True, outcome=outcome)


def _has_excess(tasks: list[_Task]) -> bool:
    return any((task.minimum or 0) > (task.pod_set.replicas or 0) for task in tasks)


def _as_created(pod_set: PodSet, unawaited: set[str], priority_class: str) -> PodSet:
    if priority_class and not pod_set.spec.get("priorityClassName"):
        pod_set = pod_set._replace(spec=pod_set.spec | {"priorityClassName": priority_class})
    start = pod_set.start
    after = tuple(name for name in start.after if name not in unawaited)
    is_met = start.after_any and len(after) < len(start.after)
    return pod_set._replace(start=start._replace(after=() if is_met else after))


def _lower(root: Path, most: int, successes: int | None, initial_pods: int) -> Advice:
    """A Job succeeds once minAvailable pods have, so a lower one needs minSuccess.

    That is every pod, since the Job ends as soon as so many have succeeded.
    """
    minimum = min(most, initial_pods)
    edits = [Edit("set", (*root, "minAvailable"), minimum)]
    remediation = f"Set the Job's minAvailable: {minimum}"
    if successes:
        edits.append(Edit("set", (*root, "minSuccess"), successes))
        remediation += f", and minSuccess: {successes} so that a failed task still fails it"
    return Advice(remediation, Fix(tuple(edits)))


def _broken_order(root: Path, tasks: list[_Task]) -> Iterator[Problem]:
    """A minimum of 0 is the usual way to let a task wait. In the middle of a chain it undoes the order."""
    starts = [(task.pod_set.name, task.pod_set.start) for task in tasks]
    dependents = {awaited: name for name, start in starts if not start.after_any for awaited in start.after}
    for task in tasks:
        name = task.pod_set.name
        if task.minimum == 0 and task.pod_set.replicas and task.pod_set.start.waits and name in dependents:
            text = f"task {quote(name)} has minAvailable 0, so {quote(dependents[name])} does not wait for it"
            remediation = "Remove it, lower the Job's minAvailable to the pods without dependsOn, and set minSuccess"
            yield Problem((*root, *task.role.path), text, remediation)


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


def _share_out(tasks: list[_Task], minimum: int, context: Context) -> dict[Path, int]:
    """How many pods of each task count."""
    order = sorted(tasks, key=lambda task: -(context.priorities.get(task.priority_class) or 0))
    is_below_minima = minimum < sum(task.minimum or 0 for task in tasks)
    members: dict[Path, int] = {}
    left = minimum
    for task in order:
        first = task.pod_set.replicas if is_below_minima else task.minimum
        members[task.path] = max(min(first or 0, left), 0)
        left -= members[task.path]
    for task in order:
        extra = max(min((task.pod_set.replicas or 0) - members[task.path], left), 0)
        members[task.path] += extra
        left -= extra
    return members


def _is_order_known(tasks: list[_Task], context: Context) -> bool:
    classes = {task.priority_class for task in tasks}
    return len(classes) < 2 or PRIORITIES.field in context.complete or classes - {""} <= context.priorities.keys()


def _kind(name: str, root: Pattern) -> Kind:
    return Kind(
        "batch.volcano.sh/v1alpha1",
        name,
        partial(_extract, root),
        (VOLCANO,),
        templates=((*root, "tasks", EACH_ITEM, "template", "metadata"),),
        opt_in_fields=(OptInField(VOLCANO, (), "spec"),),
        is_gang=True,
    )


KINDS: tuple[Kind, ...] = (
    _kind("Job", ("spec",))._replace(has_finished=status.by_state("state", "phase"), shows_pod_group=True),
    _kind("CronJob", ("spec", "jobTemplate", "spec"))._replace(run=RunIdentity(repeats=True), shows_pods=False),
)
