"""Where each value of a YAML text stands."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import yaml
from yaml._yaml import CParser

from webhook.core.base.jsontext import Span
from webhook.yamltext.values import for_parser


class Node(NamedTuple):
    start: int
    end: int
    text: str | None  # of a scalar
    is_merge_key: bool
    is_quoted: bool  # or otherwise marked as a string
    items: "list[Node]"  # in a mapping, keys and values take turns
    is_mapping: bool


def _compose(event: Any, events: Iterator[Any], anchors: dict[str, Node]) -> Node:
    """PyYAML's composer refuses an anchor that is defined twice, which kubectl allows."""
    kind = type(event)
    if kind is yaml.AliasEvent:
        return anchors[event.anchor]
    if kind is yaml.ScalarEvent:
        node = Node(
            event.start_mark.index,
            event.end_mark.index,
            event.value,
            event.value == "<<" and not event.style,
            event.tag.endswith(":str") if event.tag else bool(event.style),
            [],
            False,
        )
    else:
        items = []
        while type(inner := next(events)) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            items.append(_compose(inner, events, anchors))
        node = Node(
            event.start_mark.index, inner.end_mark.index, None, False, False, items, kind is yaml.MappingStartEvent
        )
    if event.anchor:
        anchors[event.anchor] = node
    return node


class _Children(Mapping[str | int, Span]):
    """Made as they are asked for: a path visits few of a document's nodes."""

    def __init__(self, node: Node, offset: int) -> None:
        self._node = node
        self._offset = offset
        self._spans: dict[str | int, Span] = {}

    @cached_property
    def _entries(self) -> dict[str | int, tuple[Any, Any]]:
        return _entries(self._node)

    def __getitem__(self, key: str | int) -> Span:
        if key not in self._spans:
            self._spans[key] = _span(*self._entries[key], self._offset)
        return self._spans[key]

    def __iter__(self) -> Iterator[str | int]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _entries(node: Node) -> dict[str | int, tuple[Any, Any]]:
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


def _span(key: Node | None, node: Node, offset: int) -> Span:
    key_range = range(offset + key.start, offset + key.end) if key else None
    return Span(
        offset + node.start, offset + node.end, key_range, _Children(node, offset) if node.text is None else None
    )


def yaml_nodes(text: str) -> list[Node]:
    """Each document's root. The text has passed values.load, so it parses and its depth is bounded."""
    events, anchors = iter(CParser(for_parser(text)).get_event, None), dict[str, Node]()
    return [_compose(each, events, anchors) for each in events if isinstance(each, yaml.NodeEvent)]


def yaml_spans(text: str, offset: int) -> list[Span | None]:
    return [_span(None, root, offset) for root in yaml_nodes(text)]
