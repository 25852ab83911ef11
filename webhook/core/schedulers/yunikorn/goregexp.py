"""Whether Go's regexp package refuses an expression. Python's re differs from it both ways, so it cannot say."""

import re

_MOST_REPEATS = 1000
_CHARACTER = r"\\(?:[0-7]{2,3}|0|x[0-9a-fA-F]{2}|x\{[0-9a-fA-F]+\}|[afnrtv]|[^0-9a-zA-Z\x80-\U0010ffff])"
_NAMED_SET = r"\\(?:[dDsSwW]|[pP](?:[CLMNPSZ]|\{\^?\w+\}))"
_MEMBER = rf"(?:{_CHARACTER}|[^\\])"
_SET_PART = rf"\[:\^?[a-z]+:\]|{_NAMED_SET}|({_MEMBER})(?:-(?!\])({_MEMBER})|(?!-[^\]]))"
_FLAGS = r"[imsU]*(?:-[imsU]+)?"
_TOKEN = (
    rf"(?P<flags>\(\?{_FLAGS}\)|\\Q(?:\\E|\Z))"
    rf"|(?P<open>\((?:\?(?:{_FLAGS}:|P?<[0-9a-zA-Z_]+>)|(?!\?)))"
    r"|(?P<close>\))|(?P<bar>\|)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>0|[1-9][0-9]*)(?:,(?P<most>0|[1-9][0-9]*)?)?\})\??)"
    r"|\[\^?+(?P<set>\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\\\]])*+)\]"
    rf"|\\Q.*?(?:\\E|\Z)|{_CHARACTER}|{_NAMED_SET}|\\[AbBz]|[^\\\[(]"
)


def is_malformed(expression: str) -> bool:
    """Errs towards False: it knows no names of classes, and no bound on the size."""
    tokens = re.compile(_TOKEN, re.DOTALL)
    position, depth = 0, 0
    has_operand, is_repeated = False, False
    while position < len(expression):
        token = tokens.match(expression, position)
        if token is None or (token["set"] and _is_bad_set(token["set"])):
            return True
        if token["repeat"] and (is_repeated or not has_operand or _is_bad_count(token["least"], token["most"])):
            return True
        depth += bool(token["open"]) - bool(token["close"])
        if depth < 0:
            return True
        if not token["flags"]:
            has_operand = not (token["open"] or token["bar"])
        position, is_repeated = token.end(), bool(token["repeat"])
    return depth > 0


def _is_bad_count(least: str | None, most: str | None) -> bool:
    return least is not None and not float(least) <= float(most or least) <= _MOST_REPEATS


def _is_bad_set(members: str) -> bool:
    parts, closed, position = re.compile(_SET_PART, re.DOTALL), members + "]", 0
    while position < len(members):
        part = parts.match(closed, position)
        if part is None or (part[2] and len(part[1] + part[2]) == 2 and part[1] > part[2]):
            return True
        position = part.end()
    return False
