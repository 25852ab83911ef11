"""The part of unknown-key that is about the fields of a task group."""

from collections.abc import Iterator
from typing import Any

from webhook.core.base.jsontext import fold
from webhook.core.base.problem import Fix, Problem, fix
from webhook.core.base.shapes import Path, mapping, sequence, spell_path
from webhook.core.base.text import plain
from webhook.core.model.declaration import Declaration, Group, IgnoredField
from webhook.core.schedulers.yunikorn.field_locations import intended_locations
from webhook.core.schedulers.yunikorn.goschema import json_type

# JSON has no comments, so people write these on purpose.
_NOTES = ("comment", "comments", "description", "note", "notes")
_VALUES: dict[type, str] = {dict: "an object", list: "a list", str: "a single value"}


def check_fields(declaration: Declaration) -> Iterator[Problem]:
    title = declaration.gang_api.title
    groups = {group.path: group for group in declaration.groups} if declaration.ignored_fields else {}
    for field in declaration.ignored_fields:
        key = str(field.path[-1])
        if key.lower() in _NOTES or key.startswith(("_", "/", "#")):
            continue
        group = groups[field.path[:1]]
        text = f"{group.label}: {title} ignores the field {plain(spell_path(field.path[1:]))}"
        remediation, repair = _advice(group, field, title)
        yield Problem(field.path, text, remediation, repair, on_key=True)


def _advice(group: Group, field: IgnoredField, title: str) -> tuple[str, Fix | None]:
    """No fix removes the field: its author meant something by it."""
    locations, source = intended_locations(field), field.path[1:]
    if not locations:
        return f"Remove it, or move its value to a field that {title} reads", None
    location, name = locations[0], plain(locations[0].path[-1])
    if len(locations) > 1 or location.in_list:
        holders = dict.fromkeys(
            f"an entry of {spell_path(each.path)}" if each.in_list else spell_path(each.path[:-1]) for each in locations
        )
        return f"Move it into {' or '.join(holders) if len(holders) <= 3 else 'the field that it belongs to'}", None
    is_beside = location.path[:-1] == source[:-1]
    if _is_set(group, location.path):
        return (
            f"Remove it, or merge it into {name if is_beside else plain(spell_path(location.path))}, which is set",
            None,
        )
    remediation = f"Write {name}"
    if not is_beside:
        remediation = f"Move it into {spell_path(location.path[:-1]) or 'the group itself'}"
        remediation += f", as {name}" if location.path[-1] != source[-1] else ""
    if not location.takes(field.value):
        return f"{remediation}, with {_VALUES[json_type(location.kind)]}", None
    return remediation, fix("move", group.path, (source, location.path))


def _is_set(group: Group, path: Path) -> bool:
    if path[:-1] == ("minResource",):
        return path[-1] in group.by_name
    value: Any = group.fields
    for key in path:
        if isinstance(key, int) and key < len(sequence(value)):
            value = value[key]
        else:
            value = next((each for name, each in mapping(value).items() if fold(name) == fold(str(key))), None)
    return value is not None
