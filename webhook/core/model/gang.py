"""Pod sets, gathered into applications and gangs."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from webhook.core.base.problem import Edit, Fix, Problem
from webhook.core.base.shapes import Path, dig, string
from webhook.core.base.subject import Subject
from webhook.core.k8s.resources import Resources, raise_to
from webhook.core.model import keys
from webhook.core.model.declaration import (
    COSCHEDULING,
    KUBERNETES,
    VOLCANO_ANNOTATION,
    VOLCANO_JOB,
    VOLCANO_POD_GROUP,
    Declaration,
    Form,
)
from webhook.core.model.workload import Generated, PodGroup, PodSet, Workload
from webhook.core.schedulers.yunikorn import taskgroups

if TYPE_CHECKING:
    from webhook.core.model.fit import Fit


_COUNT_SOURCES = {VOLCANO_JOB: "minAvailable", VOLCANO_ANNOTATION: "group-min-member"}


class Demand:
    """The real pods that name one task group."""

    __slots__ = ("count", "largest", "pod_sets", "sized")

    def __init__(self) -> None:
        self.pod_sets: list[PodSet] = []
        self.largest: Resources = {}
        self.sized = True
        self.count: int | None = 0

    def add(self, pod_set: PodSet) -> None:
        self.pod_sets.append(pod_set)
        raise_to(self.largest, pod_set.request or {})
        self.sized = self.sized and pod_set.sized and pod_set.request is not None
        # A lone pod, or one replica set of several, does not say how many its application runs.
        count = None if pod_set.subject.kind == "Pod" or pod_set.subject.joins_owner else pod_set.count
        self.count = None if count is None or self.count is None else self.count + count

    def label_of_largest(self, resource: str) -> str:
        return next(
            each.label for each in self.pod_sets if (each.request or {}).get(resource) == self.largest[resource]
        )


class Gang:
    """One declaration on one object."""

    __slots__ = (
        "ask",
        "declaration",
        "declarers",
        "demands",
        "fit",
        "members",
        "paths",
        "pod_group",
        "reserved",
        "rival",
        "subject",
        "workload",
    )

    def __init__(self, workload: Workload, declaration: Declaration, pod_group: PodGroup | None = None) -> None:
        self.workload = workload
        self.subject = workload.subject
        self.declaration = declaration
        self.pod_group = pod_group
        self.paths: list[Path] = [pod_group.path] if pod_group else []  # every copy in this object
        self.declarers: list[PodSet] = []
        self.members: list[PodSet] = []
        self.demands: dict[str, Demand] = {}  # by group name, across the application
        self.rival: Gang | None = None  # an earlier, different declaration in the same application
        self.ask: Resources | None = None  # set by the engine, where the declaration is sound
        self.reserved: Resources | None = None  # the same, unless gang scheduling is switched off
        self.fit: Fit | None = None

    @property
    def is_shadowed(self) -> bool:
        """Whether an earlier pod of the same workload is read in its place."""
        return self.rival is not None and self.rival.subject is self.subject

    @property
    def new_reservation(self) -> Resources | None:
        """What limits apply to. None where nothing is reserved, or the application was accepted earlier."""
        return None if self.is_shadowed or self.subject.joins_application else self.reserved

    @property
    def generated(self) -> Generated | None:
        return self.declarers[0].generated if self.declarers else None

    @property
    def count_source(self) -> str:
        """The words that tell where a group's minMember is set, if not in the group."""
        source = self.generated.count_source if self.generated else _COUNT_SOURCES.get(self.declaration.form)
        return f" ({source})" if source else ""

    @property
    def app_id(self) -> str:
        return self.declarers[0].app_id if self.declarers else ""

    @property
    def named_queue(self) -> str:
        return self.pod_group.queue if self.pod_group else self.declarers[0].queue

    @property
    def queue(self) -> str | None:
        """The queue that it resolves to, where that is known."""
        landing = self.fit and self.fit.landing
        return landing.queue if landing else None

    def anchor(self, problem: Problem) -> Problem:
        """Turn a problem inside the declaration into one inside the object."""
        if generated := self.generated:
            index = problem.path[0] if problem.path else 0
            origin = generated.origins[index if isinstance(index, int) else 0]
            text = f"{problem.text} ({generated.operator} generates this group)"
            return problem._replace(path=origin, text=text, fix=None, on_key=False)
        repair = problem.fix
        if repair:
            edits = [Edit(action, path + inner, value) for path in self.paths for action, inner, value in repair.edits]
            repair = Fix(tuple(edits), repair.safe)
        return problem._replace(path=self.paths[0] + problem.path, fix=repair)


def is_own_application(app_id: str) -> bool:
    """YuniKorn replaces this suffix with each pod's UID."""
    return app_id.endswith("-uniqueautogen")


