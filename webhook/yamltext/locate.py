"""From a path in an object to characters in the file, through any JSON or YAML inside a string."""

import json
import re
from bisect import bisect_left
from functools import cached_property
from typing import Any, NamedTuple

from webhook.core.base import jsontext
from webhook.core.base.jsontext import Span
from webhook.core.base.shapes import Path, dig
from webhook.core.base.unrendered import shield
from webhook.yamltext.documents import Document, embedded_documents
from webhook.yamltext.spans import json_span, yaml_spans
from webhook.yamltext.values import ParseError

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*+")
_UNITS = {
    '"': r"\\u[dD][89abAB]..\\u....|\\(?:x..|u....|U........|[\s\S])|\S",
    "'": r"''|\S",
}
_SPACE_ESCAPES = frozenset("ntrvfNLP_")


class Layer:
    """The text of a file, or of a string that holds JSON or YAML inside another layer."""

    def __init__(self, text: str, outer: "Layer | None" = None, scalar: range = range(0)) -> None:
        self.text = text
        self._outer = outer
        self._scalar = scalar
        self._roots: dict[tuple[int, int], list[Span | None]] = {}

    @property
    def is_nested(self) -> bool:
        return self._outer is not None

    def inner(self, scalar: range, value: str, known: "Layers") -> "Layer":
        if (self, scalar.start) not in known:
            known[self, scalar.start] = Layer(value, self, range(self.skip_properties(scalar.start), scalar.stop))
        return known[self, scalar.start]

    def skip_properties(self, start: int) -> int:
        found = _PROPERTIES.match(self.text, start)
        return found.end() if found else start

    @cached_property
    def _shielded(self) -> str:
        return shield(self.text) if self._outer else self.text

    @cached_property
    def documents(self) -> list[Document]:
        """The documents of an embedded manifest."""
        try:
            return embedded_documents(self.text)
        except ParseError:
            return []

    @cached_property
    def json_root(self) -> Span | None:
        return jsontext.scan(self._shielded)

    def root(self, document: Document) -> Span | None:
        bounds = (document.start, document.end)
        if bounds not in self._roots:
            if document.is_json:
                self._roots[bounds] = [json_span(self._shielded, *bounds)]
            else:
                self._roots[bounds] = yaml_spans(self._shielded[document.start : document.end], document.start)
        roots = self._roots[bounds]
        return roots[document.ordinal] if document.ordinal < len(roots) else None

    @cached_property
    def _alignment(self) -> tuple[list[int], list[tuple[int, int]]] | None:
        """Folding and indentation change only white space, so the other characters pair up in order."""
        assert self._outer is not None
        source, start, end = self._outer.text, self._scalar.start, self._scalar.stop
        style = source[start : start + 1]
        if style in _UNITS:
            start, end = start + 1, end - 1
        elif style in ("|", ">"):
            header = re.compile(r"[^\r\n]*").match(source, start, end)
            start = header.end() if header else start
        units = re.compile(_UNITS.get(style, r"\S")).finditer(source, start, end)
        outer = [unit.span() for unit in units if style != '"' or not _is_escaped_space(unit[0])]
        inner = [found.start() for found in re.finditer(r"\S", self.text)]
        return (inner, outer) if inner and len(inner) == len(outer) else None

    def in_file(self, start: int, end: int) -> range | None:
        """Where this range of the layer stands in the file. An empty range goes right after the preceding character."""
        if self._outer is None:
            return range(start, end)
        if self._alignment is None:
            return None
        inner, outer = self._alignment
        stop = outer[max(bisect_left(inner, end) - 1, 0)][1]
        follows_character = start > 0 and not self.text[start - 1].isspace()
        if start == end or (follows_character and self.text[start].isspace()):
            first = outer[max(bisect_left(inner, start) - 1, 0)][1]
        else:
            first = outer[min(bisect_left(inner, start), len(outer) - 1)][0]
        return self._outer.in_file(first, max(stop, first))

    def nearest_in_file(self, start: int, end: int) -> range:
        exact = self.in_file(start, end)
        if exact is None and self._outer:
            return self._outer.nearest_in_file(self._scalar.start, self._scalar.stop)
        return range(start, end) if exact is None else exact

    def escape(self, text: str) -> str:
        """New text for this layer, as it must stand in the file."""
        if self._outer is None:
            return text
        style = self._outer.text[self._scalar.start]
        if style == '"':
            text = json.dumps(text)[1:-1]
        return self._outer.escape(text.replace("'", "''") if style == "'" else text)


