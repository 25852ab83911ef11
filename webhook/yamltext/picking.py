"""A few fields out of a large block mapping, without parsing the rest.

kubectl indents by two, so a field's text can be cut out by its indentation. Any other layout is parsed whole.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from webhook.yamltext import values

# For a key: false to skip its value, True to take it whole, or the Selection for what it holds.
Selection = Callable[[str], Any]

_is_plain = re.compile(r" [A-Za-z0-9][\w./-]*").fullmatch


@cache
def _splitter(indent: int) -> Callable[[str], list[str]]:
    return re.compile(f"\n {{{indent}}}(?![ \n#]|-[ \n])").split


def pick(text: str, indent: int, selection: Selection) -> Any:
    """`text` starts at the mapping's first key, which stands at `indent`. Raises ParseError."""
    if not text[:1].isalpha():
        return _load(" " * indent + text)
    picked = {}
    for entry in _splitter(indent)(text):
        key, _, rest = entry.partition(":")
        if inner := selection(key):
            picked[key] = _value(rest, indent, inner)
    return picked


def _value(text: str, indent: int, inner: Any) -> Any:
    if inner is not True:
        margin = "\n" + " " * indent
        if text.startswith(margin + "- "):
            return [pick(item, indent + 2, inner) for item in text.split(margin + "- ")[1:]]
        if text.startswith(margin + "  "):
            return pick(text[indent + 3 :], indent + 2, inner)
    return values.resolve(text[1:]) if _is_plain(text) else _load(f"{' ' * indent}key:{text}")["key"]


@lru_cache(maxsize=2048)  # the objects of one workload repeat most of their fields
def _load(text: str) -> Any:
    return next(iter(values.load(text + "\n")), None)
