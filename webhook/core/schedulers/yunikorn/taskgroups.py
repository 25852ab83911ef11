"""The task-groups annotation, read as YuniKorn's Go decoder reads it."""

import json
import re
from typing import Any, Final, NoReturn

from webhook.core.base import bounds, jsontext, unrendered
from webhook.core.base.cache import Cache
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, spell_path
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import UNREAD
from webhook.core.model.declaration import Amount, Count, Declaration, Group, IgnoredField, read_amount
from webhook.core.schedulers.yunikorn import goschema
from webhook.core.schedulers.yunikorn.gang_api import DROPPED, TASK_GROUPS
from webhook.core.schedulers.yunikorn.well_formed import well_formed_groups

_EXAMPLE: Final = '[{"name": "workers", "minMember": 2, "minResource": {"cpu": "1"}}]'
_LAST_COUNTS: Final = "the gang would run, but the last value silently counts"
_BYTES_PER_CHARACTER: Final = 100  # of a decoded declaration with its findings, at worst
_cache: Final[Cache[tuple[str, bool], Declaration]] = Cache(8 * 1024 * 1024, 32)


class _Number:
    """A JSON number as it was typed: Go tells 1 from 1.0, and no digit may be lost."""

    def __init__(self, text: str) -> None:
        self.text: Final = text

    def is_held_by(self, kind: Any) -> bool:
        return len(self.text) <= 20 and self.text.lstrip("-").isdigit() and goschema.holds(kind, int(self.text))


def _refuse_constant(name: str) -> NoReturn:
    raise json.JSONDecodeError(f"{name} is not a JSON value", "", 0)


# Objects come as tuples of pairs, which keeps repeated keys.
_decode_json = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=_Number, parse_float=_Number, parse_constant=_refuse_constant
).decode


def decode(annotation: Any, final: bool) -> Declaration:
    if type(annotation) is not str:
        kind = "list" if type(annotation) is list else "mapping" if type(annotation) is dict else "number or boolean"
        return _unreadable(f"is a YAML {kind}, not a string, so kubectl refuses it", "Write it as JSON after `|-`")
    declaration = _cache.get((annotation, final))
    if declaration is None:
        declaration = _decode(annotation, final)
        _cache.put((annotation, final), declaration, _weight(annotation))
    return declaration


def _weight(annotation: str) -> int:
    return 2048 + len(annotation) * _BYTES_PER_CHARACTER


def _unreadable(text: str, remediation: str, path: Path = (), outcome: str = "") -> Declaration:
    problem = Problem(path, f"task-groups {text}", remediation, outcome=outcome, drops_gang=bool(outcome))
    return Declaration(TASK_GROUPS, [], whole=False, malformed=[problem])


def _decode(text: str, final: bool) -> Declaration:
    if len(text.encode(errors="replace")) > bounds.ANNOTATION_BYTES:
        return _unreadable("is over the 256 KiB that Kubernetes allows annotations", "Declare fewer groups")
    if jsontext.nests_too_deep(text):
        return _unreadable(f"nests deeper than {bounds.NESTING} levels", f"Write it like {_EXAMPLE}")
    templated = not final and unrendered.is_template(text)
    written = None if templated else well_formed_groups(text)
    if written is None or len(written) > bounds.TASK_GROUPS:
        return decode_with_faults(text, templated)
    groups = [_group(index, _with_amounts(index, fields)) for index, fields in enumerate(written)]
    return Declaration(TASK_GROUPS, groups, weight=_weight(text))


def _with_amounts(index: int, fields: Json) -> Json:
    if "minResource" in fields:
        size: Json = fields["minResource"]
        fields["minResource"] = [read_amount(name, size[name], (index, "minResource", name), True) for name in size]
    return fields


