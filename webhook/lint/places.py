"""Spells where a finding is in its object, in a way that outlasts edits around it."""

from functools import lru_cache
from typing import Any

from webhook.core.base.shapes import Path, dig, spell_path
from webhook.core.base.text import clip
from webhook.core.model.finding import Finding
from webhook.yamltext.documents import decode_json, embedded_documents


def name_of(item: Any) -> str | None:
    """What tells a container, a task group or a role from the others in its list."""
    name = dig(item, "name") or dig(item, "groupName")
    return name if type(name) is str else None


def child_of(node: Any, key: Any) -> Any:
    if type(node) is list:
        return node[key] if type(key) is int and key < len(node) else None
    return dig(node, key)


def field_of(finding: Finding) -> str:
    """Its path, with names for indexes and the text for a part of a string, and without its place in a List."""
    subject = finding.subject
    node = subject.origin.document.value
    spelled: list[Any] = []
    path: Path = subject.path + finding.problem.path
    for depth, key in enumerate(path):
        if isinstance(key, range):
            return f"{spell_path(tuple(spelled))}: {clip(str(node)[key.start : key.stop])}"
        if type(node) is str:
            node = _decoded(node, is_manifest=depth < len(subject.path))
        is_in_list = not spelled and depth < len(subject.path) and (key == "items" or type(key) is int)
        node = child_of(node, key)
        if not is_in_list:
            spelled.append(f"name={name}" if type(key) is int and (name := name_of(node)) else key)
    return spell_path(tuple(spelled))


@lru_cache(maxsize=4)  # one annotation may have a thousand findings
def _decoded(text: str, is_manifest: bool) -> Any:
    try:
        return [each.value for each in embedded_documents(text)] if is_manifest else decode_json(text.lstrip())[0]
    except (ValueError, RecursionError):
        return None
