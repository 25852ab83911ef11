"""Workloads as the rules see them, whatever their kind."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from webhook.core.base.problem import Advice, Problem
from webhook.core.base.shapes import Json, Path, dig, mapping, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import plain, quote
from webhook.core.model.declaration import Count, Declaration, SubgroupPolicy
from webhook.core.model.keys import IGNORE
from webhook.core.model.podset import OperatorQuirks, PodSet
from webhook.core.model.rollouts import Rollout, Upgrade


class PodGroup(NamedTuple):
    """A gang that the object itself declares, as opposed to one in its pods' annotations."""

    declaration: Declaration
    path: Path
    queue: str = ""
    ask_is_certain: bool = True
    minimum: Count | None = None  # the whole gang's, written or not. By default, its only group's
    roles: Mapping[str, Count] = MappingProxyType({})  # each role's own minimum; one with no `text` is a default
    subgroups: Sequence[SubgroupPolicy] = ()
    lower: Callable[[int], Advice] | None = None  # how to bring the minimum down to so many pods
    refusal: Problem | None = None  # a start order that the scheduler turns away, with a path from the object's root
    # The rest is for one that an operator makes.
    queue_path: Path = ()  # from the object's root, where that is not `queue` beside the minimum
    condition: str = ""  # the unseen setting without which there is no gang, so that nothing about it is an error
    gaps: Sequence[Problem] = ()  # how it guards less than its author means, with paths from the object's root

    @property
    def role_total(self) -> int:
        """Below this minimum, those of the roles are not enforced."""
        return sum([count.value or 0 for count in self.roles.values()])


class JobOfRole(NamedTuple):
    """One of the Jobs that a JobSet makes for a role. Each of them gets a PodGroup of its own."""

    pod_set: PodSet
    pod_group: PodGroup


class Operator(NamedTuple):
    """What makes the pods of a custom kind."""

    name: str
    opt_in: str = ""  # what asks it to write the task groups itself, as messages name it
    label: str = ""  # set where that is a label on the object, which then gives its id and queue to the pods too
    group_prefix: str = ""  # before a role, in the name of its group


class RuntimeRef(NamedTuple):
    """Another object, from which a workload takes its pods."""

    kind: str
    name: str
    path: Path  # of the reference to it; a path below that leads into the runtime

    def holds(self, path: Path) -> bool:
        return path[: len(self.path)] == self.path

    def refer(self, problem: Problem) -> Problem:
        """Moves a problem that lies in the runtime to the reference, and drops a fix that would edit the runtime."""
        if problem.fix and any(self.holds(edit.path) for edit in problem.fix.edits):
            problem = problem._replace(fix=None)
        if not self.holds(problem.path):
            return problem
        return problem.with_aside(f"in {plain(self.kind)} {quote(self.name)}")._replace(path=self.path, on_key=True)


class Release(NamedTuple):
    """What one supported release of the operator would make of the object."""

    name: str
    pod_sets: list[PodSet]
    pod_group: PodGroup | None = None
    parts: Sequence[JobOfRole] = ()
    has_smaller_pods: bool = False  # it leaves out a container that the others add


class NoticedProblem(NamedTuple):
    """A problem that shows while the object is read, and not in its pod sets. The rule of this name reports it."""

    rule: str
    scheduler: str  # empty where it holds for any
    problem: Problem


class Workload(NamedTuple):
    subject: Subject
    pod_sets: list[PodSet]
    pod_group: PodGroup | None = None
    outer_metadata: Sequence[tuple[Path, Json]] = ()  # metadata that never reaches a pod
    operator: Operator | None = None
    overridden: Sequence[Path] = ()  # hand-written groups that the operator overwrites
    is_derivable: bool = False  # an automatic gang could stand in for what it declares
    runtime_ref: RuntimeRef | None = None
    missing_runtime: RuntimeRef | None = None  # it names this one, which is not known
    other_releases: Sequence[Release] = ()  # those that would size it otherwise
    has_started: bool = False  # its automatic gang was reserved earlier, perhaps with another number of pods
    repeats: bool = False  # it only starts runs, one after another
    is_training_runtime: bool = False  # see RunIdentity
    chosen_scheduler: str = ""  # the one that the object asks its operator for
    scheduler_is_assumed: bool = False  # it may be meant for another one, so it gets warnings at most
    rollout: Rollout | Upgrade | None = None
    parts: Sequence[JobOfRole] = ()
    noticed: tuple[NoticedProblem, ...] = ()

    def noticing(self, rule: str, scheduler: str, problems: Iterable[Problem]) -> "Workload":
        added = [NoticedProblem(rule, scheduler, each) for each in problems]
        return self._replace(noticed=(*self.noticed, *added)) if added else self

    def narrowed_to(self, part: JobOfRole) -> "Workload":
        return self._replace(pod_sets=[part.pod_set], pod_group=part.pod_group, parts=())

    def labels_and_annotations(self) -> list[Json]:
        """The label and annotation mappings of its pods, and of the objects around them."""
        found = []
        for pod_set in self.pod_sets:
            found += [pod_set.annotations, pod_set.labels]
        for _, metadata in self.outer_metadata:
            found += [mapping(metadata.get("annotations")), mapping(metadata.get("labels"))]
        return found

    @property
    def quirks(self) -> OperatorQuirks | None:
        return next((each.quirks for each in self.pod_sets if each.quirks), None)

    @property
    def is_idle(self) -> bool:
        """Whether it makes no pods for now."""
        is_paused = self.repeats or is_suspended(self.subject.written)
        return is_paused or (bool(self.pod_sets) and all(each.replicas == 0 for each in self.pod_sets))

    @property
    def ignored_rules(self) -> frozenset[str]:
        holders = (self.subject.written, self.subject.provenance.host)
        lists = [string(dig(each, "metadata", "annotations", IGNORE)) for each in holders]
        lists += [pod_set.annotation(IGNORE) for pod_set in self.pod_sets]
        return frozenset(" ".join(lists).replace(",", " ").split())


def is_suspended(obj: Json) -> bool:
    """Kubeflow's training jobs have the field under runPolicy."""
    return dig(obj, "spec", "suspend") is True or dig(obj, "spec", "runPolicy", "suspend") is True
