"""One declaration, with the pods that it is for."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from webhook.core.base.problem import Fix, Problem
from webhook.core.base.shapes import Path, total
from webhook.core.base.subject import Subject
from webhook.core.k8s.resources import Resources, raise_to
from webhook.core.model.declaration import Count, Declaration
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import GeneratedGroups, PodSet
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.model.workload import PodGroup, Workload


class Demand:
    """The real pods that name one task group."""

    def __init__(self, pod_sets: list[PodSet]) -> None:
        self.pod_sets: Final = pod_sets
        self.largest: Final[Resources] = {}
        for pod_set in pod_sets:
            raise_to(self.largest, pod_set.request or {})
        self.sized: Final = all(each.sized and each.request is not None for each in pod_sets)
        # A lone pod, or one replica set of several, does not say how many its application runs.
        counts = [None if each.subject.is_pod or each.subject.joins_owner else each.replicas for each in pod_sets]
        self.replicas: Final = total(counts)

    def largest_in(self, resource: str) -> PodSet:
        return next(each for each in self.pod_sets if (each.request or {}).get(resource) == self.largest[resource])


class FirstDeclaration(NamedTuple):
    declaration: Declaration
    declarer: PodSet


class Gang(NamedTuple):
    """One declaration on one object. A scheduler gathers it, and the engine settles the fields from `ask` on."""

    workload: Workload
    declaration: Declaration
    paths: Sequence[Path]  # every copy in this object
    members: list[PodSet]
    demands: dict[str, Demand]  # by group name, across the application
    declarers: Sequence[PodSet] = ()
    pod_group: PodGroup | None = None
    app_id: str = ""  # as written, where the scheduler has applications
    named_queue: str = ""
    queue_path: Path = ()  # where the queue is named, or would be
    preceded_by: FirstDeclaration | None = None  # an earlier, different one, which is read in its place
    bystanders: Sequence[PodSet] = ()  # the other pods of its members' workloads, for which those may wait
    per_scheduler: Any = None  # what only the package of its scheduler looks into
    ask: Resources | None = None  # None where the declaration is not sound
    reserved: Resources | None = None  # the same, unless gang scheduling is switched off
    is_new: bool | None = True  # False where the scheduler accepted it earlier; None where that cannot be told
    is_unseen: bool = False  # its pods have gone to another scheduler
    assignments: Sequence[QueueAssignment] | None = None  # several where the user is unknown; None without queue data

    @property
    def subject(self) -> Subject:
        return self.workload.subject

    @property
    def gang_api(self) -> GangApi:
        return self.declaration.gang_api

    @property
    def is_shadowed(self) -> bool:
        """Whether an earlier pod of the same workload is read in its place."""
        return self.preceded_by is not None and self.preceded_by.declarer.subject is self.subject

    @property
    def new_reservation(self) -> Resources | None:
        """The ask that limits are checked against. None where nothing is reserved, or it was accepted earlier."""
        return self.reserved if self.is_new is not False and not (self.is_shadowed or self.is_unseen) else None

    @property
    def minimum(self) -> Count | None:
        """The minimum of a PodGroup. None where it is unknown, or where any of its counts is invalid."""
        declaration = self.declaration
        members = total([group.members for group in declaration.groups])
        if self.pod_group is None or members is None or not all(count.is_sound for _, count in declaration.counts):
            return None
        counts = [count for _, count in declaration.counts if count.value == members]
        return self.pod_group.minimum or (counts[0] if counts else Count("the minimum", members, ()))

    @property
    def generated(self) -> GeneratedGroups | None:
        return self.declarers[0].generated if self.declarers else None

    @property
    def assignment(self) -> QueueAssignment | None:
        """The assignment to the only queue that the gang can reach. None where it can reach several, or none."""
        placed = [assignment for assignment in self.assignments or () if assignment.queue]
        return placed[0] if len({assignment.queue for assignment in placed}) == 1 else None

    @property
    def queue(self) -> str | None:
        assignment = self.assignment
        return assignment.queue if assignment else None

    def qualify(self, problem: Problem) -> Problem:
        """Where the operator makes the PodGroup only under an unseen setting, adds that condition to the problem."""
        condition = self.pod_group.condition if self.pod_group else ""
        return problem.doubted(f"if {condition}") if condition else problem

    def anchor(self, problem: Problem) -> Problem:
        """Turn a problem inside the declaration into one inside the object."""
        if generated := self.generated:
            index = problem.path[0] if problem.path else 0
            origin = generated.origins[index if isinstance(index, int) else 0]
            problem = problem.with_aside(f"{generated.operator} generates this group")
            return problem._replace(path=origin, fix=None, on_key=False)
        repair = problem.fix
        if repair:
            edits = [edit._replace(path=path + edit.path) for path in self.paths for edit in repair.edits]
            repair = Fix(tuple(edits), repair.safe)
        return problem._replace(path=self.paths[0] + problem.path, fix=repair)
