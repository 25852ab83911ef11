from collections.abc import Iterator
from typing import Any

from webhook.core.base.jsontext import fold
from webhook.core.base.problem import Fix, Problem, fix
from webhook.core.base.shapes import Path, mapping, sequence, spell_path, string
from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s.names import is_label_value
from webhook.core.model import keys
from webhook.core.model.declaration import Declaration, Group, IgnoredField
from webhook.core.model.goschema import json_type
from webhook.core.model.homes import homes_of
from webhook.core.model.lost_keys import lost_keys
from webhook.core.rules.rule import Rule, WorkloadView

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
    homes, source = homes_of(field), field.path[1:]
    if not homes:
        return f"Remove it, or move its value to a field that {title} reads", None
    home, name = homes[0], plain(homes[0].path[-1])
    if len(homes) > 1 or home.in_list:
        holders = dict.fromkeys(
            f"an entry of {spell_path(each.path)}" if each.in_list else spell_path(each.path[:-1]) for each in homes
        )
        return f"Move it into {' or '.join(holders) if len(holders) <= 3 else 'the field that it belongs to'}", None
    is_beside = home.path[:-1] == source[:-1]
    if _is_set(group, home.path):
        return f"Remove it, or merge it into {name if is_beside else plain(spell_path(home.path))}, which is set", None
    remediation = f"Write {name}"
    if not is_beside:
        remediation = f"Move it into {spell_path(home.path[:-1]) or 'the group itself'}"
        remediation += f", as {name}" if home.path[-1] != source[-1] else ""
    if not home.takes(field.value):
        return f"{remediation}, with {_VALUES[json_type(home.kind)]}", None
    return remediation, fix("move", group.path, (source, home.path))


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


def check_keys(view: WorkloadView) -> Iterator[Problem]:
    if view.scheduler.keys.near_miss:
        yield from _near_misses(view)
    if view.scheduler.keys.spellings:
        yield from _look_alikes(view)
    yield from view.workload.unknown_keys.get(view.scheduler.name, ())


def _look_alikes(view: WorkloadView) -> Iterator[Problem]:
    for lost in lost_keys(view.workload, view.scheduler.keys.spellings, view.peers):
        spelling = lost.spelling
        if lost.key != spelling.key:
            text = f"{view.scheduler.title} ignores the {lost.field[:-1]} {quote(lost.key)}; {spelling.loss}"
            remediation = f"Write {spelling.key}"
            if spelling.remediation or not lost.is_in_place:
                yield Problem(
                    lost.path, text, spelling.remediation or f"{remediation} in {spelling.place}", on_key=True
                )
            else:
                repair = fix("rename", lost.path, str(lost.path[-1]).replace(lost.key, spelling.key))
                yield Problem(lost.path, text, remediation, repair, on_key=True)


def _near_misses(view: WorkloadView) -> Iterator[Problem]:
    for pod_set in view.workload.pod_sets:
        for key in pod_set.annotations:
            if view.scheduler.keys.is_near_miss(key):
                meant = _annotation_meant(key, pod_set.annotations[key])
                path = pod_set.path_of(key)
                is_free = meant not in pod_set.annotations
                repair = fix("rename", path, str(path[-1]).replace(key, meant)) if is_free else None
                remediation = f"Write {meant}" if is_free else f"Keep one of the two; {meant} is set already"
                text = f"{view.scheduler.title} ignores the annotation {quote(key)}"
                yield Problem(path, text, remediation, repair, on_key=True)


def _annotation_meant(key: str, value: Any) -> str:
    """The value tells more than the key: `task-group` is as near to the list's key as to the name's."""
    if type(value) is list or string(value).lstrip().startswith("["):
        return keys.TASK_GROUPS
    if string(value) and is_label_value(string(value)) and "group" in key.lower():
        return keys.TASK_GROUP_NAME
    by_name = {known.rpartition("/")[2]: known for known in keys.GANG_ANNOTATIONS}
    return by_name[closest(key.rpartition("/")[2], by_name, 0) or "task-groups"]


RULE: Rule = Rule(
    name="unknown-key",
    severity="warning",
    summary="A field, a label, an annotation or a queue's resource is a near miss of one that the scheduler reads.",
    why="""A scheduler skips what it does not know without a word, so a misspelt or misplaced key loses the setting
    or the whole gang. Fields named comment, description or note, or starting with `_`, `/` or `#`, pass.
    Volcano's pods join a PodGroup only by `scheduling.k8s.io/group-name`, the coscheduling plugin no longer
    reads the `pod-group.scheduling.sigs.k8s.io` labels, and a misspelt capability of a Queue caps nothing.""",
    example='{"name": "workers", "nodeSelectors": {"pool": "gpu"}, ...}',
    instead='{"name": "workers", "nodeSelector": {"pool": "gpu"}, ...}',
    on_declaration=check_fields,
    covers=lambda gang_api: gang_api.has_amounts,
    on_workload=check_keys,
)
