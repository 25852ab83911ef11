"""The response to a review, apart from its uid."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from webhook.core.base.shapes import Json
from webhook.core.model.finding import Finding, Severity
from webhook.core.schedulers.yunikorn import keys

Decision = Literal["admitted", "warned", "denied", "would-deny", "patched"]
Operation = Json  # of a JSON patch

_WARNING_BYTES = 256
_NOTE_BYTES = 1024  # as much as an Event holds
_MOST_WARNINGS = 15  # the API server cuts warnings short past 4,096 characters in all
_MOST_ERRORS = 20
_HEAD = b'{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":'

_encode = msgspec.json.Encoder().encode


class EventNote(NamedTuple):
    """A rule's first finding on an object that is admitted."""

    rule: str
    severity: Severity
    message: str


class ReviewVerdict(NamedTuple):
    decision: Decision
    findings: tuple[tuple[str, str], ...]  # each distinct rule and severity
    tail: bytes
    notes: tuple[EventNote, ...]

    @property
    def weight(self) -> int:
        """About how many bytes it takes."""
        return len(self.tail) + sum(200 + len(note.message) for note in self.notes)

    def response(self, uid: str) -> bytes:
        return _HEAD + _encode(uid) + self.tail


def _verdict(decision: Decision, findings: list[Finding], **fields: Any) -> ReviewVerdict:
    response = _encode({"allowed": decision != "denied"} | fields)
    distinct = tuple(dict.fromkeys((finding.rule, finding.severity) for finding in findings))
    return ReviewVerdict(
        decision, distinct, b"," + response[1:] + b"}", () if decision == "denied" else _notes(findings)
    )


def _notes(findings: list[Finding]) -> tuple[EventNote, ...]:
    firsts: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda each: each.severity != "error"):
        firsts.setdefault(finding.rule, finding)
    return tuple(EventNote(each.rule, each.severity, _warning(each, _NOTE_BYTES)) for each in firsts.values())


ADMITTED = _verdict("admitted", [])


def _failure(message: str) -> Json:
    return {"status": "Failure", "code": 422, "message": message}


def denial(message: str) -> ReviewVerdict:
    """For a cause that is no rule's finding."""
    return _verdict("denied", [], status=_failure(message))


def judge(findings: list[Finding], enforce: bool) -> ReviewVerdict:
    if not findings:
        return ADMITTED
    errors = [finding for finding in findings if finding.severity == "error"]
    warnings = [finding for finding in findings if finding.severity == "warning"]
    if not errors:
        return _verdict("warned", findings, warnings=_warnings(warnings))
    shown = _sample(errors, _MOST_ERRORS)
    lines = [finding.message for finding in shown]
    if len(errors) > len(shown):
        lines.append(f"At least {len(errors) - len(shown):,} more; `gangcheck lint` lists them.")
    message = "\n".join(lines if len(lines) == 1 else ["", *lines])
    if enforce:
        return _verdict("denied", findings, status=_failure(message), warnings=_warnings(warnings))
    audit = {
        "would-deny": ",".join(dict.fromkeys(finding.rule for finding in errors)),
        "message": message.strip(),
    }
    return _verdict("would-deny", findings, warnings=_warnings(errors + warnings), auditAnnotations=audit)


def _sample(findings: list[Finding], most: int) -> list[Finding]:
    """The first few, but one of every rule before a second of any."""
    first_of_rule = {finding.rule: index for index, finding in list(enumerate(findings))[::-1]}
    chosen = dict.fromkeys([*sorted(first_of_rule.values()), *range(min(most, len(findings)))])
    return [findings[index] for index in sorted(list(chosen)[:most])]


def _warnings(findings: list[Finding]) -> list[str]:
    shown = _sample(findings, _MOST_WARNINGS)
    more = [f"gangcheck: at least {len(findings) - len(shown):,} more findings"] if len(findings) > len(shown) else []
    return [*map(_warning, shown), *more]


def _warning(finding: Finding, most_bytes: int = _WARNING_BYTES) -> str:
    lead = "would be denied: " if finding.severity == "error" else ""
    whole = lead + finding.message
    if len(whole.encode()) <= most_bytes:
        return whole
    # The remediation is worth more than the end of the explanation, so the cut is made before it.
    remediation = f"... {finding.problem.remediation}.".encode()[: most_bytes // 2]
    return (whole.encode()[: most_bytes - len(remediation)] + remediation).decode(errors="ignore")


def ask_changes(present: Json, wanted: dict[str, str], room: int | None) -> list[Operation]:
    """Make the ask annotations those wanted, as far as they fit in `room` bytes."""
    fitting: dict[str, str | None] = {}
    for key in keys.ASK_ANNOTATIONS:
        value = wanted.get(key)
        if value is not None and room is not None:
            room -= len(key) + len(value)
            value = value if room >= 0 else None
        fitting[key] = value
    return changes("/metadata/annotations", present, fitting)


def changes(holder: str, present: Json, wanted: Mapping[str, str | None]) -> list[Operation]:
    """To a mapping that exists. None removes an entry."""
    operations: list[Operation] = []
    for key, value in wanted.items():
        path = f"{holder}/{key.replace('/', '~1')}"
        if value is not None and present.get(key) != value:
            operations.append({"op": "add", "path": path, "value": value})
        elif value is None and key in present:
            operations.append({"op": "remove", "path": path})
    return operations


def patch(operations: list[Operation]) -> ReviewVerdict:
    if not operations:
        return ADMITTED
    return _verdict("patched", [], patchType="JSONPatch", patch=b64encode(_encode(operations)).decode())
