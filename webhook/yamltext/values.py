"""YAML text -> the values that kubectl would send.

PyYAML's constructors follow other rules than kubectl and its composer recurses without a bound,
so this builds values from the C parser's events.
"""

import re
from binascii import a2b_base64
from collections.abc import Iterator
from sys import intern
from typing import Any, Final

import yaml

from webhook.core.base import bounds
from webhook.yamltext.events import (
    ALIAS,
    COLLECTION_END,
    COLLECTION_START,
    MAPPING_START,
    SCALAR,
    events_in,
    for_parser,
)

_NULLS: Final = {"": None, "~": None, "null": None, "Null": None, "NULL": None}
_WORDS: Final[dict[str, Any]] = _NULLS | {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER: Final = re.compile(
    r"[-+]?(?:(0[0-7]+)|(0|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+)"
    r"|(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]+)?)"
)
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))
_NO_KEY: Final = object()
_MERGE: Final = object()


class ParseError(ValueError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


def resolve(text: str) -> Any:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > bounds.NUMBER_CHARACTERS:
        return text
    digits = text.replace("_", "")
    found = None if text[-1] in "im" else _NUMBER.fullmatch(digits)  # most are quantities
    if found is None:
        return text
    if found[1] or found[2]:
        return int(digits, 8 if found[1] else 0)
    number = float(digits)
    if not 1e-99 < abs(number) < 1e99 and number:
        return text
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _plain(text: str, strings_only: bool) -> Any:
    return _NULLS.get(text, text) if strings_only else resolve(text)


def load(text: str, *, strings_only: bool = False) -> list[Any]:
    """Every document's value. Raises ParseError."""
    try:
        return _build(events_in(text), strings_only)
    except yaml.MarkedYAMLError as error:
        cause = " ".join(filter(None, (error.problem, error.context)))
        raise ParseError(cause, error.problem_mark.index if error.problem_mark else 0) from None
    except yaml.reader.ReaderError as error:
        raise ParseError(error.reason, len(for_parser(text)[: error.position].decode(errors="ignore"))) from None


def first_document(text: str) -> Any:
    """None where there is none, or where the text does not parse."""
    try:
        return next(iter(load(text)), None)
    except ParseError:
        return None


def _build(events: Iterator[Any], strings_only: bool) -> list[Any]:  # noqa: C901 (one loop with no calls: lint spends most time here)
    documents: list[Any] = []
    holder: Any = documents
    key: Any = None  # None inside a list; _NO_KEY where a mapping awaits its next key
    outer: list[tuple[Any, Any, str | None, int]] = []
    anchors: dict[str, tuple[Any, int]] = {}
    aliased = 0
    value: Any
    for nodes, event in enumerate(events):
        if nodes >= bounds.DOCUMENT_NODES:
            raise ParseError(f"a document has over {bounds.DOCUMENT_NODES:,} nodes", event.start_mark.index)
        kind: object = type(event)
        if kind in SCALAR:
            if key is _NO_KEY:
                key = _MERGE if event.value == "<<" and not event.style else intern(event.value)
                if event.anchor:
                    anchors[event.anchor] = (event.value, 1)
                continue
            if event.tag:
                value = _tagged(event, strings_only)
            else:
                value = event.value if event.style else _plain(event.value, strings_only)
            if event.anchor:
                anchors[event.anchor] = (value, 1)
        elif kind in COLLECTION_START:
            if key is _NO_KEY or len(outer) >= bounds.NESTING:
                raise _refusal(event, key)
            outer.append((holder, key, event.anchor, nodes + aliased))
            holder, key = ({}, _NO_KEY) if kind in MAPPING_START else ([], None)
            continue
        elif kind in COLLECTION_END:
            value = holder
            holder, key, anchor, first = outer.pop()
            if anchor:
                anchors[anchor] = (value, nodes + aliased - first)
        elif kind in ALIAS:
            value, size = _follow(event, anchors, _alias_allowance(nodes) - aliased, len(outer))
            aliased += size
            if key is _NO_KEY:
                key = str(value)
                continue
        else:
            continue
        if key is None:
            holder.append(value)
            continue
        if key is _MERGE:
            _merge(holder, value, event)
        else:
            holder[key] = value
        key = _NO_KEY
    return documents


def _tagged(event: Any, strings_only: bool) -> Any:
    if event.tag == "tag:yaml.org,2002:binary":
        try:
            return a2b_base64(event.value).decode(errors="replace")
        except ValueError:
            raise ParseError("a !!binary value is not base64", event.start_mark.index) from None
    return _plain(event.value, strings_only) if event.tag in _TYPED_TAGS else event.value


def _refusal(event: Any, key: Any) -> ParseError:
    cause = "a key is a mapping or a list" if key is _NO_KEY else f"it nests deeper than {bounds.NESTING} levels"
    return ParseError(cause, event.start_mark.index)


def _alias_allowance(nodes: int) -> int:
    """How many nodes aliases may add, so that a small file cannot cause much work. kubectl has the same ratio."""
    return min(max(nodes * bounds.ALIAS_RATIO, 1000), bounds.ALIASED_NODES)


def _follow(event: Any, anchors: dict[str, tuple[Any, int]], allowance: int, depth: int) -> tuple[Any, int]:
    # An anchor is known only once its value is closed, so a cycle cannot form.
    name: str = event.anchor
    if name not in anchors:
        raise ParseError(f"the alias *{name[:40]} has no anchor, or is inside its own", event.start_mark.index)
    value, size = anchors[name]
    if size > allowance:
        limit = f"{bounds.ALIAS_RATIO} times its size, or {bounds.ALIASED_NODES:,} nodes"
        raise ParseError(f"its aliases expand to over {limit}", event.start_mark.index)
    if depth + size > bounds.NESTING and depth + _depth(value) > bounds.NESTING:
        raise _refusal(event, None)
    return value, size


def _depth(value: Any) -> int:
    if type(value) is dict:
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if type(value) is list else 0


def _merge(holder: dict[str, Any], merged: Any, event: Any) -> None:
    """As in kubectl, a merge overrides the keys above it, and the first of several sources wins."""
    for source in reversed(merged) if type(merged) is list else (merged,):
        if type(source) is not dict:
            raise ParseError("a merge key needs a mapping or a list of mappings", event.start_mark.index)
        holder.update(source)
