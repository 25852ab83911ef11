"""Where each value of a text stands.

Spans take many times the memory of their text, so the items of a large List get theirs only when asked for.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from webhook.core.base import jsontext
from webhook.core.base.jsontext import Span
from webhook.yamltext.documents import decode_json
from webhook.yamltext.nodes import Node, yaml_nodes

_SKIMMED_FROM = 100_000  # characters in a document


class _Children(Mapping[str | int, Span]):
    """Read when first asked for: a path visits few of a document's nodes."""

    def __init__(self, read: Callable[[], Mapping[str | int, Span]], is_skimmed: bool) -> None:
        self._read = read
        self._is_skimmed = is_skimmed
        self._kept: Mapping[str | int, Span] = {}

    def _spans(self) -> Mapping[str | int, Span]:
        if self._is_skimmed:
            return _latest(self._read)
        self._kept = self._kept or self._read()
        return self._kept

    def __getitem__(self, key: str | int) -> Span:
        return self._spans()[key]

    def __iter__(self) -> Iterator[str | int]:
        return iter(self._spans())

    def __len__(self) -> int:
        return len(self._spans())


@lru_cache(maxsize=1)
def _latest(read: Callable[[], Mapping[str | int, Span]]) -> Mapping[str | int, Span]:
    """Of a large List's items, only the one that was read last stays in memory."""
    return read()


def _yaml_children(node: Node) -> dict[str | int, Span]:
    if node.read:
        node = node.read()
    if not node.is_mapping:
        return {index: _span(None, item) for index, item in enumerate(node.items)}
    children: dict[str | int, Span] = {}
    for key, value in zip(node.items[::2], node.items[1::2], strict=True):
        if key.is_merge_key:
            for source in (value,) if value.is_mapping else reversed(value.items):
                children |= _yaml_children(source)
        else:
            children[str(key.text)] = _span(key, value)
    return children


def _span(key: Node | None, node: Node) -> Span:
    children = _Children(partial(_yaml_children, node), node.read is not None) if node.text is None else None
    return Span(node.start, node.end, range(key.start, key.end) if key else None, children)


def yaml_spans(text: str, offset: int) -> list[Span | None]:
    return [_span(None, root) for root in yaml_nodes(text, offset, len(text) >= _SKIMMED_FROM)]


def json_span(text: str, start: int, end: int) -> Span | None:
    """The text is known to parse there."""
    return jsontext.scan(text, start, end, partial(_skim_json, text) if end - start >= _SKIMMED_FROM else None)


def _skim_json(text: str, start: int) -> Span:
    return Span(start, decode_json(text, start)[1], None, _Children(partial(_json_children, text, start), True))


def _json_children(text: str, start: int) -> Mapping[str | int, Span]:
    span = jsontext.scan(text, start)
    return span.children or {} if span else {}
