"""Where each value of a text stands.

Spans take many times the room of their text. So the items of a large List are only skimmed, and read when asked for.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import yaml
from yaml._yaml import CParser

from webhook.core.base import jsontext
from webhook.core.base.jsontext import Span
from webhook.yamltext.documents import decode_json
from webhook.yamltext.values import for_parser

_SKIMMED_FROM = 100_000  # characters in a document


class Node(NamedTuple):
    start: int
    end: int
    text: str | None  # of a scalar
    is_merge_key: bool
    is_quoted: bool  # or otherwise marked as a string
    items: "list[Node]"  # in a mapping, keys and values take turns
    is_mapping: bool
    read: "Callable[[], Node] | None" = None  # set, in place of the items, where it was only skimmed


class _Composer:
    """PyYAML's composer refuses an anchor that is defined twice, which kubectl allows."""

    def __init__(self, text: str, offset: int, anchors: dict[str, Node], skims: bool = False) -> None:
        self._text = text
        self._offset = offset
        self._anchors = anchors
        self._skims = skims
        self._events: Iterator[Any] = iter(CParser(for_parser(text)).get_event, None)

    def roots(self) -> list[Node]:
        return [self._compose(each, 0) for each in self._events if isinstance(each, yaml.NodeEvent)]

    def _compose(self, event: Any, depth: int) -> Node:
        kind, start = type(event), self._offset + event.start_mark.index
        if kind is yaml.AliasEvent:
            return self._anchors[event.anchor]
        if kind is yaml.MappingStartEvent and self._skims and depth == 2:
            return self._skim(event)
        if kind is yaml.ScalarEvent:
            is_merge_key = event.value == "<<" and not event.style
            is_quoted = event.tag.endswith(":str") if event.tag else bool(event.style)
            node = Node(start, self._offset + event.end_mark.index, event.value, is_merge_key, is_quoted, [], False)
        else:
            items = []
            while type(inner := next(self._events)) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
                items.append(self._compose(inner, depth + 1))
            is_mapping = kind is yaml.MappingStartEvent
            node = Node(start, self._offset + inner.end_mark.index, None, False, False, items, is_mapping)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _skim(self, opening: Any) -> Node:
        depth, names = 1, {opening.anchor}
        while depth:
            event: Any = next(self._events)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            names.add(getattr(event, "anchor", None))
        start, end = opening.start_mark.index, event.end_mark.index
        item = partial(_compose_item, self._text, start, end, opening.start_mark.column, self._offset)
        known = {name: self._anchors[name] for name in names if name in self._anchors}
        if any(names):
            item(self._anchors)  # later items may use the anchors that it defines
        return Node(self._offset + start, self._offset + end, None, False, False, [], True, lambda: item(dict(known)))


def _compose_item(text: str, start: int, end: int, column: int, offset: int, anchors: dict[str, Node]) -> Node:
    return _Composer(" " * column + text[start:end], offset + start - column, anchors).roots()[0]


class _Children(Mapping[str | int, Span]):
    """Made as they are asked for: a path visits few of a document's nodes."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._spans: dict[str | int, Span] = {}

    @cached_property
    def _entries(self) -> dict[str | int, tuple[Any, Any]]:
        return _entries(self._node)

    def __getitem__(self, key: str | int) -> Span:
        if key not in self._spans:
            self._spans[key] = _span(*self._entries[key])
        return self._spans[key]

    def __iter__(self) -> Iterator[str | int]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


class _Skimmed(Mapping[str | int, Span]):
    """Children of which only the last that were asked for are kept."""

    def __init__(self, read: Callable[[], Mapping[str | int, Span]]) -> None:
        self._read = read

    def __getitem__(self, key: str | int) -> Span:
        return _latest(self._read)[key]

    def __iter__(self) -> Iterator[str | int]:
        return iter(_latest(self._read))

    def __len__(self) -> int:
        return len(_latest(self._read))


@lru_cache(maxsize=1)
def _latest(read: Callable[[], Mapping[str | int, Span]]) -> Mapping[str | int, Span]:
    return read()


def _entries(node: Node) -> dict[str | int, tuple[Any, Any]]:
    if node.read:
        node = node.read()
    if not node.is_mapping:
        return {index: (None, item) for index, item in enumerate(node.items)}
    entries: dict[str | int, tuple[Any, Any]] = {}
    for key, value in zip(node.items[::2], node.items[1::2], strict=True):
        if key.is_merge_key:
            for source in (value,) if value.is_mapping else reversed(value.items):
                entries |= _entries(source)
        else:
            entries[str(key.text)] = (key, value)
    return entries


def _span(key: Node | None, node: Node) -> Span:
    children = _Skimmed(partial(_Children, node)) if node.read else _Children(node) if node.text is None else None
    return Span(node.start, node.end, range(key.start, key.end) if key else None, children)


def yaml_nodes(text: str) -> list[Node]:
    """Each document's root. The text has passed values.load, so it parses and its depth is bounded."""
    return _Composer(text, 0, {}).roots()


def yaml_spans(text: str, offset: int) -> list[Span | None]:
    return [_span(None, root) for root in _Composer(text, offset, {}, skims=len(text) >= _SKIMMED_FROM).roots()]


def json_span(text: str, start: int, end: int) -> Span | None:
    """The text is known to parse there."""
    return jsontext.scan(text, start, end, partial(_skim_json, text) if end - start >= _SKIMMED_FROM else None)


def _skim_json(text: str, start: int) -> Span:
    return Span(start, decode_json(text, start)[1], None, _Skimmed(partial(_json_children, text, start)))


def _json_children(text: str, start: int) -> Mapping[str | int, Span]:
    span = jsontext.scan(text, start)
    return span.children or {} if span else {}