def _application_of(pod_set: PodSet) -> Hashable:
    subject, app_id = pod_set.subject, pod_set.app_id
    # Live pods with no id do share one application. In a file, that would only repeat missing-app-id.
    is_shared = bool(app_id) or (subject.final and subject.kind == "Pod")
    if is_shared and not is_own_application(app_id) and not pod_set.is_unknown(app_id):
        return subject.scope, subject.namespace, app_id
    return subject, app_id, pod_set.has_own_app_id


def assemble(workloads: Sequence[Workload], one_per_application: bool = False) -> list[Gang]:
    applications: dict[Hashable, list[tuple[Workload, PodSet]]] = {}
    has_pod_groups = False
    for workload in workloads:
        has_pod_groups |= workload.pod_group is not None
        for pod_set in workload.pod_sets:
            applications.setdefault(_application_of(pod_set), []).append((workload, pod_set))
    gangs = [gang for pods in applications.values() for gang in _task_group_gangs(pods, one_per_application)]
    return gangs + _pod_group_gangs(workloads) if has_pod_groups else gangs


# The gangs of an application that declare the same, with the demands that they share.
_Cohort = tuple[dict[Subject | None, Gang], dict[str, Demand]]


def _task_group_gangs(pods: list[tuple[Workload, PodSet]], one_per_application: bool) -> list[Gang]:
    gangs: list[Gang] = []
    cohorts: dict[Hashable, _Cohort] = {}
    decoded: dict[str, tuple[Declaration, _Cohort]] = {}
    silent: list[PodSet] = []
    for workload, pod_set in pods:
        annotation = pod_set.annotations.get(keys.TASK_GROUPS)
        if annotation is None or annotation == "":
            silent.append(pod_set)
            continue
        # A hundred pod sets may carry one long annotation.
        text = annotation if type(annotation) is str else repr(annotation)
        if text not in decoded:
            # What an operator cannot work out, it reports itself: that stays unknown even at admission.
            is_partial = pod_set.generated is not None and taskgroups.UNKNOWN_VALUE in text
            declaration = taskgroups.decode(annotation, pod_set.subject.final and not is_partial)
            identity = _identity(declaration, text) if len(pods) > 1 else None
            decoded[text] = (declaration, cohorts.setdefault(identity, ({}, {})))
        declaration, (alike, demands) = decoded[text]
        owner = None if one_per_application else pod_set.subject
        gang = alike.get(owner)
        if gang is None:
            gang = alike[owner] = Gang(workload, declaration)
            gang.demands = demands
            gang.rival = gangs[0] if gangs and gangs[0].demands is not demands else None
            gangs.append(gang)
        if pod_set.subject is gang.subject:
            gang.declarers.append(pod_set)
            gang.paths.append(pod_set.path_of(keys.TASK_GROUPS))
        _enrol(gang, pod_set)
    if gangs and silent:
        first_by_subject = {gang.subject: gang for gang in reversed(gangs)}
        for pod_set in silent:
            _enrol(first_by_subject.get(pod_set.subject, gangs[0]), pod_set)
    return gangs


def _identity(declaration: Declaration, annotation: str) -> Hashable:
    # The outline shows only what could be read, so it cannot stand for a faulty or templated declaration.
    amounts = (amount for group in declaration.groups for amount in group.amounts)
    if declaration.malformed or declaration.ignored_fields or declaration.templated or any(a.error for a in amounts):
        return annotation
    return declaration.outline()


def _enrol(gang: Gang, pod_set: PodSet) -> None:
    gang.members.append(pod_set)
    gang.demands.setdefault(pod_set.group_name, Demand()).add(pod_set)


def _pod_group_gangs(workloads: Sequence[Workload]) -> list[Gang]:
    joined: dict[tuple[Form, str | None, str], list[PodSet]] = {}
    for workload in workloads:
        for pod_set in workload.pod_sets:
            for form, name in pod_groups_joined(pod_set):
                joined.setdefault((form, pod_set.subject.namespace, name), []).append(pod_set)
    gangs = []
    for workload in workloads:
        if workload.pod_group:
            subject, declaration = workload.subject, workload.pod_group.declaration
            gang = Gang(workload, declaration, workload.pod_group)
            gang.members = workload.pod_sets or joined.get((declaration.form, subject.namespace, subject.name), [])
            gangs.append(gang)
    return gangs


def pod_groups_joined(pod_set: PodSet) -> set[tuple[Form, str]]:
    names = [
        *((VOLCANO_POD_GROUP, pod_set.annotations.get(key)) for key in keys.VOLCANO_GROUP_NAMES),
        *((COSCHEDULING, pod_set.labels.get(key)) for key in keys.COSCHEDULING_LABELS),
        (KUBERNETES, dig(pod_set.spec, "schedulingGroup", "podGroupName")),
    ]
    return {(form, string(name)) for form, name in names if name}
