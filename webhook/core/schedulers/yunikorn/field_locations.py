"""Where in a task group an ignored field was meant to stand."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from webhook.core.base.jsontext import fold
from webhook.core.base.shapes import Path
from webhook.core.base.text import closest
from webhook.core.k8s import names
from webhook.core.model.declaration import IgnoredField, read_amount
from webhook.core.schedulers.yunikorn import goschema

_RESOURCES = ("cpu", "memory", "ephemeral-storage", "gpu")
_STRING_MAPS = ("nodeSelector", "labels", "annotations")


class FieldLocation(NamedTuple):
    path: Path  # from the group
    kind: Any  # as in goschema
    in_list: bool = False  # the path ends at a list, and the field belongs in one of its entries

    def takes(self, value: Any) -> bool:
        if type(value) is str and "$_" in value:
            return True  # a template may render to anything
        return goschema.json_type(self.kind) is type(value)


def intended_locations(field: IgnoredField) -> list[FieldLocation]:
    """The likeliest places. With more than one, only the author can choose."""
    holder, key = field.path[1:-1], str(field.path[-1])
    levels = list(_levels(holder))
    if levels[-1][0] == () and type(field.value) is str:
        if _is_resource(key) and not read_amount(key, field.value, (), final=False).error:
            return [FieldLocation(("minResource", key), goschema.STRING)]
        if "/" in key:
            return [FieldLocation((name, key), goschema.STRING) for name in _STRING_MAPS]
    nearby = [
        [(name, location._replace(path=path + location.path)) for name, location in _fields_under(struct)]
        for path, struct in levels
    ]
    known = [(name, location) for level in nearby for name, location in level]
    exact = next((name for name, _ in known if fold(name) == fold(key)), None)
    meant = exact or closest(key, dict.fromkeys(name for name, location in known if not location.in_list), 0.75)
    if meant and {meant[:3], fold(key)[:3]} == {"min", "max"}:
        return []  # near in spelling, and the opposite in meaning
    for level in nearby:
        if locations := [location for name, location in level if name == meant]:
            beside = [location for location in locations if location.path[:-1] == holder and not location.in_list]
            return beside or [location for location in locations if location.takes(field.value)] or locations
    return []


def _is_resource(key: str) -> bool:
    return key in _RESOURCES or key.startswith("hugepages-") or names.is_extended_resource(key)


def _levels(holder: Path) -> Iterator[tuple[Path, goschema.Struct]]:
    """The field's object and those around it, innermost first. No stray brace carries a field into a list."""
    kinds: list[Any] = [goschema.TASK_GROUP]
    for key in holder:
        kinds.append(kinds[-1].fields[fold(key)][1] if isinstance(key, str) else kinds[-1][0])
    for depth in reversed(range(len(kinds))):
        if type(kinds[depth]) is list:
            return
        yield holder[:depth], kinds[depth]


@cache
def _fields_under(struct: goschema.Struct) -> list[tuple[str, FieldLocation]]:
    found = []
    for name in struct.kinds:
        kind = struct.fields[name][1]
        found.append((name, FieldLocation((name,), kind)))
        if type(kind) is goschema.Struct:
            found += [
                (inner, location._replace(path=(name, *location.path))) for inner, location in _fields_under(kind)
            ]
        elif type(kind) is list and type(kind[0]) is goschema.Struct:
            found += [
                (inner, FieldLocation((name,), location.kind, in_list=True))
                for inner, location in _fields_under(kind[0])
            ]
    return found
