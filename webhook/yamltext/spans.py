"""Where each value of a text stands.

Spans take many times the memory of their text, so the items of a large List get theirs only when asked for.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from webhook.core.base import jsontext
from webhook.core.base.jsontext import Span
from webhook.yamltext.documents import decode_json
from webhook.yamltext.nodes import Node, yaml_nodes

_SKIMMED_FROM = 100_000  # characters in a document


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
    """The children of a large List's item. Only those of the item that was read last stay in memory."""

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


def yaml_spans(text: str, offset: int) -> list[Span | None]:
    return [_span(None, root) for root in yaml_nodes(text, offset, len(text) >= _SKIMMED_FROM)]


def json_span(text: str, start: int, end: int) -> Span | None:
    """The text is known to parse there."""
    return jsontext.scan(text, start, end, partial(_skim_json, text) if end - start >= _SKIMMED_FROM else None)


def _skim_json(text: str, start: int) -> Span:
    return Span(start, decode_json(text, start)[1], None, _Skimmed(partial(_json_children, text, start)))


def _json_children(text: str, start: int) -> Mapping[str | int, Span]:
    span = jsontext.scan(text, start)
    return span.children or {} if span else {}
