"""An explanation, laid out for people."""

from collections.abc import Collection, Iterator

from webhook.core.base.text import plain
from webhook.core.k8s.resources import Resources, describe, kubernetes_name, spell
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.headroom import minimum_field, ranks_field
from webhook.report.explain import Explanation, Gauge
from webhook.report.formats.layout import bar, table

_ALL = 100


def render(gang: Gang, context: Context, broken_rules: Collection[str], where: str) -> Iterator[str]:
    name = "/".join(filter(None, (gang.subject.namespace, gang.subject.name)))
    queue = f", queue {plain(gang.queue)}" if gang.queue else ""
    yield f"{plain(gang.subject.kind)} {plain(name)} ({where}): {gang.gang_api.scheduler}{queue}"
    yield from table(list(_group_rows(gang)))
    if gang.ask is None:
        yield (
            "  ask: unknown; a value is a template, or cannot be read"
            if gang.declaration.templated
            else "  ask: none; the declaration has an error"
        )
        return
    yield f"  ask: {describe(gang.ask, _ALL)}"
    if gang.reserved is None:
        yield "  not reserved: service.disableGangScheduling is set"
        return
    explanation = Explanation(gang, context, broken_rules)
    for (device, megabytes), number in explanation.devices.items():
        misread = f"memory that {gang.gang_api.title} misreads"
        size = misread if megabytes is None else f"{megabytes} MB = {number * megabytes} MB"
        yield f"  devices: {number} x {device} with {size}"
    if explanation.rejection:
        yield f"  rejected: {explanation.rejection}"
    elif gang.assignments is not None and gang.assignment is None:
        yield "  queue: depends on the user or the namespace, which the files do not give"
    for gauge in explanation.gauges:
        yield from _gauge(gauge)
    yield from _verdict(gang, explanation)


def _without_pods(resources: Resources) -> str:
    return describe({name: amount for name, amount in resources.items() if name != "pods"}, _ALL) or "no resources"


def _group_rows(gang: Gang) -> Iterator[list[str]]:
    for group in gang.declaration.groups:
        members = "?" if group.members is None else plain(group.members)
        is_hidden = gang.declaration.templated and not group.amounts
        is_known = not (is_hidden or any(amount.is_template or amount.error for amount in group.amounts))
        total = "= " + (_without_pods(group.ask()) if is_known and group.times is not None else "?")
        each = _without_pods(group.size) if is_known else "?"
        size = ("pod" if group.members == 1 else "pods") if gang.gang_api.is_object else f"x {each}"
        yield [plain(group.name or "?"), f"{members} {size}", total]


def _gauge(gauge: Gauge) -> Iterator[str]:
    limit, group = gauge.limit, gauge.group
    unless = f" (unless {limit.doubt} say otherwise)" if limit.doubt else ""
    counted = f"one placeholder of {group.label}" if group else gauge.counted
    yield f"  {limit.name}{unless}" + (f", for {counted}" if counted else "")
    rows = []
    for usage in gauge.usages:
        name, share = usage.resource, usage.share
        verdict = "forbidden" if share == float("inf") else f"{share:.0%}{' (over the limit)' if share > 1 else ''}"
        amounts = f"{spell(name, usage.amount)} of {spell(name, usage.most)}"
        rows.append([plain(kubernetes_name(name)), bar(share), amounts, verdict])
    yield from table(rows, "    ")


def _verdict(gang: Gang, explanation: Explanation) -> Iterator[str]:
    assignment = gang.assignment
    fits = "within the limits, but see below" if explanation.is_contradicted else "fits"
    if explanation.refuser:
        yield f"  does not fit: {explanation.refuser} refuses the placeholders, however few"
    elif explanation.tightest:
        limit, usage = explanation.tightest
        verdict = "does not fit" if usage.share > 1 else "apart from that" if explanation.rejection else fits
        lead = "it asks for too much" if usage.share > 1 else "the tightest limit is"
        yield f"  {verdict}: {lead} {plain(kubernetes_name(usage.resource))} in {limit.name}"
        for group, fit in explanation.largest_fits if usage.share > 1 or not explanation.is_contradicted else ():
            if field := ranks_field(gang, group):
                yield f"  the most pods that fit for {group.label} ({field}): {fit.members}"
                continue
            field, source = minimum_field(gang)
            yield f"  largest {field} that fits for {group.label}{source}: {fit.members}"
            if fit.cuts_pods:
                yield "    if it runs no more pods than that"
    elif assignment and assignment.is_described and not any(each.rejection for each in gang.assignments or ()):
        yield f"  {fits}: no limit applies"
