"""A rule's edit -> the characters to replace in the file."""

import json
import re
from typing import Any, NamedTuple

from webhook.core.base.jsontext import Span
from webhook.core.base.problem import Edit
from webhook.yamltext.locate import Cursor, Layer
from webhook.yamltext.values import resolve

_BLANK_LINES_AND_COMMENT = re.compile(r"(?:[ \t]*(?:\r?\n|\Z))*(?P<indent>[ \t]*(?=#))?")


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replacement(cursor: Cursor, edit: Edit, file_text: str) -> Replacement | None:
    """None where the edit cannot be made without touching more than it should."""
    if cursor.rest:
        return _insert(cursor, edit.value, file_text) if edit.action == "set" and cursor.is_json else None
    if cursor.is_substring:
        return _replace(cursor.layer, cursor.span.start, cursor.span.end, edit.value)
    if edit.action == "remove":
        return _remove_json(cursor) if cursor.is_json else _remove_yaml(cursor)
    target = cursor.span.key if edit.action == "rename" else range(cursor.span.start, cursor.span.end)
    if not target:
        return None
    text = (
        json.dumps(edit.value)
        if cursor.is_json
        else _yaml_scalar(cursor.layer.text[target.start : target.stop], edit.value)
    )
    return None if text is None else _replace(cursor.layer, target.start, target.stop, text)


def _replace(layer: Layer, start: int, end: int, text: str, lead: str = "") -> Replacement | None:
    stretch = layer.in_file(start, end)
    return None if stretch is None else Replacement(stretch.start, stretch.stop, lead + layer.escape(text))


def _yaml_scalar(old: str, value: Any) -> str | None:
    # An anchored value is used elsewhere too.
    if old[0] in "&!|>{[" or "\n" in old or type(value) not in (str, int):
        return None
    if old[0] == "'":
        return "'" + str(value).replace("'", "''") + "'"
    is_plain = type(value) is int or (re.fullmatch(r"\w[\w./-]*", value) and resolve(value) == value)
    return str(value) if is_plain and old[0] != '"' else json.dumps(str(value))


def _start_of(member: Span) -> int:
    return member.key.start if member.key else member.start


def _insert(cursor: Cursor, value: Any, file_text: str) -> Replacement | None:
    holder, layer, key = cursor.span, cursor.layer, cursor.rest[0]
    if not all(isinstance(each, str) for each in cursor.rest[1:]):
        return None
    for inner in reversed(cursor.rest[1:]):
        value = {inner: value}
    if layer.text[holder.start : holder.end] == "null" and isinstance(key, str):
        return _replace(layer, holder.start, holder.end, json.dumps({key: value}))
    if holder.children is None or isinstance(key, int) != (layer.text[holder.start] == "["):
        return None
    text = json.dumps(value) if isinstance(key, int) else f"{json.dumps(key)}: {json.dumps(value)}"
    if not holder.children:
        return _replace(layer, holder.start + 1, holder.start + 1, text)
    last = max(holder.children.values(), key=lambda member: member.end)
    before = layer.nearest_in_file(_start_of(last), last.end).start
    # Where the last member has a line of its own, so does the new one.
    line_break = re.search(r"(?<!\\)\r?\n[ \t]*\Z", file_text[max(before - 200, 0) : before])
    return _replace(layer, last.end, last.end, text, "," + (line_break[0] if line_break else " "))


def _remove_json(cursor: Cursor) -> Replacement | None:
    text, start, end = cursor.layer.text, _start_of(cursor.span), cursor.span.end
    following = re.compile(r"\s*,\s*").match(text, end)
    before = start
    while before and text[before - 1].isspace():
        before -= 1
    if text[before - 1 : before] == ",":
        return _replace(cursor.layer, before - 1, end, "")
    if not following:
        return _replace(cursor.layer, start, end, "")
    first, next_member = (
        cursor.layer.in_file(start, end),
        cursor.layer.in_file(following.end(), following.end() + 1),
    )
    return None if first is None or next_member is None else Replacement(first.start, next_member.start, "")


def _remove_yaml(cursor: Cursor) -> Replacement | None:
    """Only an entry that has its lines to itself, with no comment and no anchor."""
    text, span = cursor.layer.text, cursor.span
    if span.key is None or cursor.layer.is_nested or text[span.start] == "&":
        return None
    start = text.rfind("\n", 0, span.key.start) + 1
    rest = re.compile(r"[ \t]*(?:\r?\n|\Z)").match(text, span.end)
    if text[start : span.key.start].strip() or rest is None or text[span.start] in "|>":
        return None
    siblings = cursor.holder.children if cursor.holder else None
    # Only a block scalar reaches down to this line. It would take in the blank lines and a deeper comment below.
    if siblings and any(start <= each.end <= span.key.start for each in siblings.values()):
        below = _BLANK_LINES_AND_COMMENT.match(text, rest.end())
        assert below is not None
        return Replacement(start, below.end(), (below["indent"] or "")[: span.key.start - start])
    return Replacement(start, rest.end(), "")
