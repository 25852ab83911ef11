"""What a scheduler is told to reserve, in one form for every scheduler."""

import json
from collections.abc import Hashable, Sequence
from typing import Any, Final, NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import Resources, add, canonical
from webhook.core.model.gang_api import GangApi


class Amount:
    """One quantity as written."""

    def __init__(self, name: str, text: str, path: Path, nanos: int | None, error: str | None = None) -> None:
        self.name: Final = name
        self.text: Final = text
        self.path: Final = path
        self.nanos: Final = nanos
        self.error: Final = error

    @property
    def is_template(self) -> bool:
        return self.nanos is None and self.error is None


def read_amount(name: str, text: str, path: Path, final: bool) -> Amount:
    try:
        return Amount(name, text, path, quantity.parse(text))
    except quantity.QuantityError as error:
        return Amount(name, text, path, None, str(error) if final or not is_template(text) else None)


def size_of(amounts: list[Amount]) -> Resources:
    size: Resources = {}
    for amount in amounts:
        if amount.nanos is not None:
            name, units = canonical(amount.name, amount.nanos)
            size[name] = units
    return size


class Count(NamedTuple):
    """One number of pods as written. `value` is None where `text` is no whole number."""

    field: str
    value: int | None
    path: Path
    text: str = ""
    must_be_positive: bool = False
    available: int | None = None  # the pods that could meet it, where the object itself says
    may_grow: bool = False  # `available` is up to an autoscaler or a controller, and may be only a start

    @property
    def is_above_available(self) -> bool:
        return self.value is not None and self.available is not None and self.value > self.available >= 0

    @property
    def is_sound(self) -> bool:
        return self.value is not None and self.value >= int(self.must_be_positive) and not self.is_above_available

    def cite(self, group: "Group | None") -> str:
        return f"{group.label}: {plain(self.field)}" if group else plain(self.field)


class IgnoredField(NamedTuple):
    path: Path
    value: Any  # a number is a string here, and an object or a list is empty


class Group:
    def __init__(
        self,
        noun: str,
        name: str,
        path: Path,
        members: int | None,
        amounts: list[Amount],
        counts: list[Count],
        *,
        size: Resources | None = None,
        is_total: bool = False,
        fields: Json | None = None,
        placement: Json | None = None,
    ) -> None:
        """`size` is that of the amounts unless given. With `is_total` it is all members', not each one's."""
        self.noun: Final = noun
        self.name: Final = name
        self.path: Final = path
        self.members: Final = members
        self.amounts: Final = amounts
        self.counts: Final = counts
        self.size: Final = size_of(amounts) if size is None else size
        self.is_total: Final = is_total
        self.times: Final = 1 if is_total else members  # the multiplier of `size`
        self.fields: Final = fields or {}  # a task group's decoded fields, under their proper names
        self.placement: Final = placement  # holds its selector, affinity and tolerations; None where unknown
        self.by_name: Final = {amount.name: amount for amount in amounts}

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

    def __init__(
        self,
        gang_api: GangApi,
        groups: list[Group],
        counts: Sequence[Count] = (),
        *,
        whole: bool = True,
        templated: bool = False,
        malformed: Sequence[Problem] = (),
        ignored_fields: Sequence[IgnoredField] = (),
        weight: int = 0,
    ) -> None:
        """`counts` are those that belong to no one group."""
        self.gang_api: Final = gang_api
        self.groups: Final = groups
        self.whole: Final = whole  # every group could be read
        self.templated: Final = templated  # a template hides part of the ask
        self.malformed: Final = malformed
        self.ignored_fields: Final = ignored_fields
        self.weight: Final = weight  # the most bytes that it and its problems take; 0 where no other pod shares it
        self.by_name: Final = {group.name: group for group in groups if group.name}
        self.ask: Final = _ask_of(groups)
        self.counts: Final[list[tuple[Group | None, Count]]] = [(None, count) for count in counts]
        for group in groups:
            for count in group.counts:
                self.counts.append((group, count))

    def outline(self) -> tuple[Hashable, ...]:
        """Equal for two declarations that reserve the same, however they are typed."""
        return tuple(
            (group.name, group.members, tuple(sorted(group.size.items())), _placement_text(group.fields))
            for group in self.groups
        )


def _ask_of(groups: list[Group]) -> Resources:
    ask: Resources = {}
    for group in groups:
        add(ask, group.size, group.times or 0)
    if groups:
        ask["pods"] = sum(group.members or 0 for group in groups)
    return ask


def _placement_text(fields: Json) -> str:
    rest = {name: value for name, value in fields.items() if value and name != "minResource"}
    return json.dumps(rest, sort_keys=True, default=bool)


class SubgroupPolicy(NamedTuple):
    """One policy that splits a gang's pods by their labels."""

    name: str
    path: Path  # from the declaration
    selector: Json
    keys: tuple[str, ...]  # pods that agree in these labels form one subgroup
    size: int | None
    least: int | None  # the whole subgroups that the gang needs
    role: str = ""  # set where it splits the pods of one role, whatever their labels
