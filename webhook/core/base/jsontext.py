"""JSON as text: how deep it nests, and where each value stands."""

import json
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from webhook.core.base import bounds

# The closing quote is optional, so that an unclosed string is passed once and not once per quote.
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_TOKEN = STRING + r'|[\[\]{}]|[^\s\[\]{},:"]++'


def nests_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= bounds.NESTING:
        return False
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", re.sub(STRING, "", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > bounds.NESTING:
            return True
    return False


def fold(key: str) -> str:
    """A field name as Go's decoder compares it."""
    return key.lower().replace("\u017f", "s")


class Span(NamedTuple):
    """A value's characters. For a member of an object, `key` is where its key stands."""

    start: int
    end: int
    key: range | None
    children: Mapping[str | int, "Span"] | None
    is_repeated: bool = False  # it hides an earlier member with the same key

    def child(self, key: object) -> "Span | None":
        if self.children is None:
            return None
        if isinstance(key, str) and key not in self.children:
            key = next((name for name in self.children if fold(str(name)) == fold(key)), key)
        return self.children.get(key) if isinstance(key, str | int) else None


def scan(text: str, first: int = 0, last: int | None = None, skim: Callable[[int], Span] | None = None) -> Span | None:
    """The spans of the first value. Bare words count as values, so that shielded templates scan.

    `skim` takes over each object that starts two levels down, as the items of a List do.
    """
    open_values: list[tuple[int, range | None, dict[str | int, Span]]] = []
    key: range | None = None
    next_token, end = re.compile(_TOKEN).search, first
    while token := next_token(text, end, len(text) if last is None else last):
        start, end = token.span()
        children = None
        if skim and text[start] == "{" and len(open_values) == 2:
            skimmed = skim(start)
            end, children = skimmed.end, skimmed.children
        elif text[start] in "[{":
            open_values.append((start, key, {}))
            key = None
            continue
        elif text[start] in "]}" and open_values:
            start, key, children = open_values.pop()
        elif open_values and key is None and text[open_values[-1][0]] == "{":
            key = range(start, end)
            continue
        span = Span(start, end, key, children)
        if not open_values:
            return span
        siblings = open_values[-1][2]
        name = len(siblings) if key is None else _key_text(text[key.start : key.stop])
        siblings[name] = span._replace(is_repeated=True) if name in siblings else span
        key = None
    return None


def _key_text(token: str) -> str:
    try:
        return str(json.loads(token)) if "\\" in token else token[1:-1]
    except ValueError:
        return token
