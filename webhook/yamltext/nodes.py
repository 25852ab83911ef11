"""A YAML text as a tree that knows where each node stands. A large List's items may be left unread until needed."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final

from webhook.yamltext.events import ALIAS, COLLECTION_END, COLLECTION_START, MAPPING_START, SCALAR, events_in


class Node:
    def __init__(
        self, opening: Any, start: int, end: int, items: "list[Node]", read: "Callable[[], Node] | None" = None
    ) -> None:
        scalar = opening if type(opening) in SCALAR else None
        self.start: Final = start
        self.end: Final = end
        self.text: Final = scalar.value if scalar else None
        self.is_merge_key: Final = scalar is not None and scalar.value == "<<" and not scalar.style
        self.is_quoted: Final = scalar is not None and _is_marked_as_string(scalar)
        self.items: Final = items  # in a mapping: key, value, key, value
        self.is_mapping: Final = type(opening) in MAPPING_START
        self.read: Final = read  # for a node that was left unread, builds it with its items


def _is_marked_as_string(scalar: Any) -> bool:
    return scalar.tag.endswith(":str") if scalar.tag else bool(scalar.style)


class _Composer:
    """PyYAML's composer refuses an anchor that is defined twice, which kubectl allows."""

    def __init__(self, text: str, offset: int, anchors: dict[str, Node], skims: bool) -> None:
        self._text = text
        self._offset = offset
        self._anchors = anchors
        self._skims = skims
        self._events = events_in(text)

    def roots(self) -> list[Node]:
        return [self._compose(each, 0) for each in self._events if hasattr(each, "anchor")]

    def _compose(self, event: Any, depth: int) -> Node:
        if type(event) in ALIAS:
            return self._anchors[event.anchor or ""]
        if type(event) in MAPPING_START and self._skims and depth == 2:
            return self._skim(event)
        items, last = [], event
        is_collection = type(event) in COLLECTION_START
        while is_collection and type(last := next(self._events)) not in COLLECTION_END:
            items.append(self._compose(last, depth + 1))
        node = Node(event, self._offset + event.start_mark.index, self._offset + last.end_mark.index, items)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _skim(self, opening: Any) -> Node:
        depth, names, last = 1, {opening.anchor}, opening
        while depth:
            last = next(self._events)
            depth += int(type(last) in COLLECTION_START) - int(type(last) in COLLECTION_END)
            names.add(getattr(last, "anchor", None))
        start, end = opening.start_mark.index, last.end_mark.index
        item = partial(_compose_item, self._text, start, end, opening.start_mark.column, self._offset)
        known = {name: self._anchors[name] for name in names if name and name in self._anchors}
        if any(names):
            item(self._anchors)  # later items may use the anchors that it defines
        return Node(opening, self._offset + start, self._offset + end, [], partial(_with_copy, item, known))


def _with_copy(item: Callable[[dict[str, Node]], Node], anchors: dict[str, Node]) -> Node:
    return item(dict(anchors))


def _compose_item(text: str, start: int, end: int, column: int, offset: int, anchors: dict[str, Node]) -> Node:
    return _Composer(" " * column + text[start:end], offset + start - column, anchors, False).roots()[0]


def yaml_nodes(text: str, offset: int = 0, skims: bool = False) -> list[Node]:
    """Each document's root. The text has passed values.load, so it parses and its depth is bounded."""
    return _Composer(text, offset, {}, skims).roots()