def decode_with_faults(text: str, templated: bool) -> Declaration:
    """Walks the text value by value, to say what is wrong with each."""
    as_written = text
    if templated:
        text = _quote_bare_templates(unrendered.mask(text))
    try:
        written = _decode_json(text)
    except json.JSONDecodeError as error:
        # A template outside any string may render to commas and brackets; one inside a string is a value.
        return _unknown() if len(text) > len(as_written) else _not_json(as_written, error)
    if type(written) is list and len(written) > bounds.TASK_GROUPS:
        return _unreadable(
            f"has over {bounds.TASK_GROUPS:,} entries, too many to be groups", f"Write it like {_EXAMPLE}"
        )
    if written is None or type(written) is list:
        return _Reader(text, templated).declaration(written or [])
    if templated and type(written) is str:
        return _unknown()
    return _unreadable(f"is {_describe(written)}, not a list", f"Write it like {_EXAMPLE}", outcome=DROPPED)


def _quote_bare_templates(text: str) -> str:
    return re.sub(
        jsontext.STRING + r"|[\w.$-]++",
        lambda word: f'"{word[0]}"' if word[0][0] != '"' and "$" in word[0] else word[0],
        text,
    )


def _unknown() -> Declaration:
    return Declaration(TASK_GROUPS, [], whole=False, templated=True)


def _not_json(text: str, error: json.JSONDecodeError) -> Declaration:
    rest = text[error.pos :].rstrip(" \t\r\n")
    line = rest[:1] + rest[1:24].partition("\n")[0]
    near = f"at {quote(line)}" if rest else "at its end"
    remediation = "Correct the JSON there"
    if rest[:1] in ("'", "\u2018", "\u201c"):
        remediation = "Use straight double quotes"
    # Python's versions differ in whether they point at the comma or at the bracket.
    elif re.match(r",\s*[\]}]", text[max(text.rfind(",", 0, error.pos + 1), 0) :]):
        remediation = "Remove the comma after the last entry"
    position = min(error.pos, max(len(text.rstrip()) - 1, 0))
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    where = f"{cause[0].lower()}{cause[1:]} {near}" if error.doc else cause
    return _unreadable(f"is not JSON ({where})", remediation, (range(position, position + 1),), DROPPED)


def _outline(value: Any) -> Any:
    if type(value) is _Number:
        return value.text
    return {} if type(value) is tuple else [] if type(value) is list else value


def _describe(value: Any) -> str:
    if type(value) is _Number:
        return f"the number {plain(value.text)}"
    if type(value) is str:
        return f"the string {quote(value)}"
    return "an object" if type(value) is tuple else "a list" if type(value) is list else json.dumps(value)


