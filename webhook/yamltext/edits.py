"""A rule's edit -> the characters to replace in the file."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from webhook.core.base.jsontext import Span
from webhook.core.base.problem import Edit
from webhook.core.base.shapes import Path
from webhook.yamltext.locate import Cursor, Layer
from webhook.yamltext.values import resolve

_BLANK_LINES_AND_COMMENT = re.compile(r"(?:[ \t]*(?:\r\n?|\n|\Z))*(?P<indent>[ \t]*(?=#))?")


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replaced(text: str, taken: Sequence[Replacement]) -> str:
    """The text with the replacements made. They must be in order, and must not overlap."""
    starts, ends = [*(each.start for each in taken), len(text)], [0, *(each.end for each in taken)]
    additions = [*(each.text for each in taken), ""]
    return "".join(text[end:start] + added for end, start, added in zip(ends, starts, additions, strict=True))


def line_start(text: str, offset: int) -> int:
    after_feed = text.rfind("\n", 0, offset) + 1
    return text.rfind("\r", after_feed, offset) + 1 or after_feed


def break_before(text: str, offset: int) -> str:
    """A line break like the text's, and the indentation that leads to this character's column."""
    start = line_start(text, offset)
    line_break = "\r\n" if text.endswith("\r\n", 0, start) else text[start - 1 : start] or "\n"
    return line_break + " " * (offset - start)


def replacements(edit: Edit, find: Callable[[Path], Cursor], file_text: str) -> list[Replacement] | None:
    """None where the edit cannot be made without touching more than it should."""
    cursor = find(edit.source)
    made: list[Replacement | None]
    if cursor.is_ambiguous:
        return None
    if edit.action == "set" and not cursor.rest:
        made = [_overwrite(cursor, edit.value)]
    elif edit.action in ("set", "add"):
        place, escaped = vacancy(edit, find), cursor.layer.escape(json.dumps(edit.value))
        made = [_add(place, escaped, file_text) if place.is_json else _add_yaml(place, edit.value)]
    elif cursor.rest:
        return None
    elif edit.action == "remove":
        made = [_remove_json(cursor) if cursor.is_json else _remove_yaml(cursor)]
    else:
        made = _move(cursor, vacancy(edit, find), file_text)
    return None if None in made else list(filter(None, made))


def vacancy(edit: Edit, find: Callable[[Path], Cursor]) -> Cursor:
    """Where the edit puts its value. A key that differs only in letter case is reused only if its value is empty."""
    cursor, key = find(edit.target), edit.target[-1]
    if cursor.rest or cursor.holder is None or key in (cursor.holder.children or ()):
        return cursor
    is_respelt = edit.source != edit.target and cursor.span == find(edit.source).span
    return cursor if _is_empty(cursor) and not is_respelt else cursor._replace(span=cursor.holder, rest=(key,))


def _is_empty(cursor: Cursor) -> bool:
    return re.fullmatch(r"null|\{\s*\}|\[\s*\]", cursor.layer.text[cursor.span.start : cursor.span.end]) is not None


def _overwrite(cursor: Cursor, value: Any) -> Replacement | None:
    """Only a scalar. A rule sees an object or list without its unknown keys and templates, which would be lost."""
    layer, span = cursor.layer, cursor.span
    if cursor.is_substring:
        text = value
    elif cursor.is_json:
        text = None if span.children else json.dumps(value)
    else:
        text = _yaml_scalar(layer.text[span.start : span.end], value)
    return None if text is None else replacing(layer, span.start, span.end, layer.escape(text))


def replacing(layer: Layer, start: int, end: int, escaped: str) -> Replacement | None:
    stretch = layer.in_file(start, end)
    return None if stretch is None else Replacement(stretch.start, stretch.stop, escaped)


def _yaml_scalar(old: str, value: Any) -> str | None:
    # A value with an anchor is left alone, since its aliases would change with it.
    if not old or old[0] in "&!|>{[" or "\n" in old or "\r" in old or type(value) not in (str, int):
        return None
    if old[0] == "'":
        return "'" + str(value).replace("'", "''") + "'"
    is_plain = type(value) is int or (re.fullmatch(r"\w[\w./-]*", value) and resolve(value) == value)
    return str(value) if is_plain and old[0] != '"' else json.dumps(str(value))


def _start_of(member: Span) -> int:
    return member.key.start if member.key else member.start


def _wrapping(keys: Path) -> tuple[str, str]:
    """What stands before and after a value, to make it a member under these nested keys."""
    return ": {".join(map(json.dumps, keys)), "}" * (len(keys) - 1)


def _add(place: Cursor, escaped: str, file_text: str) -> Replacement | None:
    holder, layer, keys = place.span, place.layer, place.rest
    if not place.is_json or place.is_ambiguous:
        return None
    if not keys:
        return replacing(layer, holder.start, holder.end, escaped) if _is_empty(place) else None
    is_item = len(keys) == 1 and isinstance(keys[0], int)
    if not is_item:
        if not all(isinstance(key, str) for key in keys):
            return None
        opening, closing = _wrapping(keys)
        escaped = f"{layer.escape(opening)}: {escaped}{closing}"
        if layer.text[holder.start : holder.end] == "null":
            return replacing(layer, holder.start, holder.end, f"{{{escaped}}}")
    if holder.children is None or is_item != (layer.text[holder.start] == "["):
        return None
    if not holder.children:
        return replacing(layer, holder.start + 1, holder.start + 1, escaped)
    last = max(holder.children.values(), key=lambda member: member.end)
    before = layer.nearest_in_file(_start_of(last), last.end).start
    # Where the last member has a line of its own, so does the new one.
    line_break = re.search(r"(?<!\\)(?:\r\n?|\n)[ \t]*\Z", file_text[max(before - 200, 0) : before])
    return replacing(layer, last.end, last.end, f",{line_break[0] if line_break else ' '}{escaped}")


def _add_yaml(place: Cursor, value: Any) -> Replacement | None:
    """Adds a first entry, since a block mapping's end is unclear. Not under an anchor, whose aliases would change."""
    text, start, keys = place.layer.text, place.span.start, place.rest
    is_plain = all(isinstance(key, str) and key.isidentifier() for key in keys)
    is_mapping = type(place.value) is dict and text[start] not in "&!"
    written = json.dumps(value) if type(value) is dict else _yaml_scalar("plain", value)
    if not (keys and is_plain and is_mapping and written) or place.is_ambiguous or place.layer.is_nested:
        return None
    if text[start] == "{":
        entry = f"{': {'.join(map(str, keys))}: {written}{'}' * (len(keys) - 1)}"
        return Replacement(start + 1, start + 1, f"{entry}, " if place.value else entry)
    indent = break_before(text, start)
    nested = "".join(f"{indent}{'  ' * depth}{key}:" for depth, key in enumerate(keys))
    return Replacement(start, start, f"{nested.lstrip()} {written}{indent}")


