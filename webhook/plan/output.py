"""A plan, for people and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator

from webhook.core.base.shapes import Json
from webhook.core.base.text import listing, plain, plural, printable
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.snapshot.objects import Ref
from webhook.plan.answers import EFFECTS, WORST_FIRST, Breakage, Forecast, Plan, SettingsChange
from webhook.report.formats.diagnoses import contention_lines, holders_as_json, wrapped
from webhook.report.formats.layout import paint

_VERDICTS = {
    "never": ("would never start", "error"),
    "wait": ("would wait", "warning"),
    "open": ("may or may not start", "warning"),
    "start": ("would start", "bold"),
    "running": ("runs already", "bold"),
}
_EFFECTS = {
    "rejected": "would be rejected",
    "never-fits": "would never fit",
    "loses-gang": "would lose its gang",
    "moved": "would land elsewhere",
}


def as_text(plan: Plan, colour: bool) -> str:
    blocks = [list(_forecast(each, colour)) for each in plan.forecasts]
    summary = []
    if plan.forecasts:
        verdicts = Counter(each.verdict for each in plan.forecasts)
        counts = ", ".join(f"{verdicts[each]:,} {_VERDICTS[each][0]}" for each in WORST_FIRST if verdicts[each])
        summary.append(f"{plural(len(plan.forecasts), 'gang')}: {counts}.")
    elif not plan.change:
        summary.append("The files start no gang.")
    if change := plan.change:
        blocks += [
            [paint(printable(each.file), "error", colour), *wrapped("refused", each.message)]
            for each in change.refusals
        ]
        told = {(each.subject, each.cause.type) for each in plan.forecasts if each.cause and each.verdict == "never"}
        blocks += [
            list(_breakage(each, colour)) for each in change.breakages if (each.subject, each.cause.type) not in told
        ]
        summary += _summary_of(change)
    return "\n\n".join("\n".join(block) for block in (*blocks, summary)) + "\n"


def _cause(cause: Cause) -> list[str]:
    return [*wrapped("why", cause.text), *wrapped("to do", cause.remediation)]


def _forecast(forecast: Forecast, colour: bool) -> Iterator[str]:
    (words, style), cause = _VERDICTS[forecast.verdict], forecast.cause
    name = forecast.subject.label + (f" ({plain(forecast.part)})" if forecast.part else "")
    yield paint(f"{name} {words}{f': {cause.type.name}' if cause else ''}", style, colour)
    yield from _cause(cause) if cause else ()
    if members := _members(forecast):
        yield from wrapped("members", members)
    where = [forecast.scheduler, forecast.queue and f"queue {plain(forecast.queue)}", forecast.file]
    yield from wrapped("in", ", ".join(filter(None, where)))
    yield from contention_lines(cause.contention) if cause and cause.contention else ()
    for label, lines in (("note", forecast.notes), ("left open", forecast.left_open)):
        yield from (line for text in lines for line in wrapped(label, text))


def _members(forecast: Forecast) -> str:
    starting, members, minimum = forecast.starting, forecast.members, forecast.minimum
    if forecast.verdict == "start":
        return f"{starting:,} of {members:,} would start now" + f", and it needs {minimum:,}" * (minimum != members)
    if forecast.verdict == "wait" and members:
        room = f"; there is room for {forecast.room:,} of the {minimum:,} that it needs" if forecast.room else ""
        return f"0 of {members:,} would start now{room}"
    return ""


def _breakage(breakage: Breakage, colour: bool) -> Iterator[str]:
    headline = f"{breakage.subject.label} ({breakage.state}) {_EFFECTS[breakage.effect]}"
    yield paint(headline, "warning" if breakage.effect == "moved" else "error", colour)
    yield from _cause(breakage.cause)
    if breakage.effect != "moved" and breakage.queue and breakage.new_queue not in (None, breakage.queue):
        yield from wrapped("note", f"it would land in {plain(breakage.new_queue)}, and not in {plain(breakage.queue)}")


def _summary_of(change: SettingsChange) -> Iterator[str]:
    if change.changed:
        effects = Counter(each.effect for each in change.breakages)
        counts = ", ".join(f"{effects[each]:,} {_EFFECTS[each]}" for each in EFFECTS if effects[each])
        lead = f"The files change {listing(change.changed, 3)}. Of {plural(change.checked, 'workload')} checked"
        yield from wrapped("", f"{lead}, {counts or 'none would be worse off'}.", "")
    elif change.refusals:
        yield "Nothing would change."
    else:
        yield "The settings in the files change nothing."
    if any(each.state == "running" for each in change.breakages):
        yield "Pods that run now would go on running. Their workloads are judged as if they were submitted again."
    for label, lines in (("note", change.notes), ("left open", change.left_open)):
        yield from (line for text in lines for line in wrapped(label, text))


def as_json(plan: Plan) -> str:
    change = plan.change and {
        "changed": list(plan.change.changed),
        "refused": [each._asdict() for each in plan.change.refusals],
        "checked": plan.change.checked,
        "worse": list(map(_worse, plan.change.breakages)),
        "notes": list(plan.change.notes),
        "leftOpen": list(plan.change.left_open),
    }
    report = {"gangs": list(map(_gang, plan.forecasts)), "change": change, "unseen": dict(plan.unseen)}
    return json.dumps(report, indent=2) + "\n"


def _about(ref: Ref, cause: Cause | None) -> Json:
    return {
        "kind": ref.kind,
        "name": ref.name,
        "namespace": ref.namespace,
        "apiGroup": ref.group,
        "cause": cause.type.name if cause else None,
        "message": f"{cause.text}. {cause.remediation}." if cause else None,
    }


def _gang(forecast: Forecast) -> Json:
    return _about(forecast.subject, forecast.cause) | {
        "verdict": forecast.verdict,
        "file": forecast.file,
        "part": forecast.part or None,
        "scheduler": forecast.scheduler or None,
        "queue": forecast.queue,
        "members": forecast.members,
        "minimum": forecast.minimum,
        "starting": None if forecast.verdict == "open" else forecast.starting,
        "room": forecast.room,
        "holders": holders_as_json(forecast.cause),
        "notes": list(forecast.notes),
        "leftOpen": list(forecast.left_open),
    }


def _worse(breakage: Breakage) -> Json:
    queues = {"queue": breakage.queue, "newQueue": breakage.new_queue}
    return _about(breakage.subject, breakage.cause) | {"state": breakage.state, "effect": breakage.effect} | queues