class _Reader:
    def __init__(self, text: str, templated: bool) -> None:
        self._text = text
        self._templated = templated
        self._has_escapes = "\\" in text
        self._spans: jsontext.Span | None = None
        self._faults: list[Problem] = []
        self._ignored: list[IgnoredField] = []

    def declaration(self, written: list[Any]) -> Declaration:
        groups = {}
        for index, item in enumerate(written):
            fields = self._value(item, goschema.TASK_GROUP, (index,))
            if fields is not UNREAD:
                groups[index] = _group(index, fields)
        malformed = []
        for fault in self._faults:
            path = fault.path
            group = groups.get(path[0]) if isinstance(path[0], int) else None
            lead = f"{group.label}: {plain(spell_path(path[1:]))}" if group else f"task-groups{spell_path(path)}"
            malformed.append(fault._replace(fact=f"{lead} {fault.fact}"))
        whole = len(groups) == len(written)
        return Declaration(
            TASK_GROUPS,
            list(groups.values()),
            whole=whole,
            templated=self._templated and not malformed and (not whole or any(map(_hides_ask, groups.values()))),
            malformed=malformed,
            ignored_fields=self._ignored,
            weight=_weight(self._text),
        )

    def _value(self, value: Any, kind: Any, path: Path) -> Any:
        written = type(value)
        if written is str:
            if self._templated and "$_" in value:
                return UNREAD
            if kind is goschema.STRING:
                return value
        elif written is tuple:
            if type(kind) is goschema.Struct:
                return self._struct(value, kind, path)
            if kind is goschema.QUANTITIES:
                return self._amounts(value, path)
            if kind is goschema.STRING_MAP:
                return self._string_map(value, path)
        elif written is list and type(kind) is list:
            return [self._value(item, kind[0], (*path, index)) for index, item in enumerate(value)]
        elif value is None:
            return "" if kind is goschema.STRING else {}
        elif written is _Number and value.is_held_by(kind):
            return int(value.text)
        return self._mistyped(value, kind, path)

    def _mistyped(self, value: Any, kind: Any, path: Path) -> Any:
        wanted = kind if type(kind) is str else "a list" if type(kind) is list else "an object"
        remediation, repair, typed = f"Write {wanted}", None, _outline(value)
        if kind is goschema.STRING and type(value) in (_Number, bool):
            text = str(value).lower() if type(value) is bool else typed
            remediation, repair = f'Write "{plain(text)}" in quotes', fix("set", path, text)
        elif (
            goschema.is_integer(kind) and type(typed) is str and (whole := re.fullmatch(r"([0-9]{1,9})(\.0*)?", typed))
        ):
            remediation, repair = (
                f"Write {int(whole[1])}, without quotes or a decimal point",
                fix("set", path, int(whole[1])),
            )
        fact = f"is {_describe(value)}, not {wanted}"
        self._note(Problem(path, fact, remediation, repair, outcome=DROPPED, drops_gang=True))
        return UNREAD

    def _struct(self, pairs: tuple[tuple[str, Any], ...], struct: goschema.Struct, path: Path) -> Json:
        fields: Json = {}
        seen = set()
        for key, value in pairs:
            known = struct.fields.get(key) or struct.fields.get(jsontext.fold(key))
            if known is None:
                self._ignored.append(IgnoredField((*path, key), _outline(value)))
                continue
            name, kind = known
            if name in seen:
                self._repeated((*path, key))
            seen.add(name)
            if value is not None:
                fields[name] = self._value(value, kind, (*path, key))
        return fields

    def _string_map(self, pairs: tuple[tuple[str, Any], ...], path: Path) -> Any:
        strings: Json = {}
        for key, value in pairs:
            if key in strings:
                self._repeated((*path, key))
            if self._templated and "$_" in key:
                return UNREAD
            strings[key] = self._value(value, goschema.STRING, (*path, key))
        return strings

    def _repeated(self, path: Path) -> None:
        self._note(Problem(path, "appears twice", "Keep one", outcome=_LAST_COUNTS))

    def _note(self, fault: Problem) -> None:
        if len(self._faults) < bounds.FINDINGS_PER_RULE:  # no more would be reported
            self._faults.append(fault)

    def _amounts(self, pairs: tuple[tuple[str, Any], ...], path: Path) -> list[Amount]:
        amounts = []
        for name, value in pairs:
            where = (*path, name)
            if self._templated and "$_" in name:
                amounts.append(Amount(name, "", where, None))
            elif value is None:
                amounts.append(Amount(name, "null", where, 0))
            elif type(typed := _outline(value)) is not str:
                amounts.append(Amount(name, _describe(value), where, None, "is not a Kubernetes quantity"))
            else:
                text = self._as_typed(where, typed) if self._has_escapes else typed
                amounts.append(read_amount(name, text, where, not self._templated))
        return amounts

    def _as_typed(self, path: Path, value: str) -> str:
        """Go hands a quantity its raw characters, so an escape in one is not undone."""
        span = self._spans = self._spans or jsontext.scan(self._text)
        for key in path:
            span = span.child(key) if span else None
        return self._text[span.start : span.end].removeprefix('"').removesuffix('"') if span else value


def _group(index: int, fields: Json) -> Group:
    members = fields.get("minMember")
    members = members if type(members) is int else None
    counts = [] if members is None else [Count("minMember", members, (index, "minMember"), must_be_positive=True)]
    name, amounts = fields.get("name") or "", fields.get("minResource") or []
    return Group(TASK_GROUPS.noun, name, (index,), members, amounts, counts, fields=fields, placement=fields)


def _hides_ask(group: Group) -> bool:
    return (
        group.fields.get("minMember") is UNREAD
        or group.fields.get("minResource") is UNREAD
        or any(amount.is_template for amount in group.amounts)
    )
