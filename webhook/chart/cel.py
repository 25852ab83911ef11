"""Pieces of CEL that cannot fail, whatever an object holds, and Helm's switches around them."""

from collections.abc import Iterable
from textwrap import indent

from webhook.core.base.patterns import EACH_ITEM, EACH_VALUE, Pattern
from webhook.core.model.scheduler import Scheduler

MOST_ENTRIES = 200
# Stands for the entries of a longer list: walking it would pass the API server's cost limit.
TOO_MANY = "'too many'"

_ENTRIES = {
    EACH_ITEM: f"type(n) != list ? [] : size(n) > {MOST_ENTRIES} ? dyn([{TOO_MANY}]) : n",
    EACH_VALUE: f"type(n) != map ? [] : size(n) > {MOST_ENTRIES} ? dyn([{TOO_MANY}]) : n.map(k, n[k])",
}


def reach(pattern: Pattern) -> str:
    """The list of what the pattern leads to from `o`. Whatever is no mapping stands for all that is below it."""
    if sum(key in _ENTRIES for key in pattern) > 1:
        raise ValueError(f"CEL in Kubernetes 1.30 cannot flatten the lists of {pattern}")
    found = f"[o.?{pattern[0]}.orValue(0)]" if pattern else "[o]"
    for key in pattern[1:]:
        found += (
            f".map(n, {_ENTRIES[key]})[0]"
            if key in _ENTRIES
            else f".map(n, type(n) == map ? n[?'{key}'].orValue(0) : n)"
        )
    return found


def literal(key: str) -> str:
    """As a regular expression. Keys hold no other special character."""
    return key.replace(".", "[.]")


def when(schedulers: Iterable[Scheduler], text: str) -> str:
    """Text that Helm keeps while one of the schedulers is on."""
    switches = " ".join(dict.fromkeys(f"$on.{each.name}" for each in schedulers))
    return f"{{{{ if or {switches} false }}}}{text}{{{{ end }}}}" if switches and text else ""


def block(text: str) -> str:
    return f"(\n{indent(text, '  ')}\n)"
