"""Text that stands at several places of a document, through an anchor or a merge key."""

import re
from collections import Counter
from collections.abc import Iterator

from webhook.core.base.jsontext import Span
from webhook.core.base.shapes import mapping
from webhook.core.k8s.names import group_and_kind
from webhook.core.kinds.registry import KINDS
from webhook.yamltext.documents import Document
from webhook.yamltext.locate import Cursor, Layer

_OBJECT_FIELDS = ("metadata", "spec", "items")


def may_have_aliases(text: str, document: Document) -> bool:
    def names(sign: str) -> list[str]:
        return re.compile(rf"{sign}([\w-]+)").findall(text, document.start, document.end)

    return not document.is_json and not set(names("&")).isdisjoint(names(r"\*"))


class Sharing:
    def __init__(self) -> None:
        self._uses: dict[tuple[Layer, int, int], Counter[tuple[int, int]]] = {}

    def places(self, cursor: Cursor) -> int:
        """How many paths lead to the cursor's text."""
        outer = self.places(cursor.outer) if cursor.outer else 1
        if cursor.document is None:
            return outer
        key = (cursor.layer, cursor.document.start, cursor.document.ordinal)
        if key not in self._uses:
            self._uses[key] = Counter(_stretches_in(cursor.layer, cursor.document))
        return outer * max(self._uses[key][cursor.span.start, cursor.span.end], 1)


def _stretches_in(layer: Layer, document: Document) -> Iterator[tuple[int, int]]:
    root = layer.root(document) if may_have_aliases(layer.text, document) else None
    if root is None or root.children is None:
        return
    kind = group_and_kind(mapping(document.value))
    is_known = kind in KINDS or kind[1].endswith("List")
    for key, child in root.children.items():
        # Any other key of a known kind only holds the anchors, as `x-defaults` does.
        if key in _OBJECT_FIELDS or not is_known:
            yield from _stretches(child)


def _stretches(span: Span) -> Iterator[tuple[int, int]]:
    yield span.start, span.end
    for child in span.children.values() if span.children else ():
        yield from _stretches(child)
