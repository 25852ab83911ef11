"""Workloads as the rules see them, whatever their kind."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, string
from webhook.core.base.subject import Subject
from webhook.core.model import keys
from webhook.core.model.declaration import Declaration
from webhook.core.model.podset import Leniency, PodSet


class PodGroup(NamedTuple):
    """A gang that the object itself declares, as opposed to one in its pods' annotations."""

    declaration: Declaration
    path: Path
    queue: str = ""
    ask_is_certain: bool = True


class Operator(NamedTuple):
    """What makes the pods of a custom kind."""

    name: str
    switch: str = ""  # what asks it to write the task groups itself, as messages name it
    label: str = ""  # set where that is a label on the object, which then gives its id and queue to the pods too
    group_prefix: str = ""  # before a role, in the name of its group


class Workload(NamedTuple):
    subject: Subject
    pod_sets: Sequence[PodSet]
    pod_group: PodGroup | None = None
    strays: Sequence[tuple[Path, Json]] = ()  # metadata that never reaches a pod
    operator: Operator | None = None
    overridden: Sequence[Path] = ()  # hand-written groups that the operator overwrites
    misspelt: Sequence[Problem] = ()  # sizes outside any declaration whose unit cannot be read
    underivable: Sequence[Problem] = ()  # what stands in the way of an automatic gang
    chosen_scheduler: str = ""  # the one that the object asks its operator for
    scheduler_is_assumed: bool = False  # it may be meant for another one, so nothing is an error

    @property
    def leniency(self) -> Leniency | None:
        return next((each.leniency for each in self.pod_sets if each.leniency), None)

    @property
    def ignored_rules(self) -> frozenset[str]:
        holders = (self.subject.written, self.subject.arrival.host)
        lists = [string(dig(each, "metadata", "annotations", keys.IGNORE)) for each in holders]
        lists += [pod_set.annotation(keys.IGNORE) for pod_set in self.pod_sets]
        return frozenset(" ".join(lists).replace(",", " ").split())