def _move(member: Cursor, place: Cursor, file_text: str) -> list[Replacement | None]:
    """Moves a value to another key, spelt just as its author typed it."""
    layer, span, key = member.layer, member.span, member.span.key
    value = layer.in_file(span.start, span.end)
    stays = bool(place.rest) and member.holder is not None and member.holder.start == place.span.start
    if key is None or value is None:
        return [None]
    if not member.is_json:
        name = _yaml_scalar(layer.text[key.start : key.stop], place.rest[0]) if stays and not place.rest[1:] else None
        return [replacing(layer, key.start, key.stop, layer.escape(name)) if name else None]
    if not stays:
        return [_remove_json(member), _add(place, file_text[value.start : value.stop], file_text)]
    opening, closing = _wrapping(place.rest)
    return [replacing(layer, key.start, key.stop, layer.escape(opening)), Replacement(value.stop, value.stop, closing)]


def _remove_json(cursor: Cursor) -> Replacement | None:
    text, start, end = cursor.layer.text, _start_of(cursor.span), cursor.span.end
    following = re.compile(r"\s*,\s*").match(text, end)
    before = start
    while before and text[before - 1].isspace():
        before -= 1
    if text[before - 1 : before] == ",":
        return replacing(cursor.layer, before - 1, end, "")
    if not following:
        return replacing(cursor.layer, start, end, "")
    first, next_member = (
        cursor.layer.in_file(start, end),
        cursor.layer.in_file(following.end(), following.end() + 1),
    )
    return None if first is None or next_member is None else Replacement(first.start, next_member.start, "")


def _remove_yaml(cursor: Cursor) -> Replacement | None:
    """Removes an entry only if it has its lines to itself, with no comment and no anchor."""
    text, span = cursor.layer.text, cursor.span
    if span.key is None or cursor.layer.is_nested or text[span.start] == "&":
        return None
    start = line_start(text, span.key.start)
    rest = re.compile(r"[ \t]*(?:\r\n?|\n|\Z)").match(text, span.end)
    if text[start : span.key.start].strip() or rest is None or text[span.start] in "|>":
        return None
    siblings = cursor.holder.children if cursor.holder else None
    # A sibling that ends on this line is a block scalar. Blank lines and a deeper comment below would join its text.
    if siblings and any(start <= each.end <= span.key.start for each in siblings.values()):
        below = _BLANK_LINES_AND_COMMENT.match(text, rest.end())
        assert below is not None
        return Replacement(start, below.end(), (below["indent"] or "")[: span.key.start - start])
    return Replacement(start, rest.end(), "")
