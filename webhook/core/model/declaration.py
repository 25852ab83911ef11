"""What a scheduler is told to reserve, in one form for every scheduler."""

import json
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import Resources, add, canonical


class Form:
    """One way to declare a gang."""

    def __init__(self, scheduler: str, title: str, label: str, noun: str) -> None:
        self.scheduler = scheduler
        self.title = title  # the scheduler, as messages name it
        self.label = label  # the column of the coverage table
        self.noun = noun  # what messages call a group


TASK_GROUPS = Form("yunikorn", "YuniKorn", "YuniKorn task groups", "group")
VOLCANO_POD_GROUP = Form("volcano", "Volcano", "Volcano PodGroup", "PodGroup")
VOLCANO_JOB = Form("volcano", "Volcano", "Volcano Job, CronJob", "task")
VOLCANO_ANNOTATION = Form("volcano", "Volcano", "Volcano group-min-member", "workload")
COSCHEDULING = Form("coscheduling", "the coscheduling plugin", "Coscheduling PodGroup", "PodGroup")
KUBERNETES = Form("kubernetes", "the scheduler", "Kubernetes PodGroup", "PodGroup")

VOLCANO_FORMS = (VOLCANO_POD_GROUP, VOLCANO_JOB, VOLCANO_ANNOTATION)
FORMS_WITH_AMOUNTS = (TASK_GROUPS, *VOLCANO_FORMS, COSCHEDULING)
FORMS = (*FORMS_WITH_AMOUNTS, KUBERNETES)


class Amount(NamedTuple):
    """One quantity as written."""

    name: str
    text: str
    path: Path
    nanos: int | None
    error: str | None = None

    @property
    def is_template(self) -> bool:
        return self.nanos is None and self.error is None


def read_amount(name: str, text: str, path: Path, final: bool) -> Amount:
    try:
        return Amount(name, text, path, quantity.parse(text))
    except quantity.QuantityError as error:
        return Amount(name, text, path, None, str(error) if final or not is_template(text) else None)


class Count(NamedTuple):
    """One number of pods as written. `value` is None where `text` is no whole number."""

    field: str
    value: int | None
    path: Path
    text: str = ""
    must_be_positive: bool = False
    available: int | None = None  # the pods that could meet it, where the object itself says
    may_grow: bool = False  # `available` may be only where an autoscaler starts from

    def cite(self, group: "Group | None") -> str:
        return f"{group.label}: {plain(self.field)}" if group else plain(self.field)


class Group:
    __slots__ = ("amounts", "by_name", "counts", "fields", "members", "name", "noun", "path", "size", "times")

    def __init__(self, noun: str, name: str, path: Path, members: int | None, amounts: list[Amount]) -> None:
        self.noun = noun
        self.name = name
        self.path = path
        self.members = members
        self.amounts = amounts
        self.counts: list[Count] = []
        self.fields: Json = {}  # a task group's decoded fields, under their proper names
        self.times = members  # the multiplier of `size`: 1 where the amounts are already totals
        self.size: Resources = {}
        self.by_name: dict[str, Amount] = {}
        for amount in amounts:
            self.by_name[amount.name] = amount
            if amount.nanos is not None:
                resource, size = canonical(amount.name, amount.nanos)
                self.size[resource] = size

    @property
    def label(self) -> str:
        if self.name:
            return f"{self.noun} {quote(self.name)}"
        index = self.path[-1] if self.path else None
        return f"{self.noun} number {index + 1}" if isinstance(index, int) else f"the {self.noun}"

    def cite(self, amount: Amount) -> str:
        return f"{self.label}: {plain(amount.name)} {quote(amount.text)}"

    def amount_of(self, resource: str) -> Amount | None:
        """The written amount behind a canonical resource name."""
        return (self.by_name.get("cpu") if resource == "vcore" else None) or self.by_name.get(resource)

    def ask(self) -> Resources:
        ask = {name: amount * (self.times or 0) for name, amount in self.size.items()}
        ask["pods"] = self.members or 0
        return ask


class Declaration:
    """Shared between the pods that carry it. Its paths start at the declaration, not at the object."""

    __slots__ = (
        "ask",
        "by_name",
        "counts",
        "form",
        "groups",
        "ignored_fields",
        "malformed",
        "problems",
        "templated",
        "whole",
    )

    def __init__(self, form: Form, groups: list[Group], counts: Iterable[Count] = (), *, whole: bool = True) -> None:
        """`counts` are those that belong to no one group."""
        self.form = form
        self.groups = groups
        self.whole = whole  # every group could be read
        self.templated = False  # a template hides part of the ask
        self.counts: list[tuple[Group | None, Count]] = [(None, count) for count in counts]
        self.malformed: list[Problem] = []
        self.ignored_fields: list[tuple[Path, tuple[str, ...]]] = []  # each with the fields known there
        self.problems: list[tuple[str, Problem]] | None = None  # the engine's memo, by rule
        self.ask: Resources = {}
        self.by_name: dict[str, Group] = {}
        for group in groups:
            if group.name:
                self.by_name[group.name] = group
            add(self.ask, group.size, group.times or 0)
            for count in group.counts:
                self.counts.append((group, count))
        if groups:
            self.ask["pods"] = sum([group.members or 0 for group in groups])

    def outline(self) -> tuple[Hashable, ...]:
        """Equal for two declarations that reserve the same, however they are typed."""
        return tuple(
            (group.name, group.members, tuple(sorted(group.size.items())), _placement_text(group.fields))
            for group in self.groups
        )


def _placement_text(fields: Json) -> str:
    rest = {name: value for name, value in fields.items() if value and name != "minResource"}
    return json.dumps(rest, sort_keys=True, default=bool)
