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


class Home(NamedTuple):
    path: Path  # from the group
    kind: Any  # as in goschema
    in_list: bool = False  # the path ends at a list, and the field belongs in one of its entries

    def takes(self, value: Any) -> bool:
        if type(value) is str and "$_" in value:
            return True  # a template may render to anything
        return goschema.json_type(self.kind) is type(value)


def homes_of(field: IgnoredField) -> list[Home]:
    """The likeliest places. With more than one, only the author can choose."""
    holder, key = field.path[1:-1], str(field.path[-1])
    levels = list(_levels(holder))
    if levels[-1][0] == () and type(field.value) is str:
        if _is_resource(key) and not read_amount(key, field.value, (), final=False).error:
            return [Home(("minResource", key), goschema.STRING)]
        if "/" in key:
            return [Home((name, key), goschema.STRING) for name in _STRING_MAPS]
    nearby = [
        [(name, home._replace(path=path + home.path)) for name, home in _fields_under(struct)]
        for path, struct in levels
    ]
    known = [(name, home) for level in nearby for name, home in level]
    exact = next((name for name, _ in known if fold(name) == fold(key)), None)
    meant = exact or closest(key, dict.fromkeys(name for name, home in known if not home.in_list), 0.75)
    if meant and {meant[:3], fold(key)[:3]} == {"min", "max"}:
        return []  # near in spelling, and the opposite in meaning
    for level in nearby:
        if homes := [home for name, home in level if name == meant]:
            beside = [home for home in homes if home.path[:-1] == holder and not home.in_list]
            return beside or [home for home in homes if home.takes(field.value)] or homes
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
def _fields_under(struct: goschema.Struct) -> list[tuple[str, Home]]:
    found = []
    for name in struct.names:
        kind = struct.fields[name][1]
        found.append((name, Home((name,), kind)))
        if type(kind) is goschema.Struct:
            found += [(inner, home._replace(path=(name, *home.path))) for inner, home in _fields_under(kind)]
        elif type(kind) is list and type(kind[0]) is goschema.Struct:
            found += [(inner, Home((name,), home.kind, in_list=True)) for inner, home in _fields_under(kind[0])]
    return found
