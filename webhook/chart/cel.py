"""Pieces of CEL that cannot fail, whatever an object holds, and Helm's switches around them."""

from collections.abc import Iterable, Sequence
from textwrap import indent

from webhook.core.base.patterns import EACH_ITEM, EACH_VALUE, Pattern
from webhook.core.model.scheduler import Scheduler

# Walking a longer list would pass the API server's cost limit, so it counts as empty.
MOST_ENTRIES = 200


def value_at(path: Pattern, *, is_typed: bool) -> str:
    """The value in `o`, or 0 where there is none. A custom resource may hold a list where a mapping belongs."""
    if is_typed or len(path) < 2:
        return f"o{''.join(f'.?{key}' for key in path)}.orValue(0)" if path else "o"
    parent = value_at(path[:-1], is_typed=False)
    return f"(type({parent}) == map ? {value_at(path, is_typed=True)} : 0)"


class Walk:
    """One piece of CEL that follows any of the patterns, since the API server takes long to compile one for each.

    Each pattern is padded to the same steps: some keys, then every entry of a list or a mapping, then more keys.
    """

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._fan_out = max(filter(None, map(_fan_out_of, patterns)), default=None)
        self._length = max(len(self._aligned(each)) for each in patterns)

    def _aligned(self, pattern: Pattern) -> Pattern:
        if self._fan_out is None:
            return pattern
        if at := _fan_out_of(pattern):
            return (*pattern[:at], *[""] * (self._fan_out - at), "*", *pattern[at + 1 :])
        return (*pattern[: self._fan_out], "", *pattern[self._fan_out :])

    def steps_of(self, pattern: Pattern) -> str:
        steps = self._aligned(pattern)
        return "'" + "/".join(steps) + "/" * (self._length - len(steps)) + "'"

    def from_object(self) -> str:
        """The list of what the steps `p` lead to from `o`."""
        entries = (
            f"type(n) != list && type(n) != map || size(n) > {MOST_ENTRIES} ? [] : n.map(e, type(n) == map ? n[e] : e)"
        )
        return "[o]" + "".join(
            f"\n  .map(n, p[{at}] == '' ? [n] : {entries})[0]"
            if at == self._fan_out
            else f"\n  .map(n, p[{at}] == '' ? n : type(n) == map && p[{at}] in n ? n[p[{at}]] : 0)"
            for at in range(self._length)
        )


def _fan_out_of(pattern: Pattern) -> int | None:
    places = [at for at, key in enumerate(pattern) if key in (EACH_ITEM, EACH_VALUE)]
    if len(places) > 1:
        raise ValueError(f"CEL in Kubernetes 1.30 cannot flatten the lists of {pattern}")
    return places[0] if places else None


def literal(key: str) -> str:
    """As a regular expression. Keys hold no other special character."""
    return key.replace(".", "[.]")


def when(schedulers: Iterable[Scheduler], text: str) -> str:
    """Text that Helm keeps while one of the schedulers is on."""
    switches = " ".join(dict.fromkeys(f"$on.{each.name}" for each in schedulers))
    return f"{{{{ if or {switches} false }}}}{text}{{{{ end }}}}" if switches and text else ""


def block(text: str) -> str:
    return f"(\n{indent(text, '  ')}\n)"