# The caller keeps this cache. In a Layer it would make a reference cycle, and lint turns the garbage collector off.
Layers = dict[tuple[Layer, int], Layer]


def _is_escaped_space(unit: str) -> bool:
    if unit[0] != "\\" or len(unit) < 2:
        return False
    if unit[1] in "xuU" and len(unit) <= 10:
        return chr(int(unit[2:], 16)).isspace()
    return unit[1] in _SPACE_ESCAPES or unit[1].isspace()


class Cursor(NamedTuple):
    """The deepest value of a path that the file has. `rest` is the part of the path that it lacks."""

    layer: Layer
    span: Span
    is_json: bool
    rest: Path = ()
    is_substring: bool = False
    value: Any = None
    holder: Span | None = None
    is_ambiguous: bool = False  # a key on the way appears twice, so an edit might hit the wrong one
    document: Document | None = None  # None where the layer is a string's JSON or plain text, and no manifest
    outer: "Cursor | None" = None  # at the string that holds the layer

    def stretch_to_mark(self, on_key: bool) -> range:
        """A short value is marked itself. A block is marked at its key, since it starts on a later line."""
        span, layer = self.span, self.layer
        start = span.start if self.is_substring else layer.skip_properties(span.start)
        is_block = layer.text.startswith(("|", ">"), start) or (span.children is not None and not self.is_json)
        if span.key and (on_key or is_block or self.rest or span.start == span.end):
            return layer.nearest_in_file(span.key.start, span.key.stop)
        return layer.nearest_in_file(start, span.end)


def find(layer: Layer, document: Document, object_path: Path, path: Path, known: Layers) -> Cursor:
    """`object_path` leads to an object, and enters strings as manifests. `path` goes on, and enters them as JSON."""
    cursor = _descend(_root(layer, document), object_path, known, holds_manifests=True)
    return _descend(cursor, path, known, holds_manifests=False)


def _root(layer: Layer, document: Document, outer: Cursor | None = None) -> Cursor:
    root = layer.root(document) or Span(document.start, document.end, None, None)
    return Cursor(layer, root, document.is_json, value=document.value, document=document, outer=outer)


def _descend(cursor: Cursor, path: Path, known: Layers, holds_manifests: bool) -> Cursor:
    if cursor.rest:
        return cursor._replace(rest=cursor.rest + path)
    for index, key in enumerate(path):
        if type(cursor.value) is str:
            return _enter_string(cursor, path[index:], known, holds_manifests)
        child = cursor.span.child(key)
        if child is None:
            return cursor._replace(rest=path[index:])
        value = cursor.value
        value = value[key] if type(value) is list and type(key) is int else dig(value, key)
        is_ambiguous = cursor.is_ambiguous or child.is_repeated or (cursor.is_json and _has_namesake(cursor.span, key))
        cursor = cursor._replace(span=child, value=value, holder=cursor.span, is_ambiguous=is_ambiguous)
    return cursor


def _has_namesake(holder: Span, key: object) -> bool:
    """Go's decoder takes keys that differ only in letter case for one field."""
    names = holder.children if isinstance(key, str) else None
    return sum(jsontext.fold(str(name)) == jsontext.fold(str(key)) for name in names or ()) > 1


def _enter_string(cursor: Cursor, path: Path, known: Layers, is_manifest: bool) -> Cursor:
    layer, key = cursor.layer.inner(range(cursor.span.start, cursor.span.end), cursor.value, known), path[0]
    if isinstance(key, range):
        return Cursor(layer, Span(key.start, key.stop, None, None), False, is_substring=True, outer=cursor)
    if is_manifest and isinstance(key, int) and key < len(layer.documents):
        return _descend(_root(layer, layer.documents[key], cursor), path[1:], known, holds_manifests=True)
    if is_manifest or layer.json_root is None:
        return cursor._replace(rest=path)
    return _descend(Cursor(layer, layer.json_root, True, outer=cursor), path, known, holds_manifests=False)
