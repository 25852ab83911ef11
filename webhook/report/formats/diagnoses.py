"""Diagnoses of live gangs, for people and as JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from webhook.core.base.shapes import Json
from webhook.core.base.text import plain, plural, printable
from webhook.core.k8s.resources import describe, kubernetes_name, spell
from webhook.diagnosis.causes.cause import Cause, Contention
from webhook.diagnosis.causes.status import WORST_FIRST, Diagnosis, Progress, spell_duration
from webhook.diagnosis.targets import spell_target
from webhook.report.formats.layout import bar, paint, table

_WIDTH = 120
_MOST_GROUPS = 10
_MOST_FINDINGS = 3
_STYLES = {"failed": "error", "lost": "error", "waiting": "warning", "running": "bold"}
_STATES = {"failed": "has failed", "lost": "has lost its gang", "waiting": "is waiting", "running": "is running"}


def as_text(diagnoses: Sequence[Diagnosis], in_full: bool, colour: bool) -> str:
    """One screen for each if there are few that need one; otherwise a line or two."""
    troubled = [each for each in diagnoses if each.status.cause]
    if in_full and len(diagnoses) <= 3:
        return "\n".join(_screen(each, colour) for each in diagnoses)
    blocks = ["\n".join(_rows(diagnoses)) + "\n"] if diagnoses else []
    blocks += [_screen(troubled[0], colour)] if troubled else []
    states = Counter(each.status.state for each in diagnoses)
    counts = ", ".join(f"{states[state]:,} {state}" for state in WORST_FIRST if states[state])
    summary = f"{plural(len(diagnoses), 'gang')}: {counts}." if diagnoses else "No gang is live."
    if unconfirmed := sum(not each.status.is_confirmed for each in diagnoses):
        summary += f" For {unconfirmed:,} of those running, no event shows a start as a gang."
    if len(troubled) > 1:
        subject = troubled[1].subject
        summary += f" For another in full: gangcheck why {spell_target(subject)} -n {plain(subject.namespace)}"
    return "\n".join([*blocks, summary + "\n"])


def nothing_to_say(target: str) -> str:
    return f"{printable(target)} has no live gang: it has no run at present, or declares no gang.\n"


def none_in(namespace: str) -> str:
    return f"No gang is live in the namespace {plain(namespace)}. For every namespace: gangcheck why -A\n"


def _rows(diagnoses: Sequence[Diagnosis]) -> Iterator[str]:
    rows = [["STATE", "NAMESPACE", "GANG", "BOUND", "WAITED", "CAUSE"]]
    for each in diagnoses:
        bound, needed = _counts(each)
        waited, cause = "" if each.waited is None else spell_duration(each.waited), each.status.cause
        gang = spell_target(each.subject)
        counts = f"{bound}/{needed}" if needed else ""
        rows.append(
            [each.status.state, plain(each.subject.namespace), gang, counts, waited, cause.type.name if cause else ""]
        )
    lines = table(rows, "")
    yield next(lines)
    for each, line in zip(diagnoses, lines, strict=True):
        yield line
        if each.status.cause and each is not diagnoses[0]:
            yield from wrapped("", each.status.cause.text, "    ")


def _counts(diagnosis: Diagnosis) -> tuple[int, int]:
    groups = [each for each in diagnosis.progress if not each.is_role]
    return sum(min(each.bound, each.needed) for each in groups), sum(each.needed for each in groups)


def wrapped(label: str, text: str, indent: str = "  ") -> list[str]:
    lead = f"{indent}{label}: " if label else indent
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=indent + "  " * bool(label),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _screen(diagnosis: Diagnosis, colour: bool) -> str:
    state, cause = diagnosis.status.state, diagnosis.status.cause
    headline = f"{diagnosis.subject.label} {_STATES[state]}" + (f": {cause.type.name}" if cause else "")
    lines = [paint(headline, _STYLES[state], colour)]
    if cause:
        lines += [*wrapped("why", cause.text), *wrapped("to do", cause.remediation)]
        lines += wrapped("at", cause.field) if cause.field else []
        if cause.reported_ago is not None:
            lines += wrapped("from", f"an Event that gangcheck monitor wrote {spell_duration(cause.reported_ago)} ago")
    if timing := _timing(diagnosis):
        lines += wrapped("time", timing)
    named = {"queue": diagnosis.queue, "application": diagnosis.application, "PodGroup": diagnosis.pod_group}
    lines += [
        "",
        "  " + ", ".join([diagnosis.scheduler, *(f"{key} {plain(name)}" for key, name in named.items() if name)]),
    ]
    lines += _progress(diagnosis.progress)
    if cause and cause.contention:
        lines += contention_lines(cause.contention)
    notes = [("note", remark) for remark in diagnosis.status.notes]
    if cause and diagnosis.last_words not in cause.quoted:
        notes.append(("last said", diagnosis.last_words))
    notes += [("also", finding.message) for finding in diagnosis.findings[:_MOST_FINDINGS]]
    notes += [("not seen", gap) for gap in diagnosis.left_open]
    lines += [""] * bool(notes) + [line for label, text in notes for line in wrapped(label, text)]
    return "\n".join(lines) + "\n"


def _timing(diagnosis: Diagnosis) -> str:
    if diagnosis.waited is None:
        return ""
    waited, timeout = f"it has waited {spell_duration(diagnosis.waited)}", diagnosis.timeout
    if timeout is None:
        return f"{waited}, and has no timeout"
    then = "its pods fail (Hard)" if timeout.fails else "its pods go on without a gang (Soft)"
    if timeout.left is None:
        return f"{waited}; its timeout of {spell_duration(timeout.seconds)} starts only when a placeholder is bound"
    return f"{waited}, and times out {f'in {spell_duration(timeout.left)}' if timeout.left else 'now'}; then {then}"


def _progress(progress: Sequence[Progress]) -> Iterator[str]:
    shown = progress if len(progress) <= _MOST_GROUPS else sorted(progress, key=lambda each: each.bound / each.needed)
    rows = []
    for each in shown[:_MOST_GROUPS]:
        remark = f"{each.placeholders} as placeholders" if each.placeholders else ""
        if each.existing is not None:
            remark = f"only {each.existing} created" if each.existing else "none created"
        name = f"role {plain(each.group)}" if each.is_role else plain(each.group)
        rows.append([name, bar(each.bound / each.needed), f"{each.bound} of {each.needed} bound", remark])
    yield from table(rows, "    ")
    if len(progress) > _MOST_GROUPS:
        yield f"    and {plural(len(progress) - _MOST_GROUPS, 'more group')}"


def contention_lines(contention: Contention) -> Iterator[str]:
    yield f"  {printable(contention.name)}"
    rows = [
        [
            plain(kubernetes_name(name)),
            bar(used / most if most else 1),
            f"{spell(name, used)} of {spell(name, most)} in use",
            f"needs {spell(name, wanted)} more",
        ]
        for name, used, most, wanted in contention.uses
    ]
    yield from table(rows, "    ")
    if contention.holders:
        yield "  held by"
        shown = [*(use.resource for use in contention.uses), "pods"]
        rows = [
            [ref.label, describe({name: holds[name] for name in shown if name in holds})]
            for ref, holds in contention.holders
        ]
        yield from table(rows, "    ")
    if contention.more_holders:
        yield f"    and {contention.more_holders:,} more"


def as_json(diagnoses: Sequence[Diagnosis], unseen: Mapping[str, str]) -> str:
    report = {"gangs": list(map(_gang, diagnoses)), "unseen": dict(unseen)}
    return json.dumps(report, indent=2) + "\n"


def holders_as_json(cause: Cause | None) -> list[Json]:
    holders = cause.contention.holders if cause and cause.contention else ()
    return [{"kind": ref.kind, "name": ref.name, "namespace": ref.namespace, "holds": holds} for ref, holds in holders]


def _gang(diagnosis: Diagnosis) -> Json:
    subject, cause, timeout = diagnosis.subject, diagnosis.status.cause, diagnosis.timeout
    return {
        "kind": subject.kind,
        "name": subject.name,
        "namespace": subject.namespace,
        "scheduler": diagnosis.scheduler,
        "state": diagnosis.status.state,
        "cause": cause.type.name if cause else None,
        "message": diagnosis.message,
        "apiGroup": subject.group,
        "queue": diagnosis.queue,
        "application": diagnosis.application,
        "podGroup": diagnosis.pod_group,
        "groups": [{"name": each.group, "bound": each.bound, "needed": each.needed} for each in diagnosis.progress],
        "holders": holders_as_json(cause),
        "waitedSeconds": None if diagnosis.waited is None else max(round(diagnosis.waited), 0),
        "timesOutInSeconds": None if timeout is None or timeout.left is None else round(timeout.left),
        "lastSaid": diagnosis.last_words or None,
        "notes": [*diagnosis.status.notes, *(finding.message for finding in diagnosis.findings)],
        "leftOpen": list(diagnosis.left_open),
        "reportedSecondsAgo": None if cause is None or cause.reported_ago is None else round(cause.reported_ago),
    }
