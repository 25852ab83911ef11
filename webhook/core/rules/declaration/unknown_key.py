from collections.abc import Iterator
from typing import Any

from webhook.core.base.jsontext import fold
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Path, mapping, sequence, spell_path, string
from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s.names import is_label_value
from webhook.core.model import keys
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule, Scene

# JSON has no comments, so people write these on purpose.
_NOTES = ("comment", "comments", "description", "note", "notes")


def check_fields(declaration: Declaration) -> Iterator[Problem]:
    title = declaration.form.title
    groups = {group.path: group for group in declaration.groups} if declaration.ignored_fields else {}
    for path, known in declaration.ignored_fields:
        key = str(path[-1])
        if key.lower() in _NOTES or key.startswith(("_", "/", "#")):
            continue
        group = groups[path[:1]]
        text = f"{group.label}: {title} ignores the field {plain(spell_path(path[1:]))}"
        siblings = mapping(_follow(group.fields, path[1:-1]))
        guess = closest(key, [name for name in known if name not in siblings], 0.75)
        if guess:
            yield Problem(path, text, f"Write {guess}", fix("rename", path, guess), on_key=True)
        else:
            yield Problem(path, text, f"Move its value to a field that {title} reads, or remove it", on_key=True)


def _follow(value: Any, path: Path) -> Any:
    for key in path:
        if isinstance(key, int) and key < len(sequence(value)):
            value = value[key]
        else:
            value = next((each for name, each in mapping(value).items() if fold(name) == fold(str(key))), None)
    return value


def check_annotations(scene: Scene) -> Iterator[Problem]:
    for pod_set in scene.workload.pod_sets:
        for key in pod_set.annotations:
            if scene.scheduler.keys.is_near_miss(key):
                meant = _annotation_meant(key, pod_set.annotations[key])
                path = pod_set.path_of(key)
                is_free = meant not in pod_set.annotations
                repair = fix("rename", path, str(path[-1]).replace(key, meant)) if is_free else None
                mend = f"Write {meant}" if is_free else f"Keep one of the two; {meant} is set already"
                text = f"{scene.scheduler.title} ignores the annotation {quote(key)}"
                yield Problem(path, text, mend, repair, on_key=True)


def _annotation_meant(key: str, value: Any) -> str:
    """The value tells more than the key: `task-group` is as near to the list's key as to the name's."""
    if type(value) is list or string(value).lstrip().startswith("["):
        return keys.TASK_GROUPS
    if string(value) and is_label_value(string(value)) and "group" in key.lower():
        return keys.TASK_GROUP_NAME
    by_name = {known.rpartition("/")[2]: known for known in keys.GANG_ANNOTATIONS}
    return by_name[closest(key.rpartition("/")[2], by_name, 0) or "task-groups"]


RULE = Rule(
    name="unknown-key",
    severity="warning",
    summary="A task group has a field that YuniKorn ignores, or an annotation is a near miss of a gang annotation.",
    why="""YuniKorn skips what it does not know without a word, so a misspelt key loses the setting or the
    whole gang. Fields named comment, description or note, or starting with `_`, `/` or `#`, pass.""",
    example='{"name": "workers", "nodeSelectors": {"pool": "gpu"}, ...}',
    instead='{"name": "workers", "nodeSelector": {"pool": "gpu"}, ...}',
    on_declaration=check_fields,
    on_workload=check_annotations,
)
