"""Adds entries to the mappings of a document, and leaves every other character where it is."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from webhook.core.base.jsontext import Span
from webhook.core.base.shapes import Path, mapping
from webhook.yamltext import documents
from webhook.yamltext.documents import Document
from webhook.yamltext.edits import Replacement, break_before, line_start, replaced, replacing
from webhook.yamltext.locate import Layer, Layers, find
from webhook.yamltext.values import ParseError

# Nested mappings with strings as their leaves. An integer key is the index of an existing list item.
Entries = dict[Any, Any]


class Merge(NamedTuple):
    object_path: Path  # of an object in the document, perhaps through a string that holds a manifest
    entries: Entries


def nested(path: Path, entries: Entries) -> Entries:
    for key in reversed(path):
        entries = {key: entries}
    return entries


def merged(value: Any, entries: Entries) -> Any:
    """A copy, which shares nothing that it changes: one value may stand at several places of a document."""
    if type(value) is list:
        return [merged(item, entries[index]) if index in entries else item for index, item in enumerate(value)]
    old = mapping(value)
    return old | {key: merged(old.get(key), new) if type(new) is dict else new for key, new in entries.items()}


def block_lines(entries: Entries) -> Iterator[str]:
    """The entries as lines of block YAML. Their keys must need no quotes."""
    for key, value in entries.items():
        if type(value) is dict:
            yield f"{key}:"
            yield from (f"  {line}" for line in block_lines(value))
        elif "\n" in value:
            yield f"{key}: |-"
            yield from (f"  {line}" for line in value.split("\n"))
        else:
            yield f"{key}: {json.dumps(value)}"


def merge(file: Layer, document: Document, merges: Sequence[Merge]) -> list[Replacement] | None:
    """None where the edit would change more than those entries, as it can through an anchor."""
    known: Layers = {}
    planned: list[Replacement | None] = []
    for object_path, entries in merges:
        cursor = find(file, document, object_path, (), known)
        planned += [None] if cursor.rest else _Writer(file.text, cursor.layer).merge(cursor.span, entries)
    # Two roles that share a template by an alias can plan the same replacement.
    made = sorted(set(filter(None, planned)))
    return made if None not in planned and _changes_nothing_else(file.text, document, merges, made) else None


def _changes_nothing_else(text: str, document: Document, merges: Sequence[Merge], made: list[Replacement]) -> bool:
    shifted = [Replacement(start - document.start, end - document.start, new) for start, end, new in made]
    stretch = replaced(text[document.start : document.end], shifted)
    try:
        wanted, written = document.value, documents.parse(stretch, 0, len(stretch))[document.ordinal].value
        for object_path, entries in merges:
            wanted, written = _merged_at(wanted, object_path, entries), _merged_at(written, object_path, {})
    except (ParseError, LookupError):
        return False
    return bool(wanted == written)


def _merged_at(value: Any, object_path: Path, entries: Entries) -> Any:
    if not object_path:
        return merged(value, entries)
    opened: Any = [each.value for each in documents.embedded_documents(value)] if type(value) is str else value.copy()
    opened[object_path[0]] = _merged_at(opened[object_path[0]], object_path[1:], entries)
    return opened


class _Writer:
    def __init__(self, file_text: str, layer: Layer) -> None:
        self._file_text = file_text
        self._layer = layer

    def merge(self, holder: Span, entries: Entries) -> list[Replacement | None]:
        start = self._layer.skip_properties(holder.start)
        is_flow = self._layer.text.startswith(("{", "["), start)
        made: list[Replacement | None] = []
        lacking = {}
        for key, value in entries.items():
            child = (holder.children or {}).get(key)
            if child is None:
                lacking[key] = value
            elif child.children and type(value) is dict:
                made += self.merge(child, value)
            else:
                made += self._fill(child, key, value, is_flow)
        if lacking:
            made.append(self._prepend_flow(start, lacking) if is_flow else self._prepend_block(start, lacking))
        return made

    def _fill(self, empty: Span, key: Any, value: Any, is_flow: bool) -> list[Replacement | None]:
        if is_flow or empty.key is None:
            return [self._replace(empty.start, empty.end, json.dumps(value))]
        first, *below = block_lines({key: value})
        line_break = self._break_before(empty.key.start)
        end = self._past_comments(self._layer.nearest_in_file(empty.end, empty.end).start, line_break.count(" "))
        is_beside = self._layer.text[empty.key.stop : empty.start].strip() == ":"
        head = first.removeprefix(key if is_beside else f"{key}:")
        return [
            self._replace(empty.key.stop if is_beside else empty.start, empty.end, head),
            Replacement(end, end, self._layer.escape(line_break.join(["", *below]))),
        ]

    def _past_comments(self, offset: int, indent: int) -> int:
        """Skips the line's comment and the deeper comments and blank lines below, which would join a block scalar."""
        comments = re.compile(rf"[ \t]*(?:#[^\r\n]*)?(?:[\r\n]+ {{{indent + 1},}}(?:#[^\r\n]*|(?![^\r\n])))*")
        found = comments.match(self._file_text, offset)
        assert found is not None
        return found.end()

    def _prepend_flow(self, brace: int, entries: Entries) -> Replacement | None:
        space = re.compile(r"\s*").match(self._layer.text, brace + 1)
        assert space is not None
        return self._replace(brace + 1, brace + 1, f"{space[0]}{json.dumps(entries)[1:-1]},{'' if space[0] else ' '}")

    def _prepend_block(self, first_key: int, entries: Entries) -> Replacement | None:
        """Above the comments on the first entry, so that they stay with it."""
        line_break = self._break_before(first_key)
        start = self._layer.nearest_in_file(first_key, first_key + 1).start
        while self._file_text.endswith(line_break, 0, start):
            above = line_start(self._file_text, start - len(line_break)) + line_break.count(" ")
            if not (self._file_text.startswith("#", above) and self._file_text.endswith(line_break, 0, above)):
                break
            start = above
        return Replacement(start, start, self._layer.escape(line_break.join([*block_lines(entries), ""])))

    def _break_before(self, offset: int) -> str:
        return break_before(self._file_text, self._layer.nearest_in_file(offset, offset + 1).start)

    def _replace(self, start: int, end: int, text: str) -> Replacement | None:
        return replacing(self._layer, start, end, self._layer.escape(text))
